import pytest

from pybench.runners.worker.reached_code import reached_code

FILE = """
"A docstring."
import numpy as np
import mine
from pybench import kernel
RATE, TABLE = 0.5, [1]
SCALE = 2
UNUSED = 7
TABLE[0] = 3

def helper(x): return SCALE * np.sin(x)

@helper.register
def special(x): return 4

@kernel(inputs=lambda rng: (rng.random(5),))
def first(x): return helper(x)

@kernel(inputs=lambda rng: (rng.random(6),))
def second(x): return mine.step(x) + UNUSED

if __name__ == "__main__":
    print(8)
"""


def fingerprint(text, name="first", other=""):
    return reached_code(name, "k.py", {"k.py": text, "mine.py": other})


@pytest.mark.parametrize("old", ["A docstring", "7", "6", "8", "step"])
def test_an_edit_elsewhere_changes_nothing(old):
    assert fingerprint(f"# a comment{FILE.replace(old, old * 2)}def third(): pass") == fingerprint(FILE)


@pytest.mark.parametrize("old", ["2", "3", "4", "random(5", "sin"])
def test_an_edit_that_the_kernel_can_reach_shows(old):
    assert fingerprint(FILE.replace(old, old + old[-1])) != fingerprint(FILE)


def test_the_users_other_files_count_for_a_kernel_that_imports_one():
    assert fingerprint(FILE, "first", "edited") == fingerprint(FILE, "first")
    assert fingerprint(FILE, "second", "edited") != fingerprint(FILE, "second")
