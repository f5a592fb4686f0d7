import pytest

from conformance.checking import faults_of
from conformance.programs import program

PROGRAMS = {"jax": 24, "numba": 6, "pythran": 6, "dace": 6, "numba-python": 30, "pythran-python": 30}


@pytest.mark.parametrize("back_end", PROGRAMS)
def test_generated_programs_give_numpys_answer(back_end):
    if faults := faults_of([program(seed) for seed in range(PROGRAMS[back_end])], back_end):
        pytest.fail("\n\n".join(f"{fault}\n{fault.row.definition}" for fault in faults), pytrace=False)
