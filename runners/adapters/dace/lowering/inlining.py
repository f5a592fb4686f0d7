"""The rule for calls: the user's functions are inlined, and NumPy's are looked up."""

import ast
import cmath
import inspect
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pybench.runners.adapters.dace.lowering.attributes import Method
from pybench.runners.adapters.dace.lowering.containers import copying_before_changes, unshared_containers
from pybench.runners.adapters.dace.lowering.elementwise import assign
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.interpreter import RAISED, Frame, Function, Interpreter, rule
from pybench.runners.adapters.dace.lowering.iteration import extend, items_of
from pybench.runners.adapters.dace.lowering.jumps import RESULT, without_jumps
from pybench.runners.adapters.dace.lowering.library.table import lowering_of, method_of, name_of
from pybench.runners.adapters.dace.lowering.lists import StoredList, new_list, site_of
from pybench.runners.adapters.dace.lowering.memory import settle
from pybench.runners.adapters.dace.lowering.prelude import prelude_for, prelude_function
from pybench.runners.adapters.dace.lowering.values import Formula, Scalar, Value, is_number, is_plain

_DEEPEST = 40
_MOST_CALLS = 5_000
_ALWAYS_FOLDED = (np.dtype, np.finfo, np.iinfo, np.issubdtype, np.promote_types, np.can_cast, str)
_FOLDED_ON_NUMBERS = (abs, bool, complex, divmod, float, int, max, min, pow, round)


@dataclass(frozen=True)
class _Vectorized:
    function: Value
    otypes: Value


def define(it: Interpreter, node: ast.FunctionDef | ast.Lambda) -> Function:
    return Function(
        node, it.frame, {name: settle(it.b, it.evaluate(x)) for name, x in _defaults(node).items()}
    )


def calls_user_code(it: Interpreter, node: ast.AST) -> bool:
    """Which may write to the arrays that earlier operands have yet to read."""
    callees = (part.func for part in ast.walk(node) if isinstance(part, ast.Call))
    names = [callee.id for callee in callees if isinstance(callee, ast.Name)]
    frames = (it.frames[0], *it.frames[-2:])
    return any(isinstance(frame.variables.get(name), Function) for name in names for frame in frames)


def evaluate_all(it: Interpreter, nodes: Sequence[ast.expr]) -> list[Value]:
    values: list[Value] = []
    for node in nodes:
        if values and not it.frame.is_prelude and calls_user_code(it, node):
            values = [settle(it.b, value) for value in values]
        values += (
            items_of(it.b, it.evaluate(node.value)) if isinstance(node, ast.Starred) else [it.evaluate(node)]
        )
    return values


@rule(ast.Call)
def _call(it: Interpreter, node: ast.Call) -> Value:
    callee = it.evaluate(node.func)
    if callee is print:
        raise Inexpressible("compiled code does not print. Remove it")
    if (callee is map or callee is filter) and len(node.args) > 1:
        return it.evaluate(_as_comprehension(node, callee is map))
    makes_array = (callee is np.array or callee is np.asarray) and not it.frame.is_prelude
    rows = node.args[0] if makes_array and node.args else None
    while isinstance(rows, ast.ListComp) and isinstance(rows := rows.elt, ast.ListComp):
        it.array_sites.add(site_of(rows))
    values = evaluate_all(it, [*node.args, *(keyword.value for keyword in node.keywords)])
    count = len(values) - len(node.keywords)
    keywords: dict[str, Value] = {}
    for keyword, value in zip(node.keywords, values[count:], strict=True):
        keywords.update({keyword.arg: value} if keyword.arg else value)
    if callee is list and values and not it.frame.is_prelude and not isinstance(values[0], StoredList):
        return _listed(it, node, values[0])
    result = call_value(it, callee, values[:count], keywords)
    gives_list = callee.name == "tolist" if isinstance(callee, Method) else callee is sorted
    return _listed(it, node, result) if gives_list else result


def _as_comprehension(node: ast.Call, is_map: bool) -> ast.expr:
    function, *iterables = node.args
    names = [f"<item {position}>" for position in range(len(iterables))]
    items: list[ast.expr] = [ast.Name(name, ast.Load()) for name in names]
    target = ast.Tuple([ast.Name(name, ast.Store()) for name in names], ast.Store())
    applied, source = ast.Call(function, items, []), ast.Call(ast.Name("zip", ast.Load()), iterables, [])
    clause = ast.comprehension(target, source, [] if is_map else [applied], 0)
    made = ast.ListComp(applied if is_map else items[0], [clause])
    return ast.fix_missing_locations(ast.copy_location(made, node))


def _listed(it: Interpreter, node: ast.Call, iterable: Value) -> Value:
    """A list with a site, so that it can be kept in memory."""
    made = new_list(it.b, [], site_of(node), it.stored_lists)
    extend(it.b, made, iterable)
    return made


def call_value(it: Interpreter, callee: Value, args: list[Value], keywords: dict[str, Value]) -> Value:
    if isinstance(callee, Function):
        return _inline(it, callee, args, keywords)
    if callee is np.vectorize and len(args) == 1 and keywords.keys() <= {"otypes"}:
        return _Vectorized(args[0], keywords.get("otypes"))
    if isinstance(callee, _Vectorized):
        return _inline(it, prelude_function("_vectorize"), [callee.function, callee.otypes, *args], keywords)
    if callee is sorted and keywords and keywords.keys() <= {"key", "reverse"}:
        return _inline(it, prelude_function("_sorted"), args, keywords)
    if (callee is max or callee is min) and keywords.keys() == {"key"}:
        items = args[0] if len(args) == 1 else tuple(args)
        return _inline(it, prelude_function("_argbest"), [items, keywords["key"], callee is max], {})
    if isinstance(callee, Method):
        callee, args = method_of(callee.owner, callee.name), [callee.owner, *args]
    if _can_fold(callee, [*args, *keywords.values()]):
        try:
            with np.errstate(all="ignore"):
                return callee(*args, **keywords)
        except (ArithmeticError, TypeError, ValueError) as error:
            raise Inexpressible(f"this raises {type(error).__name__} ({error}). Mend it") from error
    if (callee is np.matmul or callee is np.dot) and len(args) == 3:
        args, keywords = args[:2], keywords | {"out": args[2]}
    if (callee is np.matmul or not isinstance(callee, np.ufunc)) and keywords.get("out") is not None:
        out = settle(it.b, keywords["out"])
        assign(it.b, out, call_value(it, callee, args, {k: v for k, v in keywords.items() if k != "out"}))
        return out
    if written := prelude_for(callee):
        return _inline(it, written, args, keywords)
    lowering = lowering_of(it.b, callee)
    try:
        inspect.signature(lowering).bind(*args, **keywords)
    except TypeError as error:
        raise Inexpressible(
            f"this form of {name_of(callee)} is not lowered ({error}). Use a simpler one"
        ) from error
    return lowering(*args, **keywords)


def _can_fold(callee: Any, args: list[Value]) -> bool:
    if any(callee is function for function in _ALWAYS_FOLDED) or isinstance(
        getattr(callee, "__self__", 0), str
    ):
        return is_plain(args)
    is_arithmetic = (
        isinstance(callee, np.ufunc)
        or (isinstance(callee, type) and issubclass(callee, np.generic))
        or getattr(callee, "__self__", None) in (math, cmath)
        or any(callee is function for function in _FOLDED_ON_NUMBERS)
    )
    return is_arithmetic and all(isinstance(x, str) or (is_number(x) and is_plain(x)) for x in args)


def _inline(it: Interpreter, function: Function, args: list[Value], keywords: dict[str, Value]) -> Value:
    b, node, is_prelude = it.b, function.definition, function.enclosing.is_prelude
    name = getattr(node, "name", "lambda")
    it.calls += not is_prelude
    if len(it.frames) > _DEEPEST or it.calls > _MOST_CALLS:
        raise Inexpressible(f"{name} recurses too deeply to be inlined. Write it as a loop")
    variables = _bound(it, function, args, keywords)
    # The prelude writes to no argument, so it can take formulas as they are, and fuse with them.
    variables = {
        k: v if is_prelude and isinstance(v, Formula) else settle(b, v) for k, v in variables.items()
    }
    is_recursive = any(isinstance(part, ast.Name) and part.id == name for part in ast.walk(node))
    frame = Frame(variables, function.enclosing, is_prelude, is_prelude or is_recursive, b.depth)
    if isinstance(node, ast.Lambda):
        with it.inside(frame):
            result = it.evaluate(node.body)
        return settle(b, result) if isinstance(result, Scalar) else result
    if is_prelude and not it.frame.is_prelude and name not in ("_argbest", "_sorted"):
        b.note(
            f"np.{name.removeprefix('_').replace('linalg_', 'linalg.').replace('fft_', 'fft.')} written out"
        )
    if not is_prelude:
        frame.optional, frame.rebuilt = it.optional, it.rebuilt & unshared_containers(node)
    body = without_jumps(copying_before_changes(node, frame.rebuilt))
    frame.liveness.analyse(body, {RESULT})
    with it.inside(frame):
        it.execute(body)
    if RAISED in frame.variables:
        it.frame.variables[RAISED] = True
    return frame.variables.get(RESULT)


def _defaults(node: ast.FunctionDef | ast.Lambda) -> dict[str, ast.expr]:
    positional = [*node.args.posonlyargs, *node.args.args]
    pairs = [*zip(reversed(positional), reversed(node.args.defaults), strict=False)]
    named = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
    return {arg.arg: default for arg, default in [*pairs, *named] if default}


def _bound(
    it: Interpreter, function: Function, args: list[Value], keywords: dict[str, Value]
) -> dict[str, Value]:
    parameters, name = function.definition.args, getattr(function.definition, "name", "lambda")
    positional = [arg.arg for arg in [*parameters.posonlyargs, *parameters.args]]
    names = [*positional, *(arg.arg for arg in parameters.kwonlyargs)]
    defaults = function.defaults
    if defaults is None:
        with it.inside(function.enclosing):
            defaults = define(it, function.definition).defaults or {}
    variables = defaults | dict(zip(positional, args, strict=False)) | keywords
    unknown = [key for key in variables if key not in names]
    extra = tuple(args[len(positional) :])
    if unknown or len(variables) < len(names) or (extra and not parameters.vararg):
        problem = f"{unknown[0]}=" if unknown else "these arguments"
        raise Inexpressible(f"{name} is not lowered with {problem}. Use a simpler form")
    return variables | ({parameters.vararg.arg: extra} if parameters.vararg else {})
