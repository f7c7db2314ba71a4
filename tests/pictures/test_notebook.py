from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from support import ENVIRONMENT

LESSON = Path(__file__).parents[2] / "examples" / "markov-chains.ipynb"


@pytest.mark.slow
def test_the_lesson_runs(tmp_path):
    notebook = nbformat.read(LESSON, as_version=4)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute(env=ENVIRONMENT)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert {"text/html", "image/svg+xml"} <= {kind for output in outputs for kind in output.get("data", ())}
    printed = "".join(output.get("text", "") for output in outputs)
    assert "by hand: 39.598366, dumbluck: 39.598366" in printed
    assert not [output for output in outputs if output.get("name") == "stderr"]
