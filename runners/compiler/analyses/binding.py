"""Which argument of a call goes to which parameter."""

import ast
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

Value = TypeVar("Value")


class Mismatch(Exception):
    """A call does not fit its function. The message says with what: `axis=`, or `these arguments`."""


def positional_names(signature: ast.arguments) -> list[str]:
    return [arg.arg for arg in (*signature.posonlyargs, *signature.args)]


def defaults_of(signature: ast.arguments) -> dict[str, ast.expr]:
    names = positional_names(signature)
    defaults = dict(zip(names[len(names) - len(signature.defaults) :], signature.defaults, strict=True))
    named = zip(signature.kwonlyargs, signature.kw_defaults, strict=True)
    return defaults | {arg.arg: default for arg, default in named if default}


def bind(
    signature: ast.arguments,
    args: Sequence[Value],
    keywords: Mapping[str, Value],
    default: Callable[[str], Value],
    as_tuple: Callable[[Sequence[Value]], Value],
    as_dict: Callable[[dict[str, Value]], Value],
) -> dict[str, Value]:
    """A value for every parameter. `as_tuple` and `as_dict` make those of `*args` and `**keywords`."""
    positional = positional_names(signature)
    by_keyword = [arg.arg for arg in (*signature.args, *signature.kwonlyargs)]
    given = dict(zip(positional, args, strict=False))
    others = {name: value for name, value in keywords.items() if name not in by_keyword}
    if others and not signature.kwarg:
        raise Mismatch(f"{min(others)}=")
    named = {name: value for name, value in keywords.items() if name in by_keyword}
    missing = {*positional, *by_keyword} - given.keys() - named.keys()
    has_too_many = given.keys() & named.keys() or (len(args) > len(positional) and not signature.vararg)
    if has_too_many or missing - defaults_of(signature).keys():
        raise Mismatch("these arguments")
    if signature.vararg:
        given[signature.vararg.arg] = as_tuple(args[len(positional) :])
    if signature.kwarg:
        given[signature.kwarg.arg] = as_dict(others)
    return given | named | {name: default(name) for name in sorted(missing)}


def unpacked(
    targets: Sequence[ast.expr], items: Sequence[Value], as_list: Callable[[list[Value]], Value]
) -> list[tuple[ast.expr, Value]]:
    """Each target of `first, *rest = items` with its value."""
    values = list(items)
    for at, target in enumerate(targets):
        if isinstance(target, ast.Starred) and (end := at + len(items) - len(targets) + 1) >= at:
            values[at:end] = [as_list(values[at:end])]
    if len(values) != len(targets):
        raise Mismatch(f"{len(items)} values do not unpack into {len(targets)}. Check the shapes")
    plain = (target.value if isinstance(target, ast.Starred) else target for target in targets)
    return list(zip(plain, values, strict=True))
