"""experiments/rebuild.py, whose check keeps the pages of results/ true to their Records."""

import importlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread, imsave

ROOT = Path(__file__).parent.parent


@pytest.fixture
def rebuild(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "experiments")
    return importlib.import_module("rebuild")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ROOT / "results/bert-layers", tmp_path / "bert-layers")


def stale(rebuild, folder):
    files = rebuild.rebuilt(folder / "README.md", folder)
    return {path.name for path, content in files.items() if not rebuild.is_current(path, content)}


def test_a_changed_score_outdates_the_table_and_the_plot(rebuild, folder):
    for path, content in rebuild.rebuilt(folder / "README.md", folder).items():
        path.write_bytes(content)
    assert not stale(rebuild, folder)
    path = min(folder.glob("records/*.json"))
    record = json.loads(path.read_text())
    next(iter(record["scores"].values()))["value"] -= 0.01
    path.write_text(json.dumps(record))
    assert stale(rebuild, folder) == {"README.md", "score-by-layer.png"}


@pytest.mark.parametrize(("pixels", "is_current"), [(1, True), (3, False)])
def test_a_plot_may_be_one_pixel_off(rebuild, folder, pixels, is_current):
    path = folder / "plots/score-by-layer.png"
    content = path.read_bytes()
    imsave(path, np.roll(imread(path), pixels, axis=1))
    assert rebuild.is_current(path, content) == is_current


def test_the_published_results_stay_under_10_mb():
    folders = [page.parent for page in ROOT.glob("results/*/README.md")]
    sizes = [path.stat().st_size for f in folders for path in f.rglob("*") if path.is_file()]
    assert 0 < sum(sizes) < 10_000_000
