"""Turns the names in --frameworks into variants."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from pybench.runners.registry import REFERENCE, STANDARD, adapter_addresses
from pybench.runners.worker.decoding import read_source
from pybench.runners.worker.job import Variant
from pybench.suite.errors import BadInput, unknown
from pybench.suite.planning.settings import Settings

# Serial Numba alone misleads: on a stencil it can be several times slower than with threads.
DEFAULT_FRAMEWORKS = ("numpy", "jax", "numba", "numba:parallel", "pythran", "dace")


def known_variants(settings: Settings) -> dict[str, Variant]:
    frameworks = adapter_addresses()
    partly = [Variant(f"{name}:partial", {"partial": True}) for name in frameworks if name != REFERENCE]
    return {each.name: each for each in (*map(Variant, frameworks), *partly)} | dict(settings.variants)


def resolve_variants(names: Sequence[str], settings: Settings) -> list[Variant]:
    """NumPy comes first, so that its time is known when the others end."""
    known = known_variants(settings)
    wanted = [each for name in names for each in (STANDARD if name == "all" else [name])]
    variants = []
    for name in sorted(dict.fromkeys(wanted or DEFAULT_FRAMEWORKS), key=lambda name: name != REFERENCE):
        if name not in known:
            raise unknown("framework", name, known, "Variants are defined in pybench.toml." * (":" in name))
        for file in variant_files(known[name]):
            if not file.is_file():
                raise BadInput(f"the variant {name} names {file}, which does not exist. Correct the settings")
        variants.append(known[name])
    return variants


def variant_files(variant: Variant) -> list[Path]:
    files = [address.rpartition(":")[0] for address in variant.passes]
    return [Path(file) for file in (*files, variant.source) if file]


def variant_fingerprint(variant: Variant) -> str:
    functions = [address.rpartition(":")[2] for address in variant.passes]
    parts = [variant.options, functions, [read_source(file) for file in variant_files(variant)]]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
