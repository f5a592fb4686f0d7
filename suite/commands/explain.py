"""`pybench inspect`, `pybench profile` and `pybench doctor`."""

from pathlib import Path

import click

from pybench.suite.commands.options import case_options
from pybench.suite.errors import BadInput, Exit
from pybench.suite.files import require_writable
from pybench.suite.planning.options import RunOptions
from pybench.suite.records import BROKEN, is_failure


@click.command("inspect")
@case_options
@click.option(
    "--stage",
    metavar="STAGE",
    help="source; jaxpr, stablehlo, hlo (JAX); types, llvm, asm, parallel (Numba); "
    "cpp (Pythran); sdfg, cpp (DaCe); graph, inductor (PyTorch).",
)
def inspect_kernel(options: RunOptions, stage: str | None) -> Exit:
    """Show what a compiler made of a kernel.

    Without --stage this prints a digest. Two variants of one framework are diffed.

    \b
    Examples:
      pybench inspect --kernel gather --frameworks jax
      pybench inspect --kernel heat3d --frameworks dace,dace:plain --stage cpp
    """
    from pybench.suite.display.explanations import show_digest, show_failure, show_stage
    from pybench.suite.execution.workers import open_workers
    from pybench.suite.explain.inspecting import Inspected, inspect_case, resolve_stage
    from pybench.suite.planning.plan import group_cases, plan_run
    from pybench.suite.planning.resolving import resolve
    from pybench.suite.planning.settings import load_settings

    settings, code = load_settings(), Exit.OK
    resolved = resolve(_with_kernel(options), settings)
    with open_workers(resolved, settings) as workers:
        planned = plan_run(resolved, settings, workers.start)
        if stage is not None:
            stage = resolve_stage(stage, [each.variant.framework for each in planned])
        for group in group_cases(planned):
            builds = []
            for each in group:
                if isinstance(outcome := inspect_case(each, workers), Inspected):
                    builds.append(outcome)
                    continue
                show_failure(each.case, outcome.status, str(outcome), outcome.log)
                if is_failure(outcome.status, each.case.framework in options.frameworks):
                    code = Exit.FAILED_CASE
            if builds and stage:
                show_stage(builds, stage)
            elif builds:
                show_digest(builds)
    return code


@click.command()
@case_options
@click.option(
    "--output", type=click.Path(path_type=Path), default="results/profiles", show_default=True, metavar="DIR"
)
def profile(options: RunOptions, output: Path) -> Exit:
    """Time the regions inside one call.

    Each map in DaCe, each fused operation in JAX, each source line in NumPy. Writes CSV, and a trace
    that Perfetto opens.

    \b
    Example:
      pybench profile --kernel twomaps --frameworks numpy,dace:plain
    """
    from pybench.suite.display.explanations import show_failure, show_profile
    from pybench.suite.display.progress import show_progress
    from pybench.suite.execution.workers import open_workers
    from pybench.suite.explain.profiling import profile_cases, write_profile
    from pybench.suite.planning.plan import plan_run
    from pybench.suite.planning.resolving import resolve
    from pybench.suite.planning.settings import load_settings

    settings, code = load_settings(), Exit.OK
    resolved = resolve(_with_kernel(options), settings)
    with open_workers(resolved, settings) as workers, show_progress() as progress:
        planned = plan_run(resolved, settings, workers.start)
        require_writable(output / "profile.csv", "--output")
        results = list(profile_cases(planned, workers, progress))
    for profiled in results:
        result = profiled.measurement
        if profiled.profile:
            show_profile(profiled, write_profile(profiled, output, len(options.threads) > 1))
            continue
        show_failure(result.case, result.status, result.message)
        if is_failure(result.status, result.case.framework in options.frameworks):
            code = Exit.FAILED_CASE
    return code


@click.command()
def doctor() -> Exit:
    """Check the compilers, the devices and the noise.

    Builds a tiny kernel with each framework, and gives the fix for whatever is missing.
    """
    from pybench.suite.display.terminal import say, status_style
    from pybench.suite.execution.progress import Progress
    from pybench.suite.explain.doctor import examine
    from pybench.suite.planning.settings import load_settings

    faults = []
    for finding in examine(load_settings(), Progress()):
        style = "" if finding.status == "ok" else status_style(finding.status)
        say(f"{finding.subject:<14}{finding.status:<13}{finding.detail}", style)
        faults += [finding] if finding.status != "ok" else []
    say(f"\nNeeds attention: {', '.join(f.subject for f in faults)}" if faults else "\nAll is well.", "bold")
    return Exit.FAILED_CASE if any(finding.status in BROKEN for finding in faults) else Exit.OK


def _with_kernel(options: RunOptions) -> RunOptions:
    if not options.kernels:
        raise BadInput("name the kernel with --kernel, such as --kernel heat3d; `pybench list` shows them")
    return options
