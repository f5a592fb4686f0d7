"""Matrix products and contractions, through BLAS where the operands are in memory."""

import string

import numpy as np

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.elementwise import as_array, ufunc, unwrapped
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.library.reductions import reduce
from pybench.runners.adapters.dace.lowering.library.table import lowers
from pybench.runners.adapters.dace.lowering.memory import allocate, in_memory, settle
from pybench.runners.adapters.dace.lowering.sizes import broadcast_shapes, same_extent
from pybench.runners.adapters.dace.lowering.values import Array, Scalar, Value, View
from pybench.runners.adapters.dace.lowering.views import arranged, is_dense, remap, reshape, stretched
from pybench.runners.compiler.analyses.polynomial import ONE, product
from pybench.runners.compiler.library.subscripts import parse_subscripts

_BY_ROUTINE = "products by pybench's routines"
_Term = tuple[Array, str]
"""An array, and a letter for each of its axes."""


@lowers(np.matmul)
def matmul(b: Builder, x1: Value, x2: Value) -> Value:
    first, second = as_array(b, x1), as_array(b, x2)
    if not first.ndim or not second.ndim:
        raise Inexpressible("a matrix product takes no single numbers. Use *")
    dtype = np.result_type(first.dtype, second.dtype)
    left, right = as_array(b, first, dtype), as_array(b, second, dtype)
    if left.ndim == right.ndim == 1:
        return _dot(b, left, right)
    rows = arranged(left, [None, 0]) if left.ndim == 1 else left
    columns = arranged(right, [0, None]) if right.ndim == 1 else right
    result = _matrices(b, rows, columns)
    dropped = [result.ndim - 2] * (left.ndim == 1) + [result.ndim - 1] * (right.ndim == 1)
    return arranged(result, [axis for axis in range(result.ndim) if axis not in dropped])


def _dot(b: Builder, left: Array, right: Array) -> Value:
    if not (b.on_host and isinstance(left, View) and isinstance(right, View)):
        return reduce(np.add, b, ufunc(b, np.multiply, left, right), None, left.dtype)
    b.note(_BY_ROUTINE)
    length = same_extent(b, left.shape[0], right.shape[0])
    call = ir.call("dot", length, left.address(), *left.strides, right.address(), *right.strides)
    return settle(b, Scalar(call, left.dtype))


def _matrices(b: Builder, left: Array, right: Array) -> Array:
    inner = same_extent(b, left.shape[-1], right.shape[-2])
    # A matrix that is yet to be computed is not worth storing for one product with a vector.
    is_used_once = any(
        x.shape[k] == ONE and not isinstance(y, View) for x, k, y in ((left, -2, right), (right, -1, left))
    )
    if is_used_once or not b.on_host:
        rows = arranged(left, [*range(left.ndim), None])
        columns = arranged(right, [*range(right.ndim - 2), None, right.ndim - 2, right.ndim - 1])
        return as_array(b, reduce(np.add, b, ufunc(b, np.multiply, rows, columns), -2, left.dtype))
    b.note(_BY_ROUTINE)
    first, second = in_memory(b, left), in_memory(b, right)
    if first.ndim > 2 and second.ndim == 2 and is_dense(b, first):
        tall = _matrices(b, reshape(b, first, (product(first.shape[:-1]), inner)), second)
        return reshape(b, tall, (*first.shape[:-1], second.shape[1]))
    batch = broadcast_shapes(b, first.shape[:-2], second.shape[:-2])
    result = allocate(b, (*batch, first.shape[-2], second.shape[-1]), first.dtype)
    operands = [in_memory(b, stretched(b, x, (*batch, *x.shape[-2:]))) for x in (first, second)]
    with b.in_parallel(batch, "matmul") as index:
        blocks: list[ir.Expr] = []
        for x in (*operands, result):
            blocks += [x.address(index, written=x is result), *x.strides[-2:]]
        b.emit(ir.Run(ir.call("matmul", *result.shape[-2:], inner, *blocks)))
    return result


@lowers(np.dot)
def dot(b: Builder, a: Value, other: Value) -> Value:
    left, right = as_array(b, a), as_array(b, other)
    if not left.ndim or not right.ndim:
        return ufunc(b, np.multiply, left, right)
    return matmul(b, left, right) if right.ndim <= 2 else _dot_of_stacks(b, left, right)


def _dot_of_stacks(b: Builder, left: Array, right: Array) -> Value:
    first, second = string.ascii_lowercase[: left.ndim - 1], string.ascii_uppercase[: right.ndim - 2]
    return einsum(b, f"{first}y,{second}yz->{first}{second}z", left, right)


@lowers(np.einsum)
def einsum(b: Builder, subscripts: Value, *operands: Value, optimize: Value = False) -> Value:
    if not isinstance(subscripts, str):
        raise Inexpressible("np.einsum is lowered with a string of subscripts only. Write one")
    arrays = [as_array(b, operand) for operand in operands]
    inputs, output = parse_subscripts(subscripts, [array.ndim for array in arrays])
    dtype = np.result_type(*(array.dtype for array in arrays))
    terms = [
        _diagonal(as_array(b, array, dtype), letters) for array, letters in zip(arrays, inputs, strict=True)
    ]
    while len(terms) > 1:
        partner = max(range(1, len(terms)), key=lambda k: len(set(terms[0][1]) & set(terms[k][1])))
        second, first = terms.pop(partner), terms.pop(0)
        terms.insert(0, _contract(b, first, second, output + "".join(letters for _, letters in terms)))
    return unwrapped(_in_order(_summed(b, terms[0], output), output))


def _diagonal(array: Array, letters: str) -> _Term:
    distinct = "".join(dict.fromkeys(letters))
    moves = [{axis: ONE for axis, other in enumerate(letters) if other == letter} for letter in distinct]
    return remap(array, [(array.shape[min(move)], move) for move in moves]), distinct


def _in_order(term: _Term, letters: str) -> Array:
    return arranged(term[0], [term[1].index(letter) if letter in term[1] else None for letter in letters])


def _summed(b: Builder, term: _Term, needed: str) -> _Term:
    array, letters = term
    axes = tuple(axis for axis, letter in enumerate(letters) if letter not in needed)
    total = as_array(b, reduce(np.add, b, array, axes, array.dtype)) if axes else array
    return total, "".join(letter for letter in letters if letter in needed)


def _contract(b: Builder, left: _Term, right: _Term, needed: str) -> _Term:
    left, right = _summed(b, left, needed + right[1]), _summed(b, right, needed + left[1])
    batch = "".join(x for x in left[1] if x in right[1] and x in needed)
    inner = "".join(x for x in left[1] if x in right[1] and x not in needed)
    rows, columns = ("".join(x for x in term[1] if x not in batch + inner) for term in (left, right))
    if not (rows and columns and inner):
        larger, smaller = sorted((left[1], right[1]), key=len, reverse=True)
        every = "".join(dict.fromkeys(larger + smaller))
        products = ufunc(b, np.multiply, _in_order(left, every), _in_order(right, every))
        return _summed(b, (as_array(b, products), every), needed)

    def extents(term: _Term, letters: str) -> ir.Shape:
        return tuple(term[0].shape[term[1].index(letter)] for letter in letters)

    def as_matrices(term: _Term, down: str, across: str) -> Array:
        shape = (*extents(term, batch), product(extents(term, down)), product(extents(term, across)))
        return reshape(b, _in_order(term, batch + down + across), shape)

    result = _matrices(b, as_matrices(left, rows, inner), as_matrices(right, inner, columns))
    return reshape(
        b, result, (*result.shape[:-2], *extents(left, rows), *extents(right, columns))
    ), batch + rows + columns
