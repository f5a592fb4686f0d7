import inspect

import pytest

import pybench
from pybench.runners.failures import Failure
from pybench.runners.worker.keywords import by_position, in_order


def anything(a, b=2, *more, c, d=4, **others):
    return a, b, more, c, d, others


@pytest.mark.parametrize(
    "call",
    [
        pybench.arguments(1, c=3),
        pybench.arguments(d=0, c=3, a=1),
        pybench.arguments(1, 5, 6, 7, anything=8, c=3, arg3=9),
    ],
)
def test_the_positional_form_makes_the_same_call(call):
    values, keywords = in_order(anything, call)
    positional = by_position(anything, len(values), keywords)
    assert positional(*values) == anything(*call.args, **call.kwargs)
    assert len(inspect.signature(positional).parameters) == len(values)


def test_a_function_that_takes_them_in_order_is_left_as_it_is():
    def plain(a, b, c=0): ...

    values, keywords = in_order(plain, pybench.arguments(b=2, a=1))
    assert values == (1, 2) and by_position(plain, 2, keywords) is plain


@pytest.mark.parametrize(("keywords", "said"), [({}, "missing"), ({"c": 3, "x):": 1}, "cannot be the name")])
def test_keywords_that_do_not_fit_are_named(keywords, said):
    with pytest.raises(Failure, match=said):
        in_order(anything, pybench.arguments(a=1, **keywords))
