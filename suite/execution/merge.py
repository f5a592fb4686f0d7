"""Joins the shards of one matrix into one run, and names what is missing from it."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pybench.suite.errors import BadInput, disk_full
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.shards import Shard, parse_shard
from pybench.suite.records import Case, Run, RunInfo
from pybench.suite.store.format import INFO
from pybench.suite.store.reader import load_runs
from pybench.suite.store.writer import new_run_folder, save_run
from pybench.suite.text import counted

_MOST_NAMED = 50


@dataclass(frozen=True)
class Merge:
    run: Run
    shards: int
    gaps: list[str]
    """The shards that are missing or unfinished. With any, the run is marked unfinished."""
    warnings: list[str]


def merge_shards(paths: Iterable[Path], output: Path) -> Merge:
    runs = [run for run in load_runs(paths, prefer_plain_runs=True) if run.info.command != "merge"]
    found = [run for run in runs if _is_shard(run)]
    if not found:
        raise BadInput("none of these runs is a shard. Make shards with `pybench run --shard I/N`")
    _refuse_foreign(found)
    warnings = [f"{run.folder} is not a shard, and is left out" for run in runs if not _is_shard(run)]
    shards = _one_of_each(found, warnings)
    _refuse_overlap(shards)
    warnings += _version_warnings(shards)
    gaps, folder = list(_gaps(shards)), new_run_folder(output)
    rows = [measurement for shard in shards for measurement in shard.measurements]
    merged = save_run(folder, replace(_joined_info(shards, folder), finished=not gaps), rows)
    for shard in shards:
        _copy_logs(shard.folder, folder)
    return Merge(merged, len(shards), gaps, warnings)


def _is_shard(run: Run) -> bool:
    return run.info.command == "run" and bool(run.info.flags.get("shard"))


def _shard_of(run: Run) -> Shard:
    try:
        return parse_shard(str(run.info.flags["shard"]))
    except BadInput as error:
        raise BadInput(f"{run.folder / INFO} is damaged: its shard is not I/N. Restore it") from error


def _matrix(run: Run) -> dict[str, Any]:
    """What the shards of one matrix share. Each lists all of its kernels, not only those it measured."""
    options = RunOptions.of(run)
    return {
        "the number of shards": _shard_of(run).total,
        "the kernels": set(run.info.kernels),
        "--frameworks": set(run.info.variants),
        "--size": set(options.sizes),
        "--sweep": set(options.sweeps),
        "--threads": set(options.threads),
        "--dtype": options.dtype,
        "--device": options.device or "cpu",
        "--seed": run.info.seed,
        "--allocator": options.allocator,
        "--quick": options.quick,
        **{f"the code of {name}": run.code_of(name) for name in run.info.kernels},
        **{f"the variant {name}": fingerprint for name, fingerprint in run.info.variants.items()},
    }


def _refuse_foreign(shards: Sequence[Run]) -> None:
    matrices = [_matrix(shard) for shard in shards]
    usual = max(matrices, key=matrices.count)
    foreign = [
        f"{shard.folder} (it differs in {', '.join(k for k in own if usual.get(k, own[k]) != own[k])})"
        for shard, own in zip(shards, matrices, strict=True)
        if own != usual
    ]
    if foreign:
        raise BadInput(
            f"not of the same matrix as {shards[matrices.index(usual)].folder}: {'; '.join(foreign)}. "
            "Give only the shards of one command, run on the same code"
        )


def _one_of_each(found: Sequence[Run], warnings: list[str]) -> list[Run]:
    """A CI job that was retried leaves its shard twice. The newest finished one counts."""
    copies: dict[Shard, list[Run]] = {}
    for run in sorted(found, key=lambda run: (_shard_of(run), run.info.finished, run.info.started)):
        copies.setdefault(_shard_of(run), []).append(run)
    for shard, (*older, used) in copies.items():
        warnings += [f"shard {shard} has a duplicate: {used.folder} is used, not {r.folder}" for r in older]
    return [runs[-1] for runs in copies.values()]


def _refuse_overlap(shards: Sequence[Run]) -> None:
    owners: dict[Case, Run] = {}
    for shard in shards:
        for measurement in shard.measurements:
            if (owner := owners.setdefault(measurement.case.in_plan, shard)) is not shard:
                raise BadInput(
                    f"{owner.folder} and {shard.folder} both hold {measurement.case}. "
                    "Give only the shards of one command, run on the same code"
                )


def _version_warnings(shards: Sequence[Run]) -> list[str]:
    first = shards[0]
    return [
        f"shard {_shard_of(shard)} has {package} {version}, and shard {_shard_of(first)} has {usual}"
        for shard in shards
        for package, version in shard.info.versions.items()
        if (usual := first.info.versions.get(package, version)) != version
    ]


def _gaps(shards: Sequence[Run]) -> Iterator[str]:
    present = {_shard_of(shard) for shard in shards}
    total = _shard_of(shards[0]).total
    missing = [str(Shard(n, total)) for n in range(1, total + 1) if (n, total) not in present]
    if missing:
        more = f" and {len(missing) - _MOST_NAMED:,} more" * (len(missing) > _MOST_NAMED)
        yield f"missing {counted(len(missing), 'shard')}: {', '.join(missing[:_MOST_NAMED])}{more}"
    for shard in shards:
        if not shard.info.finished:
            done = f"{len(shard.measurements)} of {counted(shard.info.planned, 'case')}"
            yield f"shard {_shard_of(shard)} is unfinished ({done} in {shard.folder})"


def _joined_info(shards: Sequence[Run], folder: Path) -> RunInfo:
    first, kernels = shards[0].info, {}
    for shard in shards:
        for name in {measurement.case.kernel for measurement in shard.measurements}:
            record = dict(shard.info.kernels.get(name, {}))
            if record.get("file"):
                record["file_from_run"] = os.path.relpath(str(record["file"]), folder)
            if shard.info.versions != first.versions:
                record["versions"] = shard.info.versions
            kernels[name] = record
    measured = [shard.info for shard in shards if shard.measurements] or [first]
    return replace(
        first,
        command="merge",
        started=max(shard.info.started for shard in shards),
        validated=all(shard.info.validated for shard in shards),
        planned=sum(shard.info.planned for shard in shards),
        machines={name: machine for info in measured for name, machine in info.machines.items()},
        usable_cores=max(info.usable_cores for info in measured),
        flags=first.flags | {"shard": None},
        commit=first.commit if all(shard.info.commit == first.commit for shard in shards) else None,
        kernels=dict(sorted(kernels.items())),
        open_groups={},
    )


def _copy_logs(shard: Path, merged: Path) -> None:
    """Links are left behind: a downloaded shard could point one at any file here."""
    for log in shard.glob("logs/*.log"):
        if log.is_file() and not log.is_symlink() and not log.parent.is_symlink():
            try:
                (merged / "logs").mkdir(exist_ok=True)
                shutil.copyfile(log, merged / "logs" / log.name)
            except OSError as error:
                raise disk_full(f"{merged}: {error.strerror}") from error
