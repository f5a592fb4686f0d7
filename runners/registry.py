"""Finds adapters by name without importing them."""

from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pybench.runners.adapter import Adapter

REFERENCE = "numpy"
BUILT_IN = {
    REFERENCE: "pybench.runners.adapters.numpy:NumpyAdapter",
    "jax": "pybench.runners.adapters.jax.adapter:JaxAdapter",
    "numba": "pybench.runners.adapters.numba.adapter:NumbaAdapter",
    "pythran": "pybench.runners.adapters.pythran.adapter:PythranAdapter",
    "dace": "pybench.runners.adapters.dace.adapter:DaceAdapter",
    "torch": "pybench.runners.adapters.torch.adapter:TorchAdapter",
    "cupy": "pybench.runners.adapters.cupy:CupyAdapter",
}
OPTIONAL = ("torch", "cupy")
"""Installed apart, and measured only when named. A plug-in of the same name takes its place."""
STANDARD = tuple(name for name in BUILT_IN if name not in OPTIONAL)

PARTLY_COMPILED = "compiled only "
"""Starts the note in which a case of `F:partial` names its helpers."""

OWN_LIMIT = "own limit: "
"""Starts a note on what a framework does slowly even in a hand port. It is a warning if NumPy wins."""


def adapter_addresses() -> dict[str, str]:
    """Every framework's `module:Class`: the built-in ones, then those that other packages plug in."""
    plugged_in = {point.name.lower(): point.value for point in entry_points(group="pybench.frameworks")}
    return BUILT_IN | {name: address for name, address in plugged_in.items() if name not in STANDARD}


def load_adapter(framework: str) -> "Adapter":
    adapter: Adapter = resolve_name((BUILT_IN if framework in STANDARD else adapter_addresses())[framework])()
    return adapter
