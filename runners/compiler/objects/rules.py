"""Finds the rule for a function that meets objects. One that gives UNSET leaves its call to the back end."""

from collections.abc import Callable

from pybench.runners.compiler.objects.values import (
    Value,
)

Rule = Callable[..., Value]

_RULES: dict[int, Rule] = {}


def rule_for(function: Value) -> Rule | None:
    return _RULES.get(id(function))


def stands_for(*functions: Value) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        _RULES.update({id(function): rule for function in functions})
        return rule

    return register
