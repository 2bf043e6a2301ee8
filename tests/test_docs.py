"""The manual's examples run, and its tables name every setting and data set."""

import dataclasses
import re
import runpy
import sys
from pathlib import Path

import pytest

import lexjax as lx
from lexjax.corpus.settings import CorpusSettings, CountSettings
from lexjax.datasets.catalogue import DATASETS
from lexjax.evaluation.score import Protocol

ROOT = Path(__file__).parent.parent
EXAMPLES = {
    page.name: examples
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if (examples := re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
}


@pytest.mark.parametrize("page", EXAMPLES)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(EXAMPLES[page]), names)
    assert any(
        isinstance(value, lx.Vectors | lx.Corpus | lx.LabelledMatrix) for value in names.values()
    )


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("corpora.md", [field.name for field in dataclasses.fields(CorpusSettings)]),
        ("training.md", [field.name for field in dataclasses.fields(lx.FastText)]),
        ("counts.md", [field.name for field in dataclasses.fields(CountSettings)]),
        ("counts.md", [*vars(lx.GloVe()), *vars(lx.SVD())]),
        ("documents.md", [*vars(lx.TfIdf()), *vars(lx.LSA())]),
        ("evaluation.md", [field.name for field in dataclasses.fields(Protocol)]),
        ("data.md", list(DATASETS)),
    ],
)
def test_pages_are_complete(page, names):
    text = (ROOT / "docs" / page).read_text("utf-8")
    assert [name for name in names if f"`{name}`" not in text] == []


def test_the_first_command_prints_sensible_scores_and_neighbours(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["first_table.py"])
    runpy.run_path(str(ROOT / "experiments/first_table.py"), run_name="__main__")
    printed = capsys.readouterr().out
    scores = re.findall(r"(\.\d+) \[", re.search("ws353.*", printed)[0])
    assert [float(score) > 0.4 for score in scores] == [True, True]
    assert re.search(r"Nearest to two:\n  SGNS: .*three", printed)
