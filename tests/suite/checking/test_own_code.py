"""Each side of `check --against` runs its own commit's code, or the case is not comparable."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from stored_runs import command

from cli_support import header, runs, write_kernels
from pybench.suite import git as asking
from pybench.suite.checking.trees import export_commit
from pybench.suite.errors import BadInput

CHECK = ("check", "-k", "bench/k.py", "-f", "numpy", "--quick", "--no-plots", "--threshold", "100000")
# Each call notes what it found, in a file outside the repository.
KERNEL = """
import os
{imports}

@kernel(inputs=inputs)
def first(x):
    open(os.path.join(os.environ["SEEN"], " ".join({values})), "w").close()
    return x + 1
"""


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


@pytest.fixture
def commit(git):
    git("init")
    return lambda *where: (git(*where, "add", "."), git(*where, "commit", "-m", "Change"))


@pytest.fixture
def seen(tmp_path, monkeypatch):
    (tmp_path / "seen").mkdir()
    monkeypatch.setenv("SEEN", str(tmp_path / "seen"))
    return lambda: {file.name for file in (tmp_path / "seen").iterdir()}


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder that workers take for one of installed packages."""
    folder = Path(sysconfig.get_path("purelib", "posix_user", {"userbase": str(tmp_path / "user")}))
    folder.mkdir(parents=True)
    monkeypatch.setenv("PYTHONUSERBASE", str(tmp_path / "user"))
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    return folder


def install(site, name, files, url=None):
    """As pip would."""
    for file, text in files.items():
        write(site / file, text)
    write(site / f"{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n")
    write(site / f"{name}-1.dist-info/RECORD", "".join(f"{file},,\n" for file in files))
    if url:
        write(site / f"{name}-1.dist-info/direct_url.json", json.dumps({"url": url, "dir_info": {}}))


def in_lfs(name, data, kept=True):
    digest = hashlib.sha256(data.encode()).hexdigest()
    write(name, f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(data)}\n")
    if kept:
        write(f".git/lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}", data)


def test_installed_editable_and_moved_packages_submodules_and_data_are_each_sides_own(
    project, site, seen, git, commit, monkeypatch, snapshot
):
    sources = [
        "src/copied/core.py",
        "code/acme/wheel/__init__.py",
        "linked/editable.py",
        "bench/sub/inner.py",
    ]
    imports = "import copied.core, copied._version, acme.wheel, acme.other, editable, moved, sub.inner"
    values = "m.AGE for m in (copied.core, acme.wheel, editable, moved, sub.inner)"
    files = "open(f).read() for f in ('data/lfs.txt', 'data/downloaded.txt')"
    write_kernels(project / "bench/k.py", KERNEL.format(imports=imports, values=f"[*({values}), *({files})]"))
    write("pyproject.toml", '[project]\nname = "Acme.Wheel"\n')
    write("src/copied/__init__.py", "")
    write(".gitignore", "downloaded.txt\nresults\n")
    for file in (*sources, "moved.py"):
        write(file, "AGE = 'old'")
    in_lfs("data/lfs.txt", "old")
    write("data/downloaded.txt", "shared")
    git("init", "bench/sub")
    commit("-C", "bench/sub")
    git("submodule", "add", "./bench/sub", "bench/sub")
    commit()

    Path("moved.py").unlink()
    for file in (*sources, "src/moved/__init__.py"):
        write(file, "AGE = 'new'")
    write("data/lfs.txt", "new")
    git("add", "src")
    stale = "AGE = 'installed'"
    copied = {"copied/__init__.py": "", "copied/core.py": stale, "copied/_version.py": ""}
    install(site, "copied", copied | {"moved/__init__.py": stale}, project.as_uri())
    install(site, "acme_wheel", {"acme/wheel/__init__.py": stale})
    install(site, "acme_other", {"acme/other/__init__.py": ""})
    monkeypatch.setenv("PYTHONPATH", str(project / "linked"), prepend=os.pathsep)
    before = snapshot(".git")

    outcome = command(*CHECK, "--against", "HEAD")
    assert (outcome.code, outcome.last_line) == (0, "1 unchanged."), outcome.output
    assert seen() == {"old " * 6 + "shared", "new " * 6 + "shared"}
    assert snapshot(".git") == before
    old, new = (header(run)["kernels"]["first"] for run in (runs(project)[0] / "against", runs(project)[0]))
    assert {*old["imported"]} == {*sources, "bench/k.py", "src/copied/__init__.py", "moved.py"}
    assert old["borrowed"] == ["installed/copied/_version.py"]
    assert "src/moved/__init__.py" in new["imported"]


def test_a_compiled_library_is_not_comparable_until_another_environment_has_the_commits(
    project, site, seen, commit, tmp_path
):
    load = "import ctypes\nAGE = str(ctypes.CDLL(__path__[0] + '/libage.so').age())"
    write("src/native/__init__.py", load)
    write_kernels(project / "bench/k.py", KERNEL.format(imports="import native", values="[native.AGE]"))
    commit()
    for age, folder in enumerate((tmp_path / "old", site)):
        install(folder, "native", {"native/__init__.py": load}, project.as_uri())
        build = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", folder / "native/libage.so"]
        subprocess.run(build, input=f"int age(void) {{ return {age}; }}", text=True, check=True)

    outcome = command(*CHECK, "--against", "HEAD")
    assert outcome.code == 4 and outcome.last_line.startswith("1 not comparable")
    assert "no build of its own of installed/native/libage.so" in outcome.output
    assert "--against-python" in outcome.output and seen() == {"1"}
    assert command("compare", runs(project)[0] / "against", runs(project)[0]).code == 4

    write(
        python := tmp_path / "python",
        f'#!/bin/sh\nPYTHONPATH={tmp_path}/old:$PYTHONPATH exec {sys.executable} "$@"',
    )
    python.chmod(0o755)
    assert command(*CHECK, "--against", "HEAD", "--against-python", python).last_line == "1 unchanged."
    assert seen() == {"0", "1"}


def test_a_submodules_commit_that_the_clone_lacks_is_named(project, bench, git, commit):
    write_kernels(project / "bench/k.py", KERNEL.format(imports="open('sub/data.txt')", values="[]"))
    commit()
    git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},sub")
    git("commit", "-m", "Add a submodule")
    write("sub/data.txt", "")
    outcome = command(*CHECK, "--against", "HEAD")
    assert outcome.code == 4
    assert "lacks the commit 1111111111 of the submodule sub" in outcome.output


def test_lfs_data_that_cannot_be_had_leaves_the_cause_and_no_pointer_to_read(project, commit, tmp_path):
    for name in ("lost.txt", "same.txt", "skipped.txt"):
        in_lfs(name, name, kept=False)
    commit()
    write("lost.txt", "other data")
    write("same.txt", "same.txt")
    tree = export_commit(asking.resolve_commit("HEAD"), project, tmp_path / "tree")
    assert (tree.folder / "same.txt").read_text() == "same.txt"
    assert not (tree.folder / "lost.txt").exists()
    (gap,) = tree.gaps
    assert gap.startswith("lost.txt is in Git LFS, and not here (")


def test_a_failure_of_git_is_told_in_gits_own_words(project, git, commit, tmp_path):
    write("file.txt", "text")
    commit()
    blob = git("rev-parse", "HEAD:file.txt").strip()
    shutil.rmtree(f".git/objects/{blob[:2]}")
    with pytest.raises(BadInput, match=r"`git [\w-]+` failed: (error|fatal): "):
        export_commit("HEAD", project, tmp_path / "tree")
