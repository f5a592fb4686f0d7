"""What `pybench inspect` shows of a DaCe build."""

import inspect
import math
from pathlib import Path
from typing import Any

import dace

from pybench.runners.adapter import Request
from pybench.runners.adapters.as_written import plain_function
from pybench.runners.adapters.dace.building import Building, Draft
from pybench.runners.adapters.dace.calls import library_path
from pybench.runners.adapters.dace.flags import dace_folder
from pybench.runners.adapters.dace.optimise import as_text
from pybench.runners.explanation import Buffer, Inspection


def inspect_build(request: Request, folder: Path) -> Inspection:
    draft = Building(request, folder).run()
    if draft.lowered:
        source = draft.lowered.listing(request.program.locate)
    else:
        source = inspect.getsource(plain_function(request.function))
    transients = [
        _buffer(draft, request, sdfg, name)
        for sdfg, name, data in draft.sdfg.arrays_recursive()
        if data.transient and type(data) is dace.data.Array and data.total_size != 1
    ]
    buffers = sorted(filter(None, transients), key=lambda buffer: -buffer.size_bytes)
    is_complete = all(transients) and not draft.interface.workspaces
    return Inspection(
        stages={"source": source, "sdfg": as_text(draft.sdfg), "cpp": draft.code},
        stage_seconds=draft.seconds,
        code_bytes=library_path(folder).stat().st_size,
        temporary_bytes=sum(buffer.size_bytes for buffer in buffers) if is_complete else None,
        buffers=buffers,
        notes=[*draft.notes, *([] if is_complete else ["some buffers are sized only while running"])],
    )


def source_line(node: Any) -> str:
    """`file.py:12`. A node that a transformation made has a line of DaCe's own, which is left out."""
    place = node.debuginfo
    if not (place and place.filename and place.start_line) or Path(place.filename).is_relative_to(
        dace_folder()
    ):
        return ""
    return f"{Path(place.filename).name}:{place.start_line}"


def _buffer(draft: Draft, request: Request, sdfg: Any, name: str) -> Buffer | None:
    data, known = sdfg.arrays[name], draft.interface.inputs(request.args)
    sizes = {symbol: known.get(str(symbol)) for symbol in data.free_symbols}
    if not all(hasattr(size, "__index__") for size in sizes.values()):
        return None
    shape = [int(dace.symbolic.evaluate(extent, sizes)) for extent in data.shape]
    writers = (
        state.memlet_path(edge)[0].src
        for state in sdfg.states()
        for node in state.data_nodes()
        if node.data == name
        for edge in state.in_edges(node)
    )
    location = next(filter(None, map(source_line, writers)), "")
    return Buffer(
        name, data.dtype.as_numpy_dtype().name, shape, math.prod(shape) * data.dtype.bytes, location
    )
