"""Runs chosen rows. In tests/: `python -m conformance 'median|argmax' --on pythran dace`."""

import argparse
import os
import re
import sys
import tempfile

from conformance.back_ends import BACK_ENDS
from conformance.checking import cpu_seconds, faults_of, refusal_fault
from conformance.table import COMPILERS, batches, rows_in, table

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("pattern", nargs="?", default="", help="searched for in `topic: row`")
parser.add_argument("--on", nargs="+", choices=BACK_ENDS, default=COMPILERS)
parser.add_argument("--try", dest="text", help="rows that are not in the table, written as in rows/")
parser.add_argument("--batch", type=int, default=40, help="rows in one build")
options = parser.parse_args()
os.environ.setdefault("PYBENCH_CACHE_DIR", os.environ.get("PYBENCH_TEST_CACHE_DIR") or tempfile.mkdtemp())

candidates = rows_in(options.text, "tried") if options.text else table()
rows = [row for row in candidates if re.search(options.pattern, f"{row.topic}: {row.title} {row.call}")]
failed = not rows
for back_end in options.on:
    start, count = cpu_seconds(), 0
    accepted = [row for row in rows if back_end.partition("-")[0] not in row.refused_by]
    refusals = (refusal_fault(row, back_end) for row in rows if back_end in row.refused_by)
    # Few rows share one build, whatever their topics.
    groups = [accepted] if len(accepted) <= options.batch else batches(accepted, options.batch).values()
    for faults in (
        filter(None, refusals),
        (fault for group in groups for fault in faults_of(group, back_end)),
    ):
        for fault in faults:
            print(fault, flush=True)
            count, failed = count + 1, True
    seconds = cpu_seconds() - start
    print(f"{back_end}: {len(rows)} rows, {count} faults, {seconds:.0f} s of CPU", flush=True)
sys.exit(failed)
