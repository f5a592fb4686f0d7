"""The passes keep what Python means, and leave only what the pipeline says that they leave."""

import ast
import itertools
import pkgutil
import re
import runpy
import textwrap
from importlib import import_module

import numpy as np
import pytest

from pybench.runners.compiler import passes
from pybench.runners.compiler.frontend.program import MODULES, Program
from pybench.runners.compiler.passes import (
    call_checks,
    container_copies,
    integer_checks,
    jumps,
    long_chains,
    long_expressions,
)
from pybench.runners.compiler.passes.rewriting import Rewriter
from pybench.runners.compiler.pipeline import CHECKS, PASSES, program_of
from pybench.runners.failures import Unsupported

NAMES = sorted({module.name for module in pkgutil.iter_modules(passes.__path__)} - {"rewriting"})
EXAMPLE = re.compile(r"Before:\n((?:    .*\n|\n)+)After:\n((?:    .*\n|\n)+)")


def outcome(functions, *args, entry="kernel"):
    passing = dict.fromkeys(("in_range", "not_empty", "finite"), lambda value, *_: value)
    names = {**MODULES, **passing, jumps.RESULT: None}
    exec(compile(ast.fix_missing_locations(ast.Module(list(functions), [])), "<test>", "exec"), names)
    return repr((names[entry](*args), args))


def shown(function):
    for node in ast.walk(function):
        if isinstance(node, ast.AugAssign) and integer_checks.is_checked(node.op):
            node.value = ast.Call(ast.Name("checked"), [node.value], [])
    return re.sub(r"<(\w+)>", r"_\1_", ast.unparse(function))


@pytest.mark.parametrize("name", NAMES)
def test_the_example_that_opens_a_pass_is_what_it_does(name, monkeypatch):
    monkeypatch.setattr(long_expressions, "DEEPEST", 2)
    monkeypatch.setattr(long_chains, "LONGEST", 2)
    module = import_module(f"{passes.__name__}.{name}")
    examples = EXAMPLE.findall(module.__doc__)
    assert examples
    for example in examples:
        before, after = (ast.parse(textwrap.dedent(text)).body[0] for text in example)
        program = Program("kernel", (before,), {}, ("example.py",))
        if module is jumps:
            result = jumps.without_jumps(before)
        elif module is container_copies:
            result = container_copies.copying_before_changes(before, {"moments"})
        elif module is long_chains:
            result = long_chains.without_long_chains(before)
        elif module is integer_checks:
            (result,) = integer_checks.mark_integer_checks(program).functions
        else:
            (rewriter,) = (x for x in Rewriter.__subclasses__() if x.__module__ == module.__name__)
            assert rewriter.apply in PASSES + CHECKS
            for call in (x for x in ast.walk(before) if isinstance(x, ast.Call)):
                if ast.unparse(call.func) == "in_range":  # as an earlier pass would have written it
                    vars(call).update(vars(call_checks.check("in_range", *call.args)))
            (result,) = rewriter.apply(program).functions
        assert outcome([result], np.array([0.5, 2, 1, 3])) == outcome([before], np.array([0.5, 2, 1, 3]))
        assert shown(result) == ast.unparse(after)


@pytest.fixture
def written(tmp_path):
    """A kernel of a list `x`, in which `tick(x)` changes the list and so shows each call and its order."""

    def write(body):
        lines = textwrap.indent(body, "    ")
        helper = "def tick(x):\n    x[0] += 1\n    return x[0]"
        (tmp_path / "k.py").write_text(f"import itertools\ndef kernel(x):\n{lines}\n{helper}\n")
        return runpy.run_path(str(tmp_path / "k.py"))["kernel"]

    return write


@pytest.mark.parametrize(
    "body",
    [
        "return 0 < tick(x) < 2 < tick(x), x[0]",
        "return x[0], 0 <= tick(x) < 5, x[0]",
        "x[0] += 10 if 0 < tick(x) < 3 else 20",
        "x[tick(x) % 2] = tick(x) - 1 or tick(x)",
        "return x[0] and tick(x) or -1, not (x[0] and x[1]), [] or x[:1]",
        "return [v for v in range(4) if 1 < tick(x) < 4 and (last := v) >= 0]",
        "v = 7\nreturn [(w := v + 1) * w for v in range(v)], v, w",
        "return {k: (v := tick(x)) + v for k in 'ab'}, {(v := k // 2) for k in range(4)}",
        "f = lambda v: 0 < tick(v) < 3\nreturn f(x), f(x), f(x)",
        "while (v := tick(x)) < 4:\n    if x[1] == v:\n        break\nelse:\n    v = -v\nreturn v",
        "if x[0] > 1:\n    y = 0\nelif x[0] or (y := 5) < 0:\n    y = 1\nreturn y",
        "k = 1\nk += (k := 5)\nreturn max(k, k := k * 2, key=abs), *x[k % 2 :], (k := 0)",
        "x.append((v := len(x)) + x.pop())\nreturn v",
        "return all(tick(x) < 3 for _ in range(9)), any(tick(x) > k for k in range(9))",
        "return list(map(pow, x, x[::-1])), sum(filter(lambda v: v % 2, x))",
        "n, seen = 2, []\nfor i, j in itertools.product(range(n), (-1, n)):\n    n += 1\n"
        "    seen.append((i, j))\nfor p in itertools.product(range(2), repeat=2):\n    x += p\nreturn seen",
        "for counter in itertools.count(x[0], 3):\n    if counter > 7:\n        break\nreturn counter",
        "for i in range(4):\n    for j in range(i):\n        if j == x[0]:\n            break\n"
        "        if j == x[1]:\n            return i\n    else:\n        continue\n    x[2] += i\nreturn -1",
        "return " + " + ".join(f"x[0] * tick(x) % {k + 2}" for k in range(400)),
    ],
    ids=lambda body: body[:40],
)
def test_the_passes_keep_values_effects_and_their_order(written, body):
    kernel = written(body)
    functions = program_of(kernel).functions
    for start in itertools.product((-1, 0, 2), (0, 1, 3), (4,)):
        expected = repr((kernel(x := list(start)), (x,)))
        assert outcome(functions, list(start)) == expected
        assert outcome(map(jumps.without_jumps, functions), list(start)) == expected
    for node in (node for function in functions for node in ast.walk(function)):
        assert not isinstance(node, ast.NamedExpr | ast.GeneratorExp)
        assert len(getattr(node, "ops", ())) < 2


@pytest.mark.parametrize(
    "arm", ["elif {}:\n    x[1] = {}", "if {}:\n    return {}", "elif {}:\n    x[1] = {}\n    return 0"]
)
def test_a_long_chain_takes_the_same_arm_after_the_same_tests(written, arm):
    arms = "\n".join(arm.format(f"tick(x) + {k} > 120", k) for k in range(70))
    kernel = written(f"if x[0] > 200:\n    return -1\n{arms}\nif x[1] > 9:\n    x[1] = -2\nreturn x[1]")
    flat = list(map(long_chains.without_long_chains, program_of(kernel).functions))
    assert "<arm>" in ast.unparse(flat[-1])
    for start in range(-30, 210, 7):
        assert outcome(flat, [start, 0]) == repr((kernel(x := [start, 0]), (x,)))


def test_a_rewrite_that_changes_the_work_is_noted(written):
    kernel = written("for i, j in itertools.combinations(range(3), 2):\n    x[i] += 0 < j < 2")
    assert program_of(kernel).notes == ("itertools written as plain loops",)


def test_a_use_of_itertools_that_no_plain_loops_match_is_unsupported_with_its_place(written):
    with pytest.raises(Unsupported, match=r"k\.py:3: `itertools\.product`"):
        program_of(written("for _ in itertools.product(range(2), range(2)):\n    break"))
