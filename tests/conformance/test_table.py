import pytest

from conformance.back_ends import BACK_ENDS
from conformance.checking import faults_of, refusal_fault
from conformance.page import PAGE, functions, page
from conformance.table import COMPILERS, batches, table

BATCHES = batches(table(), 40)


@pytest.mark.parametrize("batch", BATCHES)
@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_each_row_gives_numpys_answer(back_end, batch):
    rows = [row for row in BATCHES[batch] if back_end.partition("-")[0] not in row.refused_by]
    if back_end.endswith("-checked"):  # which leaves the maximum of an empty array to the original
        rows = [row for row in rows if "no_rows" not in row.inputs]
    if faults := faults_of(rows, back_end):
        pytest.fail("\n".join(map(str, faults)), pytrace=False)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_each_declared_refusal_is_unsupported_with_its_place(compiler):
    faults = [refusal_fault(row, compiler) for row in table() if compiler in row.refused_by]
    if any(faults):
        pytest.fail("\n".join(map(str, filter(None, faults))), pytrace=False)


def test_every_supported_function_has_a_row():
    mentioned = {name for row in table() for name in row.names}
    assert [name for spelling, name in functions().items() if spelling not in mentioned] == []


def test_the_manual_lists_what_the_table_holds():
    assert PAGE.read_text() == page(), "In tests/, run: python -m conformance.page"
