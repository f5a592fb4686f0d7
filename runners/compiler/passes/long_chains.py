"""Flattens a long chain of `elif`, or of `if`s that each jump, for a back end that would nest them all.

The tests run in their order, a few at a time, and number the arm. Halving then finds it. The example is for a
limit of two arms.

Before:
    def kernel(x):
        if x[0] < 0:
            return 1
        elif x[1] < 1:
            return 2
        if x[2] < 2:
            return 3
        return 4

After:
    def kernel(x):
        _arm_ = 3
        if x[0] < 0:
            _arm_ = 0
        elif x[1] < 1:
            _arm_ = 1
        if _arm_ == 3:
            if x[2] < 2:
                _arm_ = 2
        if _arm_ < 2:
            if _arm_ < 1:
                return 1
            else:
                return 2
        elif _arm_ < 3:
            return 3
        else:
            return 4
"""

import ast

from pybench.runners.compiler.analyses.exits import never_ends
from pybench.runners.compiler.syntax import assignment, changed, name, placed

LONGEST = 24  # neither XLA nor DaCe takes branches that nest 100 deep

_ARM = "<arm>"

Block = list[ast.stmt]


def without_long_chains(function: ast.FunctionDef) -> ast.FunctionDef:
    return changed(function, body=_block(function.body))


def _block(statements: Block) -> Block:
    result: Block = []
    for position, node in enumerate(statements):
        if isinstance(node, ast.If):
            arms, otherwise, after = _chain(statements[position:])
            if len(arms) > LONGEST:
                bodies = [*(_block(arm.body) for arm in arms), _block(otherwise)]
                flat = [*_numbering(arms), *_halving(bodies, 0)]
                return [*result, *(placed(each, node) for each in flat), *_block(after)]
        if isinstance(node, ast.If | ast.For | ast.While):
            node = changed(node, body=_block(node.body), orelse=_block(node.orelse))
        result.append(node)
    return result


def _chain(statements: Block) -> tuple[list[ast.If], Block, Block]:
    """The arms that the statements begin with, what runs if none does, and what follows in any case."""
    arms: list[ast.If] = []
    after: Block = []
    while statements and isinstance(first := statements[0], ast.If):
        if len(statements) > 1 and not never_ends(first.body):
            if arms:
                break
            statements, after = statements[:1], statements[1:]
        arms.append(first)
        statements = [*first.orelse, *statements[1:]]
    return arms, statements, after


def _numbering(arms: list[ast.If]) -> Block:
    none = len(arms)
    result: Block = [assignment(_ARM, ast.Constant(none))]
    for first in range(0, none, LONGEST):
        tests: Block = []
        for number in reversed(range(first, min(first + LONGEST, none))):
            tests = [
                placed(
                    ast.If(arms[number].test, [assignment(_ARM, ast.Constant(number))], tests), arms[number]
                )
            ]
        result += [ast.If(_arm_is(ast.Eq(), none), tests, [])] if first else tests
    return result


def _halving(bodies: list[Block], first: int) -> Block:
    if len(bodies) == 1:
        return bodies[0]
    half = len(bodies) // 2
    return [
        ast.If(
            _arm_is(ast.Lt(), first + half),
            _halving(bodies[:half], first),
            _halving(bodies[half:], first + half),
        )
    ]


def _arm_is(relation: ast.cmpop, number: int) -> ast.expr:
    return ast.Compare(name(_ARM), [relation], [ast.Constant(number)])
