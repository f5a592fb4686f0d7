"""Moves a test that assigns with `:=` to where it runs unconditionally, as the compilers need."""

import ast


def with_plain_tests(node: ast.If | ast.While) -> ast.stmt:
    if node.orelse or not any(isinstance(part, ast.NamedExpr) for part in ast.walk(node.test)):
        return node
    test = node.test
    tests = test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]
    body = node.body
    if isinstance(node, ast.While):
        exits: list[ast.stmt] = [ast.If(ast.UnaryOp(ast.Not(), each), [ast.Break()], []) for each in tests]
        body = [ast.While(ast.Constant(True), [*exits, *body], [])]
    else:
        for each in reversed(tests):
            body = [ast.If(each, body, [])]
    return ast.fix_missing_locations(ast.copy_location(body[0], node))
