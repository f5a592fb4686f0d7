"""Writes the program through `jax.export`, with a module that loads and calls it."""

from pathlib import Path
from string import Template
from typing import Any

import jax

from pybench.runners.adapter import Export, Request
from pybench.runners.adapters import spelling
from pybench.runners.adapters.jax import compilation
from pybench.runners.adapters.jax.convention import Convention, Input, Output
from pybench.runners.adapters.jax.devices import NATIVE_LOOPS, find_device
from pybench.runners.adapters.jax.options import Options
from pybench.runners.compiler.trees import map_leaves
from pybench.runners.failures import Unsupported

_OVERHEAD = (
    "JAX copies each array in and out, which `run` does not count. "
    "To keep arrays in JAX between calls, use _compiled.program"
)

_LOADING = Template('''STOPS = (AssertionError,)

# XLA otherwise interprets small loops. It reads this once, so set it yourself if JAX has already started.
if "xla_backend_extra_options" not in os.environ.get("XLA_FLAGS", ""):
    os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " $flag"


def _load():
    """jax.export's own container needs flatbuffers, so the StableHLO goes into a like export."""
    inputs = $inputs
    outputs = $outputs
    stand_in = jax.jit(lambda *_: [jax.numpy.zeros(*each) for each in outputs], keep_unused=True)
    exported = dataclasses.replace(
        jax.export.export(stand_in, platforms=["cpu"])(*(jax.ShapeDtypeStruct(*each) for each in inputs)),
        mlir_module_serialized=Path(__file__).with_name("kernel.mlirbc").read_bytes(),
        module_kept_var_idx=$kept,
        calling_convention_version=$version,
    )
    return jax.jit(exported.call, donate_argnums=$donated, compiler_options=$options)


_CPU = jax.devices("cpu")[0]
with jax.enable_x64(True):
    program = _load()
"""kernel.mlir, as a function of JAX's arrays. It needs 64-bit mode."""''')


def export(request: Request, folder: Path) -> Export:
    options, device = Options.parse(request.options), find_device(request)
    if options.eager or request.passes:
        raise Unsupported("jax.export takes neither eager code nor passes. Export plain jax")
    traced = compilation.trace(request)
    convention, jaxpr = traced.convention, traced.jaxpr
    types = [jax.ShapeDtypeStruct(aval.shape, aval.dtype) for aval in jaxpr.in_avals]
    jax.config.update("jax_traceback_in_locations_limit", 0)  # which would name this machine's files
    with jax.default_device(device), compilation.as_unsupported():
        readable = compilation.jitted(traced).lower(*types).as_text()
        exported = jax.export.export(compilation.jitted(traced), platforms=["cpu"])(*types)
    (folder / "kernel.mlirbc").write_bytes(exported.mlir_module_serialized)
    (folder / "kernel.mlir").write_text(readable)
    loading = _LOADING.substitute(
        flag=NATIVE_LOOPS,
        inputs=[(aval.shape, str(aval.dtype)) for aval in exported.in_avals],
        outputs=[(aval.shape, str(aval.dtype)) for aval in exported.out_avals],
        kept=exported.module_kept_var_idx,
        version=exported.calling_convention_version,
        donated=[convention.inputs.index(position) for position in convention.donated],
        options=options.compiler_options("cpu") or None,
    )
    imports = ["import dataclasses", "import os", "import jax"]
    text = spelling.module_text(
        "Calls the StableHLO in kernel.mlir.", imports, loading, _call(request, convention)
    )
    (folder / "_compiled.py").write_text(text, encoding="utf-8")
    return Export(convention.terms(request.args), needs="JAX", overhead=_OVERHEAD)


def _call(request: Request, convention: Convention) -> str:
    names, paths = spelling.parameters(request, "jax program results _CPU")
    written = [paths[position] for position in convention.donated]

    def value(leaf: Any) -> str:
        if isinstance(leaf, Input):
            return paths[leaf.position]
        if not isinstance(leaf, Output):
            return spelling.plain(leaf)
        if leaf.position < len(written):
            return written[leaf.position]
        ends = ", ".join(":" if at is None else f":int(results[{at}])" for at in leaf.lengths)
        array = f"np.array(results[{leaf.position}])" + f"[{ends}]" * any(
            at is not None for at in leaf.lengths
        )
        forms = {
            "array": "{}",
            "scalar": "{}[()]",
            "list": "list({})",
            "tuples": "list(map(tuple, {}.tolist()))",
        }
        return forms.get(leaf.kind, "{}.tolist()").format(array)

    lines = [
        "with jax.enable_x64(True), jax.default_device(_CPU):",
        f"    results = program({', '.join(paths[position] for position in convention.inputs)})",
    ]
    for message, position in convention.assumptions:
        lines += [f"if results[{position}]:", f"    raise AssertionError({message!r})"]
    lines += [f"{path}[...] = results[{position}]" for position, path in enumerate(written)]
    lines.append(f"return {map_leaves(value, convention.template[0], join=spelling.display)}")
    return "\n".join([f"def call({names}):", *spelling.indented(lines)])
