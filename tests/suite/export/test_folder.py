import pytest

from pybench.suite.errors import BadInput
from pybench.suite.export.folder import install


@pytest.fixture
def export(tmp_path):
    def write(text, *more):
        draft = tmp_path / f"draft {text}"
        for name in ("f_fast/__init__.py", "test_f_fast.py", *more):
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_text(text)
        install(draft, tmp_path / "out", "f")

    return write


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".json")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_an_export_replaces_the_last_one_and_leaves_the_users_files(export, tmp_path):
    export("old", "f_fast/build.py")
    (tmp_path / "out/f_fast/NOTES").write_text("mine")
    export("new")
    assert contents(tmp_path / "out") == {
        "f_fast/__init__.py": "new",
        "test_f_fast.py": "new",
        "f_fast/NOTES": "mine",
    }


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("test_f_fast.py", "edited"),
        ("f_fast/build.py", "edited"),
        ("f_fast/_kernel.py", "not written by pybench"),
        ("f_fast.py", "not written by pybench"),
        ("f_fast/pybench-export.json", "not as pybench wrote it"),
    ],
)
def test_a_file_that_is_not_as_export_left_it_stops_it_before_anything_changes(file, cause, export, tmp_path):
    export("old", "f_fast/build.py")
    (tmp_path / "out" / file).write_text("mine")
    before = contents(tmp_path / "out")
    with pytest.raises(BadInput, match=cause):
        export("new", "f_fast/_kernel.py")
    assert contents(tmp_path / "out") == before
