import nbformat
from nbclient import NotebookClient

from cli_support import REPOSITORY


def test_the_example_notebook_runs_and_shows_each_table_and_plot_once(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(REPOSITORY / "examples" / "notebook.ipynb", 4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()

    def shown(cell, kind):
        outputs = next(each for each in notebook.cells if each.id == cell).outputs
        return [output.data[kind] for output in outputs if kind in output.get("data", {})]

    assert len(shown("plot-blocks", "image/png")) == len(shown("plot-kernel", "image/png")) == 1
    assert "broadcast left" in shown("time-blocks", "text/html")[0]
    assert shown("run-kernel", "text/html")[0].count(">ok<") == 2
    assert shown("compile-kernel", "text/plain") == ["True"]
    assert len(list(tmp_path.glob("results/*/summary.csv"))) == 2
