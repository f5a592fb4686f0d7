"""Calls of what is not the user's: NumPy's go to the back end, and those that only report are left out."""

import ast
import logging
import time
import warnings
from dataclasses import replace
from functools import partial
from types import BuiltinFunctionType, MethodType

import numpy as np

from pybench.runners.compiler.library.sparse import Compressed
from pybench.runners.compiler.objects import attributes, containers, operators, stand_ins
from pybench.runners.compiler.objects.classes import special
from pybench.runners.compiler.objects.evaluation import Evaluation
from pybench.runners.compiler.objects.rules import stands_for
from pybench.runners.compiler.objects.values import (
    UNSET,
    Code,
    Instance,
    Intrinsic,
    Partial,
    Started,
    Stuck,
    Unusable,
    Value,
    is_array,
    is_small,
    kind_of,
    unusable,
)
from pybench.runners.compiler.syntax import dotted

Keywords = dict[str, Value]

_LOG_LEVELS = (
    "debug",
    "info",
    "warning",
    "warn",
    "error",
    "critical",
    "exception",
    "log",
    "trace",
    "success",
)
_WARNINGS = (warnings.warn, warnings.simplefilter, warnings.filterwarnings)
_PURE = (abs, float, int, bool, complex, round, pow, divmod, range)
_GIVE_ARRAYS = [
    f"np.{name}"
    for name in ("zeros", "ones", "full", "empty", "arange", "linspace", "argsort", "flatnonzero")
]
_CHANGING = ("append", "extend", "insert", "pop", "sort", "reverse", "remove", "clear")


def only_reports(function: Value) -> bool:
    """Its arguments are not even evaluated."""
    if not isinstance(function, MethodType | BuiltinFunctionType) and not callable(function):
        return False
    home = (getattr(function, "__module__", None) or "").partition(".")[0]
    is_log = home in ("logging", "loguru") and getattr(function, "__name__", "") in _LOG_LEVELS
    return is_log or any(function is each for each in _WARNINGS)


def call(it: Evaluation, function: Value, args: list[Value], keywords: Keywords) -> Value:
    owner, home = getattr(function, "__self__", None), str(getattr(function, "__module__", ""))
    if home.startswith("tqdm") and isinstance(function, type) and args:
        return args[0]
    if home.startswith("tqdm") and function.__name__ == "trange":
        return it.call(range, *args)
    if isinstance(owner, str | frozenset | logging.Logger) or function is logging.getLogger:
        return _of_constants(it, function, args, keywords)
    if not keywords and (home in ("math", "cmath") or any(function is each for each in _PURE)):
        return operators.computed(function, args, partial(_node, it, function, args, keywords))
    if home.startswith("scipy.sparse") and getattr(function, "__name__", "") == "issparse":
        return kind_of(args[0]) is Compressed
    if isinstance(function, np.vectorize):
        return _vectorized(
            it, function.pyfunc, function.otypes and tuple(map(np.dtype, function.otypes)), *args
        )
    if isinstance(function, Code):
        return _method(it, function, args, keywords)
    node = _node(it, function, args, keywords)
    is_numeric = dotted(node.func).startswith(("np.", "scipy.", "math.", "cmath."))
    if function is np.random.default_rng:
        return Code(node, True, np.random.default_rng(0))
    is_elementwise = isinstance(function, np.ufunc) and function.nout == 1 and not function.signature
    has_axis = any(map(is_array, args)) if is_elementwise else dotted(node.func) in _GIVE_ARRAYS
    return Code(node, is_numeric, is_array=has_axis)


def _of_constants(it: Evaluation, function: Value, args: list[Value], keywords: Keywords) -> Value:
    given = [
        UNSET if isinstance(x, Unusable | Code) else containers.plain(it, x)
        for x in (*args, *keywords.values())
    ]
    if any(each is UNSET or isinstance(each, np.ndarray) for each in given):
        return unusable(operators.TEXT, it.place)
    return function(*given[: len(args)], **dict(zip(keywords, given[len(args) :], strict=True)))


def _method(it: Evaluation, method: Code, args: list[Value], keywords: Keywords) -> Value:
    if isinstance(method.node, ast.Attribute) and method.node.attr in _CHANGING and not method.is_numeric:
        containers.require_own_list(it, Code(method.node.value))
        held = containers.held_code if method.node.attr != "extend" else type(it).code
        return Code(ast.Call(method.node, [held(it, each) for each in args], _named(it, keywords)))
    keeps_axes = method.is_array and dotted(method.node).endswith((".copy", ".astype"))
    return Code(_node(it, method, args, keywords), method.is_numeric, is_array=keeps_axes)


def _node(it: Evaluation, function: Value, args: list[Value], keywords: Keywords) -> ast.Call:
    callee, given = it.code(function), list[Value]()
    for value in args:
        given = it.after(given, partial(_as_data, it, value))
    return ast.Call(callee, list(map(it.code, given)), _named(it, keywords))


def _named(it: Evaluation, keywords: Keywords) -> list[ast.keyword]:
    return [ast.keyword(key, it.code(value)) for key, value in keywords.items()]


def _as_data(it: Evaluation, value: Value) -> Value:
    if isinstance(value, Instance) and (method := special(value, "__array__")):
        return it.call(method)
    is_sequence = isinstance(value, Started) or (
        special(value, "__iter__") and not hasattr(kind_of(value), "stands_for")
    )
    return it.call(stand_ins.listed, value) if is_sequence else value


def _vectorized(it: Evaluation, function: Value, otypes: Value, *args: Value) -> Value:
    made = _node(
        it,
        np.vectorize,
        [function],
        {"otypes": [x.type for x in otypes] if isinstance(otypes, tuple) else otypes} if otypes else {},
    )
    return Code(ast.Call(made, list(map(it.code, args)), []), True)


@stands_for(np.vectorize)
def _vectorize(it: Evaluation, function: Value, otypes: Value = None) -> Value:
    return Partial(Intrinsic(_vectorized), (function, otypes))


def _conversion(function: Value) -> None:
    @stands_for(function)
    def rule(it: Evaluation, *args: Value, **keywords: Value) -> Value:
        """The shape stays known, and with it that the result is an array."""
        if kind_of(args[0]) is stand_ins.Records:
            return (
                it.call(attributes.attribute(it, args[0], "copy"))
                if function in (np.array, np.copy)
                else args[0]
            )
        source, dtype = args[0], keywords.get("dtype", args[1] if len(args) > 1 else None)
        result = Code(_node(it, function, list(args), keywords), True, is_array=is_array(source))
        is_plain = keywords.keys() <= {"dtype", "copy"} and is_small(dtype)
        if not (
            is_plain
            and isinstance(source, Code)
            and isinstance(source.example, np.ndarray)
            and source.example.ndim
        ):
            return result
        example = np.broadcast_to(np.zeros((), dtype or source.example.dtype), source.example.shape)
        return replace(result, example=example, needs=source.needs)


for _each in (np.asarray, np.asanyarray, np.ascontiguousarray, np.array, np.copy):
    _conversion(_each)


def _creation(function: Value, is_like: bool) -> None:
    @stands_for(function)
    def rule(it: Evaluation, shape: Value, dtype: Value = None, *args: Value, **keywords: Value) -> Value:
        """Of a structured array."""
        if is_like:
            if getattr(kind_of(shape), "stands_for", None) is not np.ndarray:
                return UNSET
            shape, dtype = (attributes.attribute(it, shape, each) for each in ("shape", "dtype"))
        elif isinstance(dtype, Instance | list):
            dtype = _dtype(it, dtype)
        is_structured = isinstance(dtype, np.dtype) and dtype.names
        return it.call(stand_ins.new_records, np.zeros, shape, dtype) if is_structured else UNSET


for _maker in (np.zeros, np.empty, np.zeros_like, np.empty_like):
    _creation(_maker, _maker in (np.zeros_like, np.empty_like))


@stands_for(np.dtype)
def _dtype(it: Evaluation, description: Value) -> Value:
    found = containers.plain(it, description)
    return UNSET if found is UNSET else np.dtype(found)


def _question(function: Value, of_example: Value) -> None:
    @stands_for(function)
    def rule(it: Evaluation, value: Value, *others: Value) -> Value:
        """Its answer is the same for all arguments of these types."""
        example = value.example if isinstance(value, Code) else value
        if isinstance(value, Instance) and value.kind is not list and function is np.isscalar:
            return False
        is_sample = isinstance(example, np.ndarray) or (example is not UNSET and is_small(example))
        return function(example, *others) if is_sample and is_small(others) and of_example(example) else UNSET


for _asker in (np.ndim, np.isscalar, np.iscomplexobj, np.isrealobj, np.issubdtype):
    _question(_asker, lambda example: not isinstance(example, list))


@stands_for(np.errstate, warnings.catch_warnings, np.printoptions)
def _inert(it: Evaluation, **settings: Value) -> None:
    """As the subject of `with`, None does nothing."""


@stands_for(np.seterr, time.time, time.perf_counter, time.monotonic, time.process_time, time.perf_counter_ns)
def _of_the_moment(it: Evaluation, **settings: Value) -> Value:
    error = Stuck("compiled code can neither read the clock nor NumPy's settings. Do that outside the kernel")
    error.node = it.place
    return Unusable(error)
