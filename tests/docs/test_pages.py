"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import sys

import pytest

from cli_support import REPOSITORY, pybench, rows, runs

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def follow(page, folder):
    """Save each block that starts with a file's name, and run each command. Returns what they printed."""
    printed = []
    for language, block in re.findall(r"```(\w+)\n(.*?)```", (REPOSITORY / page).read_text(), re.DOTALL):
        if name := re.match(r"# (\w+\.(?:py|toml))\n", block):
            (folder / name[1]).write_text(block)
        elif language == "sh":
            lines = block.replace("-- python", f"-- {shlex.quote(sys.executable)}").splitlines()
            printed += [pybench(folder, *shlex.split(line)[1:]) for line in lines]
    return printed


@pytest.mark.parametrize("page", ["kernels", "variants", "existing-package", "export"])
def test_a_pages_commands_measure_every_case(page, tmp_path):
    follow(f"docs/{page}.md", tmp_path)
    assert {row["status"] for run in runs(tmp_path) for row in rows(run)} == {"ok"}


def test_the_tutorial_finds_the_buffer_and_its_variant_gets_rid_of_it(tmp_path):
    _, digest, profile, both, _ = follow("docs/explaining.md", tmp_path)
    assert re.search(r"191 MB +50.0× +gather.py", digest) and "gather.py" in profile
    assert re.search(r"temporary memory +191 MB +[\d.]+ k?B", both)
    assert [row["status"] for row in rows(runs(tmp_path)[-1])] == ["ok"] * 3


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []
