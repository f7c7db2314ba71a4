"""Every example in the README and the docs is run.

```python blocks with >>> are doctests, sharing one namespace per page. In ```console blocks each `$` line is run
and its output compared, with `...` for anything. It must exit 0, unless it is shown failing. A block with
title="name" is first written to that file.
"""

import doctest
import re
import shutil
from pathlib import Path

import pytest
from support import run_line

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def exit_code(shown):
    """The documented code: 2 for bad input, and 1 for a design that misses its targets."""
    if re.search(r"^Error:", shown, re.MULTILINE):
        return 2
    return 1 if "The targets were not met." in shown else 0


def check_console(text):
    for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
        done = run_line(command)
        printed = done.stdout
        assert done.returncode == exit_code(expected), f"$ {command}\n{printed}"
        assert "Traceback" not in printed, printed
        assert doctest.OutputChecker().check_output(expected, printed, FLAGS), f"$ {command}\n{printed}"


def check_python(text, names, page):
    example = doctest.DocTestParser().get_doctest(text, names, page.name, str(page), 0)
    assert not doctest.DocTestRunner(optionflags=FLAGS).run(example, clear_globs=False).failed
    names.update(example.globs)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda p: p.name
)
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "docs"}
    for language, title, text in BLOCK.findall(page.read_text()):
        if title:
            Path(title).write_text(text)
        elif language == "console":
            check_console(text)
        elif language == "python" and ">>>" in text:
            check_python(text, names, page)
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)


@pytest.mark.parametrize(
    "text",
    ["$ dumbluck stats nothing\n...\n", "$ dumbluck stats nothing | cat\n...\n", "$ echo Error:\nError:\n"],
)
def test_an_example_with_the_wrong_exit_code_fails(text):
    with pytest.raises(AssertionError, match="returncode"):
        check_console(text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", BLOCK.sub("", page.read_text()))
    assert [link for link in links if not (page.parent / link).exists()] == []
