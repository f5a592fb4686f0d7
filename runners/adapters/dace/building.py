"""The stages from a kernel to a shared library."""

import contextlib
import pickle
import traceback
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import dace
from dace.codegen.compiler import generate_program_folder

from pybench.runners.adapter import Request
from pybench.runners.adapters.as_written import place_of
from pybench.runners.adapters.cxx import CxxError
from pybench.runners.adapters.dace import as_written, map_work, optimise, tuning
from pybench.runners.adapters.dace.calls import MANIFEST, library_path
from pybench.runners.adapters.dace.flags import compiler_for, dace_folder, has_blas
from pybench.runners.adapters.dace.generation import generate
from pybench.runners.adapters.dace.gpu import Gpu
from pybench.runners.adapters.dace.graph.assembly import to_sdfg
from pybench.runners.adapters.dace.interface import Interface, Manifest
from pybench.runners.adapters.dace.internals import LOADER, LOADER_SOURCE, SDFG_NAME, stopping_at_faults
from pybench.runners.adapters.dace.lowering.kernel import Lowered
from pybench.runners.adapters.dace.options import parse_options
from pybench.runners.adapters.dace.safeguards import safeguarded
from pybench.runners.adapters.dace.translation import translate
from pybench.runners.adapters.reporting import TRY_REWRITES, WARNING, StageClock, first_line
from pybench.runners.adapters.variants import apply_passes
from pybench.runners.failures import Failure, Unsupported

_NO_BLAS = f"{WARNING}DaCe found no BLAS, so products are plain loops (pip install scipy-openblas64)"


@dataclass
class Draft:
    """A build on its way."""

    sdfg: Any
    interface: Interface
    lowered: Lowered | None
    notes: list[str]
    code: str = ""
    seconds: dict[str, float | None] = field(default_factory=dict)


class Building:
    def __init__(
        self, request: Request, folder: Path, regions_of: Callable[[Any], list[Any]] = lambda _: []
    ) -> None:
        """`regions_of` gives the nodes of the optimised SDFG that a profile times."""
        self._request, self._folder, self._regions_of = request, folder.absolute(), regions_of
        self._options = parse_options(request.options)
        self._gpu = Gpu(request.device_index) if request.platform == "gpu" else None
        self._clock = StageClock()

    def run(self) -> Draft:
        """Where one of DaCe's optimisers breaks down on a kernel, the next simpler one is tried."""
        attempts = [(optimise.simplify, "simplify"), (optimise.leave_as_it_is, "")]
        if self._options.auto_optimize:
            attempts.insert(0, (optimise.auto_optimise, "auto_optimize"))
        if self._request.unaided:
            optimiser = optimise.auto_optimise if self._options.auto_optimize else optimise.simplify_unaided
            attempts = [(optimiser, "")]
        notes: list[str] = []
        # DaCe saves an SDFG that it finds fault with in the working folder.
        with contextlib.chdir(self._folder), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for optimiser, name in attempts:
                draft = self._parse()
                try:
                    self._finish(draft, optimiser)
                except Unsupported as error:
                    if not name:
                        raise self._blame(draft, error) from error
                    notes.append(f"{WARNING}built without {name}, which failed: {error}")
                else:
                    break
        draft.notes += notes
        draft.seconds = self._clock.seconds
        return draft

    def _parse(self) -> Draft:
        with self._clock.timing("trace"):
            lowered = translate(self._request, self._request.args)
            if lowered is None:
                return Draft(*as_written.parse(self._request), None, [])
        with self._clock.timing("lower"):
            sdfg = to_sdfg(lowered, self._request.program.files, on_host=not self._gpu)
            sdfg.validate()
        unit = "array expression" if self._options.auto_optimize else "operation"
        return Draft(sdfg, lowered.interface, lowered, [f"lowered to a map for each {unit}", *lowered.notes])

    def _finish(self, draft: Draft, optimiser: optimise.Optimiser) -> None:
        sdfg = draft.sdfg
        lacks_blas = not (self._gpu or self._request.unaided or has_blas()) and _has_products(sdfg)
        if optimiser is optimise.auto_optimise and draft.lowered and not self._gpu:
            optimiser = partial(tuning.optimise, draft.lowered.body)
        with self._clock.timing("optimise"), _daces_own_faults():
            with safeguarded(sdfg, bool(self._gpu)) if draft.lowered else contextlib.nullcontext():
                optimiser(sdfg, dace.DeviceType.GPU if self._gpu else dace.DeviceType.CPU)
            with dace.config.temporary_config():
                draft.notes += apply_passes("dace", self._request, sdfg, sdfg.validate, optimise.as_text)
        sdfg.name = SDFG_NAME
        with self._clock.timing("back end"):
            with _daces_own_faults():
                sources = self._generate(draft)
            try:
                self._compile(sources)
            except CxxError as error:
                raise Unsupported(f"DaCe's C++ does not compile ({error.cause})", str(error)) from None
        draft.notes += [_NO_BLAS] * lacks_blas
        with _daces_own_faults():
            manifest = self._manifest(draft)
        if manifest.interface:
            as_written.require_all_parameters(manifest, self._request.args)
        (self._folder / MANIFEST).write_bytes(pickle.dumps(manifest))

    def _generate(self, draft: Draft) -> list[Path]:
        timed = self._regions_of(draft.sdfg)
        work = map_work.of_repeated_maps(draft.sdfg) if draft.lowered else {}
        draft.notes += ["maps in loops stay on one thread while small"] * bool(work)
        if self._gpu:
            self._gpu.configure(dace.Config, draft.sdfg)
        generate_program_folder(draft.sdfg, generate(draft.sdfg, work, timed), str(self._folder))
        sources = sorted(path for path in self._folder.glob("src/**/*") if path.suffix in (".cpp", ".cu"))
        for source in sources if draft.lowered and draft.lowered.checked else ():
            source.write_text(stopping_at_faults(source.read_text(encoding="utf-8")), encoding="utf-8")
        draft.code = "\n".join(source.read_text(encoding="utf-8") for source in sources)
        return sources

    def _compile(self, sources: list[Path]) -> None:
        library = library_path(self._folder)
        library.parent.mkdir(exist_ok=True)
        if self._gpu:
            self._gpu.compile(sources, library, self._options)
            return
        compiler = compiler_for(self._request)
        compiler.build(sources, library)
        if self._options.jit:
            replace(compiler, header="").build([dace_folder() / LOADER_SOURCE], library.with_name(LOADER))

    def _manifest(self, draft: Draft) -> Manifest:
        symbols = draft.sdfg.used_symbols(all_symbols=False)
        return Manifest(
            parameters=tuple(
                (name, data.dtype.as_numpy_dtype().name if isinstance(data, dace.data.Scalar) else None)
                for name, data in draft.sdfg.arglist(free_symbols=symbols).items()
            ),
            init_parameters=tuple(draft.sdfg.init_signature(True, symbols).replace(",", " ").split()),
            written=frozenset(draft.sdfg.read_and_write_sets()[1] if self._gpu else ()),
            uses_blas=b"scipy_" in library_path(self._folder).read_bytes(),
            digest=draft.lowered.digest if draft.lowered else "",
            interface=None if draft.lowered else draft.interface,
        )

    def _blame(self, draft: Draft, error: Unsupported) -> Failure:
        """With no optimiser in between, C++ that does not compile is the fault of our own tasklets."""
        if draft.lowered is None:
            advice = "Simplify the port" if self._request.hand_port else TRY_REWRITES
            return Unsupported(f"{place_of(self._request.function)}: {error}. {advice}", error.log)
        place = self._request.program.locate(self._request.program.functions[-1].lineno)
        if error.__cause__ is None and not self._gpu and not self._request.passes:
            return Failure(f"{place}: {error}. This is a fault in pybench: please report it", error.log)
        return Unsupported(f"{place}: {error}. Write the kernel with simpler statements", error.log)


def _has_products(sdfg: Any) -> bool:
    """DaCe's own front end makes library nodes of them, and our lowering calls a routine."""
    return any(
        type(node).__module__.startswith("dace.libraries.blas")
        or (isinstance(node, dace.nodes.Tasklet) and "np_matmul(" in node.code.as_string)
        for node, _ in sdfg.all_nodes_recursive()
    )


@contextlib.contextmanager
def _daces_own_faults() -> Iterator[None]:
    try:
        yield
    except (Failure, MemoryError, OSError):
        raise
    except Exception as error:
        reason = f"DaCe raised {type(error).__name__} ({first_line(error)[:100]})"
        raise Unsupported(reason, traceback.format_exc()) from error
