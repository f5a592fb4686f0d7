"""`pybench list` and `pybench cache`."""

import itertools

import click

from pybench.suite.tables.model import Table


@click.command("list")
@click.option(
    "--kernel", "-k", "kernels", multiple=True, metavar="K", help="List these instead, named as for run."
)
def list_kernels(kernels: tuple[str, ...]) -> None:
    """List the kernels by family, and the frameworks."""
    from pybench.suite.display.terminal import say, show_table
    from pybench.suite.execution.workers import open_workers
    from pybench.suite.planning.discovery import find_kernels
    from pybench.suite.planning.options import RunOptions
    from pybench.suite.planning.settings import load_settings
    from pybench.suite.planning.sizes import format_params
    from pybench.suite.planning.variants import known_variants
    from pybench.suite.store.latest import framework_order

    settings = load_settings()
    with open_workers(RunOptions(), settings) as workers:
        found = find_kernels(kernels or ("all",), workers.start)
    rows = [
        [
            kernel.file.parent.name.replace("_", " ") if kernel.is_bundled else kernel.file.name,
            kernel.name,
            " ".join(f"{preset}:{format_params(params)}" for preset, params in kernel.sizes.items()),
            f"error: {kernel.failure}" if kernel.failure else kernel.summary,
        ]
        for kernel in found
    ]
    show_table(Table(("family", "kernel", "sizes", "what it does"), rows))
    say("\nFrameworks and their variants", "bold")
    names = sorted(known_variants(settings), key=framework_order)
    for _, variants in itertools.groupby(names, key=lambda name: name.partition(":")[0]):
        say(f"  {', '.join(variants)}")


@click.group()
def cache() -> None:
    """Show or clear the cache of builds."""


@cache.command()
def info() -> None:
    """Show where the cache is, and how large."""
    from pybench.suite.cache import cache_root, entries
    from pybench.suite.display.terminal import say
    from pybench.suite.planning.settings import load_settings
    from pybench.suite.text import counted, format_bytes

    found = entries()
    builds = [entry.size_bytes for entry in found if entry.is_build]
    say(f"Folder: {cache_root()}")
    say(f"{counted(len(builds), 'build')}: {format_bytes(sum(builds))}")
    say(f"Precompiled headers: {format_bytes(sum(entry.size_bytes for entry in found) - sum(builds))}")
    say(f"Limit: {format_bytes(load_settings().cache_limit)}; the least recently used builds go first")


@cache.command("clear")
def clear_cache() -> None:
    """Remove every cached build."""
    from pybench.suite.cache import cache_root, clear
    from pybench.suite.display.terminal import say
    from pybench.suite.text import format_bytes

    say(f"Freed {format_bytes(clear())} in {cache_root()}")
