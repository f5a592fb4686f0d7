"""Describes this environment to a pybench that runs in another.

Usage: python -P -m pybench.runners.worker.software
"""

import json
from importlib import import_module, metadata

from pybench.kernels.catalog import bundled_files
from pybench.runners.machine import source_digest, versions

if __name__ == "__main__":
    import_module("pybench.runners.worker.tasks")  # which fails if a worker would lack something
    description = {
        "source": source_digest(),
        "versions": versions(),
        "installed": {str(each.name).lower(): each.version for each in list(metadata.distributions())[::-1]},
        "bundled": {name: str(file) for name, file in bundled_files().items()},
    }
    print(f"\n{json.dumps(description)}")
