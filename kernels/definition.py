"""The @kernel decorator, and `arguments` for its inputs."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar, cast

Array: TypeAlias = Any
"""A NumPy array in a kernel's annotations. Loose on purpose: kernels are plain NumPy, not typed NumPy."""

Param: TypeAlias = bool | int | float | str
Function = TypeVar("Function", bound=Callable[..., Any])

_MARK = "__pybench_kernel__"


@dataclass(frozen=True)
class Kernel:
    function: Callable[..., Any]
    inputs: Callable[..., Any]
    sizes: Mapping[str, Mapping[str, Param]]
    rtol: float | None = None
    atol: float | None = None
    keywords: tuple[str, ...] = ()
    """Once the inputs are made: the names of the last arguments, which `function` now takes by position."""
    original: "Kernel | None" = None
    """For a rival: the kernel whose answer it must give."""


@dataclass(frozen=True)
class Call:
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any]


def arguments(*args: Any, **kwargs: Any) -> Call:
    """What `inputs` returns where a tuple will not do, since some arguments go by keyword."""
    return Call(args, kwargs)


def kernel(
    *,
    inputs: Callable[..., Any] | None = None,
    sizes: Mapping[str, Mapping[str, Param]] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    same_as: Callable[..., Any] | None = None,
) -> Callable[[Function], Function]:
    """Mark a NumPy function, a method or a callable object as a kernel. It can be called as before.

    `inputs(rng, **params)` returns the arguments, as a tuple or through `arguments`. `sizes` maps each
    preset's name to its params. `rtol` and `atol` replace the tolerances that pybench derives.

    `same_as` marks a rival: another formulation of that kernel, which takes its inputs and sizes and must
    give its NumPy answer.
    """
    original = None
    if same_as is not None:
        if (named := kernel_of(same_as)) is None:
            raise TypeError("@kernel: same_as must be a kernel. Mark the original with @kernel(inputs=...)")
        if inputs is not None or sizes is not None:
            raise TypeError("@kernel: a rival has the inputs and sizes of its original. Leave them out")
        original, inputs, sizes = named.original or named, named.inputs, named.sizes
        rtol, atol = named.rtol if rtol is None else rtol, named.atol if atol is None else atol
    if not callable(inputs):
        raise TypeError("@kernel: inputs must be a function that takes rng and returns the arguments")
    presets = _plain_sizes({} if sizes is None else sizes)
    for name, tolerance in (("rtol", rtol), ("atol", atol)):
        if tolerance is not None and not 0 <= tolerance < float("inf"):
            raise ValueError(f"@kernel: {name} must be a finite number, 0 or more, not {tolerance!r}")

    def mark(function: Function) -> Function:
        marked: Any = function
        definition = Kernel(function, inputs, presets, rtol, atol, original=original)
        try:
            setattr(marked, _MARK, definition)
        except AttributeError:  # a bound method, or a frozen object
            setattr(marked := functools.partial(function), _MARK, definition)
        return cast(Function, marked)

    return mark


def kernel_of(value: object) -> Kernel | None:
    """The definition that @kernel attached to `value`, if any."""
    found = getattr(value, _MARK, None) if callable(value) else None
    return found if isinstance(found, Kernel) else None


def _plain_sizes(sizes: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Param]]:
    if not isinstance(sizes, Mapping) or not all(isinstance(params, Mapping) for params in sizes.values()):
        raise TypeError('@kernel: sizes must look like {"S": {"N": 100}, "L": {"N": 10_000}}')
    return {
        str(preset): {name: _plain_param(name, value) for name, value in params.items()}
        for preset, params in sizes.items()
    }


def _plain_param(name: str, value: Any) -> Param:
    if getattr(value, "shape", None) == ():
        value = value.item()
    if not isinstance(value, bool | int | float | str):
        raise TypeError(
            f"@kernel: the size parameter {name} is a {type(value).__name__}. "
            "Use numbers or strings, one for each dimension, and build the rest in inputs()"
        )
    return value
