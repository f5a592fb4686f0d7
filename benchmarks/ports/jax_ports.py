"""Bundled kernels ported to JAX by hand.

A port returns the kernel's return values, then the new values of the arguments that it changes.
KERNEL_by_WAY is a second form of the port KERNEL. The translation is held against the faster one.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array, lax


def slow_f(x: Array) -> Array:
    return x * x + x * 2.0


def go_fast(a: Array) -> Array:
    return a + jnp.tanh(jnp.diagonal(a)).sum()


def someforloop(A: Array) -> Array:
    return A * 5


def heat3d(TSTEPS: Array, A: Array, B: Array) -> tuple[Array, Array]:
    def half_step(source: Array, target: Array) -> Array:
        centre = source[1:-1, 1:-1, 1:-1]
        return target.at[1:-1, 1:-1, 1:-1].set(
            centre
            + 0.125 * (source[2:, 1:-1, 1:-1] - 2.0 * centre + source[:-2, 1:-1, 1:-1])
            + 0.125 * (source[1:-1, 2:, 1:-1] - 2.0 * centre + source[1:-1, :-2, 1:-1])
            + 0.125 * (source[1:-1, 1:-1, 2:] - 2.0 * centre + source[1:-1, 1:-1, :-2])
        )

    def step(_: Array, grids: tuple[Array, Array]) -> tuple[Array, Array]:
        B = half_step(*grids)
        return half_step(B, grids[0]), B

    return lax.fori_loop(1, TSTEPS, step, (A, B))


def heat3d_by_padding(TSTEPS: Array, A: Array, B: Array) -> tuple[Array, Array]:
    """Writes each whole grid in one pass, where the other form makes the interior and then copies it in."""
    inside = jnp.pad(jnp.ones([length - 2 for length in A.shape], bool), 1)

    def half_step(source: Array, target: Array) -> Array:
        centre = source[1:-1, 1:-1, 1:-1]
        new = (
            centre
            + 0.125 * (source[2:, 1:-1, 1:-1] - 2.0 * centre + source[:-2, 1:-1, 1:-1])
            + 0.125 * (source[1:-1, 2:, 1:-1] - 2.0 * centre + source[1:-1, :-2, 1:-1])
            + 0.125 * (source[1:-1, 1:-1, 2:] - 2.0 * centre + source[1:-1, 1:-1, :-2])
        )
        return jnp.where(inside, jnp.pad(new, 1), target)

    def step(_: Array, grids: tuple[Array, Array]) -> tuple[Array, Array]:
        B = half_step(*grids)
        return half_step(B, grids[0]), B

    return lax.fori_loop(1, TSTEPS, step, (A, B))


def jacobi2d(TSTEPS: Array, start: Array) -> Array:
    return _sweeps(TSTEPS, start, lambda old, new: new.at[1:-1, 1:-1].set(_neighbour_mean(old)))


def jacobi2d_by_padding(TSTEPS: Array, start: Array) -> Array:
    inside = jnp.pad(jnp.ones([length - 2 for length in start.shape], bool), 1)
    return _sweeps(TSTEPS, start, lambda old, new: jnp.where(inside, jnp.pad(_neighbour_mean(old), 1), new))


def _neighbour_mean(grid: Array) -> Array:
    return 0.25 * (grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:])


def _sweeps(TSTEPS: Array, start: Array, sweep: Callable[[Array, Array], Array]) -> Array:
    """Two sweeps to an iteration, so that the buffers never trade places."""

    def two_sweeps(_: Array, grids: tuple[Array, Array]) -> tuple[Array, Array]:
        new = sweep(*grids)
        return sweep(new, grids[0]), new

    old, new = lax.fori_loop(0, TSTEPS // 2, two_sweeps, (start, start))
    return lax.cond(TSTEPS % 2, lambda: sweep(old, new), lambda: old)


def spmv(row_start: Array, col: Array, val: Array, x: Array) -> Array:
    def row(bounds: tuple[Array, Array]) -> Array:
        return lax.fori_loop(*bounds, lambda k, total: total + _at(val, k) * _at(x, _at(col, k)), 0.0)

    return lax.map(row, (row_start[:-1], row_start[1:]))


def spmv_by_segments(row_start: Array, col: Array, val: Array, x: Array) -> Array:
    rows = jnp.cumsum(jnp.zeros(len(val), jnp.int32).at[row_start[1:-1]].add(1, mode="drop"))
    return jax.ops.segment_sum(val * x[col], rows, len(row_start) - 1, indices_are_sorted=True)


def cholesky(A: Array) -> Array:
    """Whole columns and a library product: what lies beyond the triangle is still zero."""
    rows = jnp.arange(len(A))

    def column(j: Array, L: Array) -> Array:
        rest = A[:, j] - L @ L[j]
        return L.at[:, j].set(jnp.where(rows >= j, rest / jnp.sqrt(rest[j]), 0.0))

    return lax.fori_loop(0, len(A), column, jnp.zeros_like(A))


def cholesky_by_rows(A: Array) -> Array:
    """Builds the transpose, so that each step reads and writes along rows."""
    columns = jnp.arange(len(A))

    def row(j: Array, U: Array) -> Array:
        rest = A[:, j] - U[:, j] @ U
        return U.at[j].set(jnp.where(columns >= j, rest / jnp.sqrt(rest[j]), 0.0))

    return lax.fori_loop(0, len(A), row, jnp.zeros_like(A)).T


def floyd_warshall(distance: Array) -> Array:
    return lax.fori_loop(0, len(distance), lambda k, d: jnp.minimum(d, d[:, k, None] + d[k]), distance)


def floyd_warshall_by_pairs(distance: Array) -> Array:
    """Unrolled, so that two buffers take turns and neither is copied back."""
    return lax.fori_loop(
        0, len(distance), lambda k, d: jnp.minimum(d, d[:, k, None] + d[k]), distance, unroll=2
    )


def escape_masked(plane: Array, steps: Array, radius: Array) -> tuple[Array, Array]:
    def step(_: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        survived, orbit = state
        alive = jnp.abs(orbit) < radius
        return survived + alive, jnp.where(alive, orbit * orbit + plane, orbit)

    return lax.fori_loop(0, steps, step, (jnp.zeros(plane.shape, jnp.int64), jnp.zeros_like(plane)))


def biquad(b: Array, a: Array, x: Array) -> Array:
    def step(state: tuple[Array, ...], sample: Array) -> tuple[tuple[Array, ...], Array]:
        x1, x2, y1, y2 = state
        y = b[0] * sample + b[1] * x1 + b[2] * x2 - a[1] * y1 - a[2] * y2
        return (sample, x1, y, y1), y

    return lax.scan(step, (jnp.zeros(()),) * 4, x)[1]


def _at(vector: Array, position: Array) -> Array:
    return lax.dynamic_index_in_dim(vector, position, keepdims=False, allow_negative_indices=False)
