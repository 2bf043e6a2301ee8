import csv
import html.parser
import io
import shutil
import subprocess

import numpy as np
import pytest
from markdown_it import MarkdownIt
from scipy import stats

import lexjax as lx
from lexjax.cli.main import main
from lexjax.report.importance import importances
from lexjax.report.summary import summarise
from lexjax.runs.record import coarse
from lexjax.runs.results import Index
from lexjax.runs.run import Run

AWKWARD = ["<script>alert(1)</script>", "=SUM(A1)", "a_b% & $x^$ {\\#}~", "a|b *c* `d`", "[x](y)"]


@pytest.fixture
def folder(tmp_path):
    """Writes Records for rows, each a name, its settings and a value for each seed."""

    def folder(rows, task="simlex"):
        random, names = np.random.default_rng(0), {}
        shared = random.normal(size=100) * 0.002
        for name, settings, values in rows:
            for seed, value in enumerate(values):
                run = Run(
                    method="sgns",
                    settings=settings,
                    given=settings,
                    corpus="c",
                    seed=seed,
                    code=name,
                )
                names[run.id] = name
                score = {
                    "value": value,
                    "metric": "spearman",
                    "key": "k",
                    "data": "d",
                    "curve": [[0.5, 0.1], [1, value]],
                }
                record = lx.Record(
                    path=lx.Record.place(tmp_path, run.id),
                    run=run,
                    status="finished" if value else "diverged",
                    seconds={"training": 1.0 + seed},
                    vocabulary={"hash": "h"},
                    losses=[[0.5, 2], [1, 1]],
                    scores={task: score | {"counted": 100, "answered": 100, "asked": 120}},
                )
                record.write(
                    {"k.influences": shared + random.normal(size=100) * 1e-4, "k.outcomes": shared}
                )
        Index(title=task, tasks=[task], names=names).write(tmp_path)
        return tmp_path

    return folder


class Cells(html.parser.HTMLParser):
    """The tags of a page, and the text in each first cell of its tables."""

    def __init__(self, page):
        super().__init__()
        self.tags, self.firsts, self.column = set(), [], None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "td" and self.column is None:
            self.firsts.append("")
        self.column = {"tr": None, "td": 0 if self.column is None else 1}.get(tag, self.column)

    def handle_data(self, text):
        if self.column == 0:
            self.firsts[-1] += text.strip("\n")


def test_figures_and_bold(folder):
    rows = [
        ("best", {"dim": 1}, [0.60, 0.62, 0.61]),
        ("close", {"dim": 2}, [0.59, 0.62, 0.60]),
        ("worse", {"dim": 3}, [0.40, 0.41, 0.42]),
        ("lucky", {"dim": 4}, [0.9, None, None]),
    ]
    results = lx.load_results(folder(rows))
    best, close, worse, lucky = csv.DictReader(io.StringIO(lx.results_table(results, "csv")))
    assert [row["simlex is_best"] for row in (best, close, worse, lucky)] == ["True"] * 2 + [
        "False"
    ] * 2
    assert [float(best[k]) for k in ("simlex", "simlex spread", "seconds")] == pytest.approx(
        [0.61, 0.01, 2]
    )
    assert (float(best["simlex high"]) - 0.61) / 1.96 == pytest.approx(0.02, abs=0.004)
    text = lx.results_table(results, intervals=False)
    assert all(part in text for part in [".610* ±.010  ", "simlex (100 of 120)", "1 (2 diverged)"])
    assert "**.610**" in lx.results_table(results, "markdown")
    assert r"\textbf{.610}" in lx.results_table(results, "latex")
    assert "worse  " not in lx.results_table(results, top=2)


@pytest.fixture
def awkward(folder):
    return lx.load_results(
        folder([(name, {"dim": 1}, [0.5]) for name in AWKWARD], task="$a^^b$ <i>")
    )


def test_names_stay_text(awkward):
    page = Cells(lx.results_table(awkward, "html"))
    assert (page.firsts, "i" in page.tags) == (AWKWARD, False)
    rendered = Cells(MarkdownIt().enable("table").render(lx.results_table(awkward, "markdown")))
    assert (rendered.firsts, rendered.tags & {"script", "a", "em", "code", "i"}) == (AWKWARD, set())
    names = [row["method"] for row in csv.DictReader(io.StringIO(lx.results_table(awkward, "csv")))]
    assert names == [AWKWARD[0], "'=SUM(A1)", *AWKWARD[2:]]
    latex = lx.results_table(awkward, "latex")
    assert r"a\_b\% \& \$x\textasciicircum{}\$ \{\textbackslash{}\#\}\textasciitilde{}" in latex
    assert "\n{}[x](y) &" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_latex_compiles(awkward, write):
    body = lx.results_table(awkward, "latex")
    file = write(
        "t.tex",
        f"\\documentclass{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{body}\n\\end{{document}}",
    )
    subprocess.run(
        ["pdflatex", "-halt-on-error", file.name],
        cwd=file.parent,
        check=True,
        stdin=subprocess.DEVNULL,
    )
    assert file.with_suffix(".pdf").stat().st_size


def test_plots_and_which_settings_mattered(folder, capsys):
    rows = [
        ("sgns", {"dim": dim, "output": output}, [dim / 1000 + 0.01 * (output == "sum")])
        for dim in (50, 100, 400)
        for output in ("word", "sum")
    ]
    results = lx.load_results(folder(rows))
    shares = importances(summarise(results)[0], ["simlex"])["sgns"]["simlex"]
    assert shares == pytest.approx({"dim": 1, "output": 0}, abs=0.02)
    main(["report", str(results.folder), "--plots", "png", "--out", str(results.folder / "t.md")])
    assert (results.folder / "t.md").read_text().startswith("### simlex")
    names = {"scores", "score-by-dim", "score-by-output", "score-by-time", "curves", "importance"}
    assert {path.stem for path in (results.folder / "plots").iterdir()} == names
    assert lx.results_table(results, "html").count("<img") == len(names)


def test_a_folder_without_records_is_named(tmp_path):
    with pytest.raises(lx.NotFoundError, match="holds no Records"):
        lx.load_results(tmp_path)


def test_a_difference_is_welchs_when_the_seeds_decide(folder):
    seeds = {1: [0.5, 0.6, 0.4], 2: [0.2, 0.25, 0.3]}
    results = lx.load_results(folder([("a", {"dim": dim}, own) for dim, own in seeds.items()]))
    welch = stats.ttest_ind(*seeds.values(), equal_var=False)
    expected = 0.25, *welch.confidence_interval(), welch.pvalue
    found = lx.difference(results, {"dim": 1}, {"name": "a", "dim": 2}, "simlex")
    assert found == pytest.approx(expected, abs=1e-4)
    with pytest.raises(lx.InputError, match="fits 2 rows"):
        lx.difference(results, {"name": "a"}, {"dim": 2}, "simlex")
    with pytest.raises(lx.InputError, match="a score on 'google'"):
        lx.difference(results, {"dim": 1}, {"dim": 2}, "google")
    results.records[0].vocabulary["hash"] = "another"
    with pytest.raises(lx.InputError, match="same items"):
        lx.difference(results, {"dim": 1}, {"dim": 2}, "simlex")


def test_a_name_of_its_own_stands_for_a_rows_settings(folder):
    named = [("small", {"dim": 5, "window": 1}, [0.1]), ("large", {"dim": 9, "window": 2}, [0.2])]
    assert "dim" not in lx.results_table(lx.load_results(folder(named)))
    results = lx.load_results(folder([*named, ("large", {"dim": 7, "window": 2}, [0.3])]))
    (block,) = summarise(results)
    assert [row.label for row in block.rows[:2]] == ["small", "large dim=9 window=2"]
    assert "dim" in lx.results_table(results)


@pytest.mark.parametrize("scale", [1e-2, 1e-9])
def test_stored_influences_keep_their_variance(scale):
    exact = np.random.default_rng(0).normal(0, scale, 1000)
    stored = coarse(exact)
    assert stored.astype(float).var() == pytest.approx(exact.var(), rel=1e-3, abs=0)
    assert not (stored.view(np.uint32) & 0xFFFF).any()
