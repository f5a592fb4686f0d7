"""np.random.default_rng, and the methods of a Generator."""

import math

import numpy as np

from pybench.runners.compiler.library.axes import as_tuple
from pybench.runners.compiler.library.pcg64 import (
    HALF,
    HAS_SPARE,
    HIGH,
    LENGTH,
    SPARE,
    STEP_HIGH,
    below,
    edges_table,
    exponential,
    half_word,
    normal,
    seeded,
    uniform,
    up_to,
)
from pybench.runners.compiler.library.registry import Value, implements
from pybench.runners.failures import Unsupported

ADVICE = "Draw from np.random.default_rng(seed), or outside the kernel"


def state_of(generator: np.random.Generator) -> Value:
    """The array that stands for it in compiled code."""
    state: Value = generator.bit_generator.state
    if state["bit_generator"] != "PCG64":
        raise Unsupported(
            f"only PCG64 can be compiled, not {state['bit_generator']}. Use np.random.default_rng"
        )
    words = [half for key in ("state", "inc") for half in divmod(state["state"][key], 2**64)]
    return np.array([*words, state["has_uint32"], state["uinteger"], *edges_table()], np.uint64)


def restore(generator: np.random.Generator, rng: Value) -> None:
    """Moves it on to where compiled code left its array."""
    state: Value = generator.bit_generator.state
    state["state"] = {
        key: int(rng[at]) << 64 | int(rng[at + 1]) for key, at in (("state", HIGH), ("inc", STEP_HIGH))
    }
    generator.bit_generator.state = state | {"has_uint32": int(rng[HAS_SPARE]), "uinteger": int(rng[SPARE])}


@implements("np.random.default_rng")
def default_rng(seed: Value = None) -> Value:
    if seed is None:
        raise NotImplementedError("without a seed, no two calls agree. Give default_rng a seed")
    if isinstance(seed, np.ndarray) and seed.dtype == np.uint64 and seed.ndim == 1:
        assert len(seed) == LENGTH, "an array of uint64 cannot be compiled as a seed. Give one integer"
        return seed
    pool = np.zeros(4, np.uint64)
    if np.ndim(seed) == 0:
        pool[0], pool[1] = np.uint64(seed) & HALF, np.uint64(seed) >> 32
    else:
        words = np.asarray(seed)
        assert len(words) <= 4 and np.max(words) <= HALF, "this seed is too long. Give up to four of 32 bits"
        pool[: len(words)] = words
    return seeded(pool)


def declined(rng: Value, *args: Value, **keywords: Value) -> Value:
    """Any method that is not defined here."""
    raise NotImplementedError("this draw cannot be compiled. Make it outside the kernel, and pass it in")


def drawn(draw: Value, rng: Value, count: Value) -> Value:
    out = np.empty(count)
    for i in range(count):
        out[i] = draw(rng)
    return out


def _shape(size: Value, first: Value, second: Value) -> Value:
    if size is not None:
        return as_tuple(size)
    return np.shape(first) if np.ndim(second) == 0 else np.shape(np.asarray(first) + np.asarray(second))


def _scaled(draw: Value, rng: Value, size: Value, shift: Value = None, scale: Value = None) -> Value:
    """`shift + scale * draws`. One number is Python's float, as in NumPy."""
    shape = _shape(size, 0 if shift is None else shift, 0 if scale is None else scale)
    values = draw(rng) if len(shape) == 0 else drawn(draw, rng, math.prod(shape)).reshape(shape)
    if scale is not None:
        values = _doubles(scale) * values if shift is None else _doubles(shift) + _doubles(scale) * values
    return float(values) if len(shape) == 0 else values


def _doubles(x: Value) -> Value:
    return np.asarray(x, np.float64)


def _require_doubles(dtype: Value) -> None:
    if np.dtype(dtype) != np.float64:
        raise NotImplementedError("only float64 can be drawn here. Leave dtype= out, and use .astype")


@implements("np.random.Generator.random")
def random(rng: Value, size: Value = None, dtype: Value = np.float64) -> Value:
    if np.dtype(dtype) == np.float64:
        return _scaled(uniform, rng, size)
    values = _scaled(_single, rng, size)
    return values if size is None else np.asarray(values, np.float32)


def _single(rng: Value) -> Value:
    return np.int64(half_word(rng) >> 8) * 2.0**-24


@implements("np.random.Generator.uniform")
def uniform_between(rng: Value, low: Value = 0.0, high: Value = 1.0, size: Value = None) -> Value:
    return _scaled(uniform, rng, size, low, _doubles(high) - _doubles(low))


@implements("np.random.Generator.standard_normal")
def standard_normal(rng: Value, size: Value = None, dtype: Value = np.float64) -> Value:
    _require_doubles(dtype)
    return _scaled(normal, rng, size)


@implements("np.random.Generator.normal")
def normal_about(rng: Value, loc: Value = 0.0, scale: Value = 1.0, size: Value = None) -> Value:
    return _scaled(normal, rng, size, loc, scale)


@implements("np.random.Generator.lognormal")
def lognormal(rng: Value, mean: Value = 0.0, sigma: Value = 1.0, size: Value = None) -> Value:
    values = _scaled(normal, rng, size, mean, sigma)
    return np.exp(values) if np.ndim(values) else float(np.exp(values))


@implements("np.random.Generator.standard_exponential")
def standard_exponential(rng: Value, size: Value = None, dtype: Value = np.float64) -> Value:
    _require_doubles(dtype)
    return _scaled(exponential, rng, size)


@implements("np.random.Generator.exponential")
def exponential_with(rng: Value, scale: Value = 1.0, size: Value = None) -> Value:
    return _scaled(exponential, rng, size, None, scale)


def _wrapped(bound: Value) -> Value:
    return np.uint64(bound & 2**64 - 1) if isinstance(bound, int) else np.asarray(bound).astype(np.uint64)


@implements("np.random.Generator.integers")
def integers(
    rng: Value,
    low: Value,
    high: Value = None,
    size: Value = None,
    dtype: Value = np.int64,
    endpoint: Value = False,
) -> Value:
    if high is None:
        return integers(rng, 0, low, size, dtype, endpoint)
    if np.dtype(dtype).itemsize < 4:
        raise NotImplementedError("only 32 or 64 bits can be drawn here. Leave dtype= out, and use .astype")
    shape, least = _shape(size, low, high), _wrapped(low)
    counts = _wrapped(high) - least + np.uint64(endpoint)
    assert np.all(counts != 0), "this range is empty, or holds 2**64 numbers. Narrow it"
    if len(shape) == 0:
        return np.dtype(dtype).type(least + below(rng, counts))
    each = np.ravel(np.full(shape, counts)) if np.ndim(counts) else counts
    out = np.empty(math.prod(shape), np.uint64)
    for i in range(len(out)):
        out[i] = below(rng, each[i] if np.ndim(counts) else each)
    return (out.reshape(shape) + least).astype(dtype)


@implements("np.random.Generator.choice")
def choice(rng: Value, a: Value, size: Value = None, replace: Value = True, p: Value = None) -> Value:
    assert replace, "a choice without replacement cannot be compiled. Use rng.permutation(a)[:size]"
    if p is None:
        places = integers(rng, len(a) if np.ndim(a) else a, None, size)
    else:
        totals = np.cumsum(_doubles(p))
        places = np.searchsorted(totals / totals[-1], random(rng, size), "right")
    return np.asarray(a)[places] if np.ndim(a) else places


@implements("np.random.Generator.permutation")
def permutation(rng: Value, x: Value) -> Value:
    order = np.arange(len(x) if np.ndim(x) else x)
    for i in range(len(order) - 1, 0, -1):
        j = up_to(rng, i)
        order[i], order[j] = order[j], order[i]
    return np.asarray(x)[order] if np.ndim(x) else order


@implements("np.random.Generator.shuffle")
def shuffle(rng: Value, x: Value) -> None:
    if not isinstance(x, np.ndarray):
        raise NotImplementedError("only an array can be shuffled. Make the list an array")
    x[...] = permutation(rng, x)
