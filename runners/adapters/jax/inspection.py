"""What `pybench inspect` shows for JAX."""

import ast
import inspect as python_inspect
from pathlib import Path

from pybench.runners.adapter import Request
from pybench.runners.adapters.as_written import plain_function
from pybench.runners.adapters.jax import hlo
from pybench.runners.adapters.jax.compilation import Compilation, trace
from pybench.runners.adapters.jax.options import Options
from pybench.runners.compiler.trees import leaves_of
from pybench.runners.explanation import Buffer, Inspection

_MOST_BUFFERS = 8
_WITHOUT_BUFFER = {"parameter", "constant", "bitcast", "get-tuple-element", "tuple"}


def inspect(request: Request, folder: Path) -> Inspection:
    if Options.parse(request.options).eager:
        stages = {"source": _source(request), "jaxpr": str(trace(request).jaxpr)}
        return Inspection(stages, notes=["eager JAX compiles no program, so it has no later stages"])
    dump = {"xla_dump_to": str(folder)} if request.platform == "cpu" else {}
    compilation = Compilation(request, dump)
    text = compilation.executable.as_text()
    stages = {
        "source": _source(request),
        "jaxpr": str(compilation.traced.jaxpr),
        "stablehlo": compilation.lowered.as_text(),
        "hlo": hlo.readable(text),
    }
    module = hlo.Module(text)
    memory, cost = compilation.executable.memory_analysis(), compilation.executable.cost_analysis() or {}
    object_bytes = sum(file.stat().st_size for file in folder.glob("*.o"))
    buffers = _buffers(request, module)
    notes = [*compilation.notes, *_largest_buffer_note(request, buffers)]
    notes.append("XLA does not time its optimiser apart, so the back end's time includes it")
    if any(instruction.operation == "while" for instruction in module.executed()):
        notes.append("XLA counts the flops and bytes of a loop's body once, whatever the trip count")
    return Inspection(
        stages,
        compilation.clock.seconds,
        code_bytes=getattr(memory, "generated_code_size_in_bytes", 0) or object_bytes or None,
        temporary_bytes=getattr(memory, "temp_size_in_bytes", None),
        flops=_known(cost.get("flops")),
        bytes_accessed=_known(cost.get("bytes accessed")),
        buffers=buffers,
        notes=notes,
    )


def location(request: Request, lines: list[int]) -> str:
    """Such as `file.py:12, 14`."""
    by_file: dict[str, list[str]] = {}
    for line in lines:
        file, _, number = request.program.locate(line).rpartition(":")
        by_file.setdefault(file, []).append(number)
    return "; ".join(f"{file}:{', '.join(numbers)}" for file, numbers in by_file.items())


def _known(figure: float | None) -> float | None:
    """XLA gives a negative figure for a library call whose cost it does not know."""
    return figure if figure is not None and figure > 0 else None


def _source(request: Request) -> str:
    if request.as_written:
        return python_inspect.getsource(plain_function(request.function))
    return ast.unparse(request.program.module()) + "\n"


def _buffers(request: Request, module: hlo.Module) -> list[Buffer]:
    results, buffers = module.results(), {}
    for instruction in module.executed():
        parts = module.inside(instruction)
        is_in_place = any(part.is_root and part.operation == "dynamic-update-slice" for part in parts[1:])
        is_in_place |= instruction.operation == "dynamic-update-slice"
        if instruction.operation in _WITHOUT_BUFFER or instruction.name in results or is_in_place:
            continue
        if instruction.array and instruction.array[1]:
            dtype, shape = instruction.array
            where = location(request, module.lines_of(instruction))
            buffers[instruction.name] = Buffer(
                instruction.name, str(dtype), shape, instruction.size_bytes, where
            )
    return sorted(buffers.values(), key=lambda buffer: -buffer.size_bytes)[:_MOST_BUFFERS]


def _largest_buffer_note(request: Request, buffers: list[Buffer]) -> list[str]:
    largest_argument = max((getattr(leaf, "nbytes", 0) for leaf in leaves_of(request.args)), default=0)
    if not buffers or not 0 < 2 * largest_argument <= buffers[0].size_bytes:
        return []
    buffer = buffers[0]
    shape, where = (
        " × ".join(str(n) for n in buffer.shape if n > 1),
        f" at {buffer.location}" if buffer.location else "",
    )
    times = buffer.size_bytes / largest_argument
    return [f"XLA materialises all of {shape}{where}: {times:.3g} times the memory of the largest argument"]
