"""Writes `match` as `if` and `elif`."""

import ast

from pybench.runners.compiler.objects.values import Stuck
from pybench.runners.compiler.syntax import assignment, name, placed, template

_TRUE = ast.Constant(True)


def as_branches(node: ast.Match) -> list[ast.stmt]:
    subject, rest = f"subject {node.lineno}", list[ast.stmt]()
    for case in reversed(node.cases):
        test = _all([_test(case.pattern, name(subject)), case.guard or _TRUE])
        rest = [placed(ast.If(test, case.body, rest), case.pattern)]
    return [placed(assignment(subject, node.subject), node), *rest]


def _all(tests: list[ast.expr]) -> ast.expr:
    return ast.BoolOp(ast.And(), [*tests, _TRUE])


def _test(pattern: ast.pattern, subject: ast.expr) -> ast.expr:
    match pattern:
        case ast.MatchValue(value):
            return template("_0 == _1", subject, value)
        case ast.MatchSingleton(value):
            return template(f"_0 is {value}", subject)
        case ast.MatchOr(patterns):
            return ast.BoolOp(ast.Or(), [_test(each, subject) for each in patterns])
        case ast.MatchAs(inner, variable):
            bound = template(f"(({variable} := _0),)", subject) if variable else _TRUE
            return _all([_test(inner, subject) if inner else _TRUE, bound])
        case ast.MatchSequence(parts) if not any(isinstance(each, ast.MatchStar) for each in parts):
            fits = template(f"isinstance(_0, (tuple, list)) and len(_0) == {len(parts)}", subject)
            return _all([fits, *(_test(x, template(f"_0[{at}]", subject)) for at, x in enumerate(parts))])
        case ast.MatchClass(kind, parts, keys, named):
            fields = [
                template(f"getattr(_0, _1.__match_args__[{at}])", subject, kind) for at in range(len(parts))
            ]
            fields += [template(f"_0.{key}", subject) for key in keys]
            is_one = template("isinstance(_0, _1)", subject, kind)
            return _all([is_one, *map(_test, [*parts, *named], fields)])
    raise Stuck("compiled code cannot match this pattern. Use if and elif")
