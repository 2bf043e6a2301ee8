import itertools
import os
import re
import shutil
import subprocess
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from sklearn.datasets import load_digits
from sklearn.manifold import TSNE, trustworthiness

import lexjax as lx
from lexjax.report.map_settings import MapSettings
from lexjax.report.projection import lay_out_map
from lexjax.report.tsne import repulsion

ODD = ["</script><script>document.title='run'</script>", "$x^$", "a:b", "<!--"]
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")


@pytest.fixture(scope="module")
def vectors():
    words = ODD + [f"word{n}" for n in range(60)]
    random = np.random.default_rng(0)
    return lx.Vectors(words, random.normal(size=(64, 5)) + 3 * np.eye(5)[np.arange(64) % 3])


@pytest.mark.parametrize("projection", ["pca", "tsne"])
def test_every_label_is_inside_and_clear_of_the_others(vectors, projection):
    figure = lx.plot_words(vectors, projection=projection, clusters=3)
    renderer = FigureCanvasAgg(figure).get_renderer()
    boxes = [text.get_window_extent(renderer).padded(-1.5) for text in figure.axes[0].texts]
    assert len(boxes) == 64 + 1
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert len(np.unique(figure.axes[0].collections[0].get_facecolors(), axis=0)) == 3


def test_equal_offsets_are_equal_arrows():
    square = lx.Vectors("abcd", [[1, 2, 9], [-1, 2, 9], [1, -2, 9], [-1, -2, 9]])
    texts = lx.plot_words(square, pairs=[("a", "b"), "c:d"]).axes[0].texts
    first, second = (np.subtract(arrow.xy, arrow.xyann) for arrow in texts[:2])
    assert first == pytest.approx(second, abs=0.01)
    assert np.hypot(*first) > 100


def test_figures_are_saved_with_words_as_text(vectors, tmp_path):
    for name, start in {"m.png": b"\x89PNG", "m.pdf": b"%PDF", "m.svg": b"<?xml"}.items():
        lx.save_map(vectors, tmp_path / name, words=ODD[1:], pairs=["a:b:word1"], neighbours=1)
        assert (tmp_path / name).read_bytes().startswith(start)
    assert {*ODD[1:], "word1"} < set(ET.parse(tmp_path / "m.svg").getroot().itertext())


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_the_page_finds_a_word_and_its_neighbours_in_a_browser(vectors, tmp_path):
    lx.save_map(vectors, page := tmp_path / "map.html", projection="pca")
    typing = """<script>const box = element("search"); box.value = "</SCR".slice(1);
        box.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter"})); draw();
        element("caption").textContent = `labels ${labels.length}`;</script>"""
    page.write_text(page.read_text().replace("</body>", typing))
    flags = "--headless --disable-gpu --no-first-run --disable-background-networking --dump-dom"
    flags += " --disable-component-update --disable-sync" + " --no-sandbox" * (os.geteuid() == 0)
    command = [BROWSER, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", page.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert "<title>Map of words</title>" in shown
    assert '<h1 id="heading">&lt;/script&gt;' in shown
    listed = re.findall(r"<button>([^<]*)<small>(.*?)</small>", shown)
    assert [(w.replace("&lt;", "<"), float(c)) for w, c in listed] == [
        (word, pytest.approx(cosine, abs=1e-3))
        for word, cosine in vectors.most_similar(ODD[0], topn=12)
    ]
    assert int(re.search(r">labels (\d+)", shown)[1]) > 3


@pytest.mark.parametrize(("count", "spread"), [(10, 3), (400, 0.01), (400, 10), (100, 500)])
def test_the_grid_gives_the_exact_repulsion_closely(count, spread):
    points = np.random.default_rng(0).normal(0, spread, 2 * count).view(complex)
    gaps = points[:, None] - points
    closeness = 1 / (1 + np.abs(gaps) ** 2)
    exact = (closeness**2 * gaps).sum(axis=1) / (closeness.sum() - count)
    error = np.linalg.norm(repulsion(points) - exact) / np.linalg.norm(exact)
    assert error < (0.4 if spread < 1 else 0.2)


def test_tsne_keeps_neighbours_as_well_as_scikit_learns():
    digits = load_digits().data[:500]
    vectors = lx.Vectors(map(str, range(500)), digits)
    ours = lay_out_map(vectors, MapSettings(clusters=0), 500).points
    theirs = TSNE(perplexity=20, max_iter=500).fit_transform(vectors.unit)
    kept, peer = (trustworthiness(vectors.unit, points) for points in (ours, theirs))
    assert kept > max(0.98, peer - 0.003)
