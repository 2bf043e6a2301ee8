import functools
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import lexjax as lx
from lexjax.cli import train as train_command
from lexjax.cli.main import main
from lexjax.files import trained_folder
from lexjax.methods import svd
from lexjax.methods.presets import PRESETS
from lexjax.runs import attempt
from lexjax.runs.experiment import read_experiment
from lexjax.training import loop

run = functools.partial(lx.run_experiment, workers=0, quiet=True)
SGNS = {"method": "sgns", "dim": 8, "epochs": 40}


def work(file):
    return [order.work() for order in read_experiment(file, None, None).orders]


def test_lists_vary_and_shared_settings_go_to_the_methods_that_have_them(experiment):
    methods = ["SGNS", {"method": "svd", "window": [1, 2]}, "ppmi"]
    file = experiment(methods=methods, dim=[4, 8], negatives=3, seeds=2)
    runs = [order.run for order in read_experiment(file, None, None).orders]
    assert [sum(run.method == m for run in runs) for m in ["sgns", "svd", "ppmi"]] == [4, 8, 1]
    assert [(r.given, r.seed) for r in runs[:2]] == [
        ({"dim": 4, "negatives": 3}, s) for s in (0, 1)
    ]
    assert runs[0].settings["window"] == 5


def test_a_row_may_take_only_some_of_the_tasks(experiment):
    rows = [{"method": "ppmi", "tasks": "Other.csv"}, "tfidf"]
    results = run(experiment(methods=rows, tasks=["pairs.csv", "other.csv"], seeds=2))
    assert [list(r.scores) for r in results.records] == [["other.csv"], ["pairs.csv", "other.csv"]]
    assert lx.results_table(results).count("n/a") == 1
    twice = experiment(
        methods=[rows[0], rows[0] | {"tasks": "pairs.csv"}], tasks=["pairs.csv", "other.csv"]
    )
    assert [len(order.columns) for order in read_experiment(twice, None, None).orders] == [2]
    with pytest.raises(lx.InputError, match="csv', which the file's tasks do not name"):
        run(experiment(methods=rows))


def test_stored_vectors_show_the_time_that_they_took(experiment, royals):
    royals.save("bare")
    royals.info["seconds"] = {"training": 12.5}
    royals.save("timed")
    results = run(experiment(methods=[{"vectors": "timed"}, {"vectors": "bare"}]))
    np.testing.assert_equal([record.time for record in results.records], [12.5, np.nan])


def test_a_record_holds_what_train_and_evaluate_give(experiment):
    results = run(experiment(methods=[SGNS], seeds=[3]))
    (record,) = results.records
    vectors = lx.train(lx.SGNS(dim=8, epochs=40), "text.txt", seed=3, devices=1, progress=False)
    (score,) = lx.evaluate(vectors, "pairs.csv")
    assert record.value("pairs.csv") == pytest.approx(score.value)
    np.testing.assert_allclose(record.outcomes("pairs.csv"), score.outcomes, atol=1e-4)
    assert record.run.settings | record.chosen == vectors.info["settings"]
    assert lx.load(record.store).words == vectors.words
    frame = lx.load_results("results/e").to_pandas()
    assert frame.loc[record.run.id, ["dim", "seed", "pairs.csv"]].tolist() == [
        8,
        3,
        record.value("pairs.csv"),
    ]


def test_finished_runs_are_skipped_and_a_new_task_only_scores(experiment, trainings, write):
    rows = {"methods": [SGNS, "ppmi"], "curve": 2}
    first = run(experiment(**rows))
    assert (work("e.yaml"), len(trainings)) == (["done"] * 2, 2)
    file = experiment(**rows, tasks=["pairs.csv", "other.csv"])
    assert work(file) == ["score"] * 2
    second = run(file)
    assert second.records[0].scores["pairs.csv"] == first.records[0].scores["pairs.csv"]
    assert second.records[0].influences(["pairs.csv", "other.csv"]).keys() == {
        "pairs.csv",
        "other.csv",
    }

    write("other.csv", Path("other.csv").read_text().replace("9\n", "0\n"))
    assert run(file).records[0].value("other.csv") == -second.records[0].value("other.csv")
    assert len(trainings) == 2
    shutil.rmtree(trained_folder())
    assert work(file) == ["done"] * 2
    assert work(experiment(**rows, restrict_vocab=15)) == ["train"] * 2


def test_other_data_or_code_is_never_stale_and_comments_do_not_count(experiment, own_method, write):
    file = experiment(methods=[own_method])
    helper = Path(own_method.partition(".")[0], "helper.py")
    old = run(file).records[0]
    helper.write_text('"""Now with a docstring."""\nBEST = (3)  # And a comment.\n')
    assert work(file) == ["done"]
    helper.write_text("BEST = 40\n")
    assert work(file) == ["train"]
    assert run(file).records[0].vectors_hash != old.vectors_hash  # Though it was imported before.
    helper.write_text("BEST = 3\n")
    write("text.txt", Path("text.txt").read_text() + " a0")
    assert work(file) == ["train"]
    (new,) = run(file).records
    assert (new.run.id != old.run.id, old.path.exists()) == (True, True)


def test_rows_answer_the_same_items_and_a_new_row_moves_no_other(experiment):
    alone = run(experiment(methods=[{"method": "svd", "dim": 2}])).records[0]
    whole = lx.load(alone.store)
    kept = [word for word in whole.words if word not in ("a0", "a1")]
    lx.Vectors([*kept, "rival"], np.vstack([whole[kept], [[1, 1]]])).save("lacking")
    rows = [{"method": "svd", "dim": 2}, {"vectors": "lacking", "name": "Theirs"}]
    results = run(experiment(methods=rows, seeds=[0]))
    ours, theirs = results.records
    assert ours == alone
    score = theirs.scores["pairs.csv"]
    assert (score["counted"], score["answered"]) == (16, 12)
    assert score["value"] == pytest.approx(lx.evaluate(lx.load("lacking"), "pairs.csv")[0].overall)
    assert "(12 answered)" in lx.results_table(results).partition("Theirs")[2]

    on_theirs = run(experiment(methods=rows, vocabulary={"vectors": "lacking"})).records
    assert [record.scores["pairs.csv"]["counted"] for record in on_theirs] == [12, 12]


def test_a_word_outside_the_list_is_no_rival_answer(experiment, write):
    matrix = {
        "a0": [1, 0, 0],
        "a1": [1, 1, 0],
        "b0": [0, 0, 1],
        "b1": [0, 1, 2],
        "rival": [0, 1, 1.3],
    }
    lx.Vectors(matrix, list(matrix.values())).save("theirs")
    write("q.txt", "a0 a1 b0 b1\n")
    rows = {"methods": [{"vectors": "theirs"}], "tasks": ["q.txt"]}
    assert run(experiment(**rows)).records[0].value("q.txt") == 1
    assert run(experiment(**rows, vocabulary="all")).records[0].value("q.txt") == 0


def test_an_svd_grid_costs_one_factorisation(experiment, monkeypatch):
    ranks, factorise = [], svd.truncated_svd
    monkeypatch.setattr(
        svd, "truncated_svd", lambda m, r, **k: ranks.append(r) or factorise(m, r, **k)
    )
    grid = {"method": "svd", "dim": [2, 4, 99], "exponent": [0, 1], "output": ["word", "sum"]}
    records = run(experiment(methods=[grid])).records
    assert ranks == [20]
    assert [record.status for record in records] == ["finished"] * 8 + ["failed"] * 4
    for record in records[3:5]:
        alone = lx.train(lx.SVD(**record.run.given), "text.txt", progress=False)
        np.testing.assert_allclose(abs(lx.load(record.store).matrix), abs(alone.matrix), atol=2e-3)


def test_runs_of_one_shape_train_together_and_one_may_diverge(experiment):
    rows = [SGNS | {"learning_rate": [0.02, 1e30, 0.05]}]
    together = run(experiment(methods=rows, curve=2), "together", together=3).records
    assert [r.status for r in together] == ["finished", "diverged", "finished"]
    assert together[0].hardware["together"] == 3
    for record in together[::2]:
        alone = lx.train(lx.SGNS(**record.run.settings), "text.txt", devices=1, progress=False)
        np.testing.assert_allclose(lx.load(record.store).matrix, alone.matrix, atol=2e-3)
    assert work("e.yaml") != ["done"] * 3  # The Records are in the other folder.


def test_runs_that_do_not_fit_together_train_one_by_one(experiment, monkeypatch):
    def no_room(trees):
        raise MemoryError

    monkeypatch.setattr(loop, "_stack", no_room)
    records = run(experiment(methods=[SGNS], seeds=2), together=2).records
    assert [(r.status, r.hardware["together"]) for r in records] == [("finished", 1)] * 2


def test_a_failure_to_score_a_new_task_keeps_the_old_scores(experiment, monkeypatch):
    (old,) = run(experiment(methods=["ppmi"])).records
    monkeypatch.setattr(attempt, "score", lambda *_: 1 / 0)
    (new,) = run(experiment(methods=["ppmi"], tasks=["pairs.csv", "other.csv"])).records
    assert (new.value("pairs.csv"), new.error[:12]) == (old.value("pairs.csv"), "ZeroDivision")
    Path("text.txt").rename("renamed.txt")
    (again,) = run(experiment(methods=["ppmi"], corpus="renamed.txt")).records
    assert (again.error, again.run.corpus, again.scores) == (None, "renamed.txt", old.scores)


def test_curves_end_at_the_final_score(experiment):
    (record,) = run(experiment(methods=[SGNS | {"epochs": 60}], curve=3)).records
    curve = record.scores["pairs.csv"]["curve"]
    assert [progress for progress, _ in curve] == pytest.approx([1 / 3, 2 / 3, 1], abs=0.12)
    assert curve[-1][1] == record.value("pairs.csv")
    assert record.losses[0][1] > record.losses[-1][1]


def test_a_killed_worker_loses_one_run_which_is_tried_again(experiment, own_method, capsys):
    file = experiment(methods=[{"method": own_method, "fault": ["kill", ""]}])
    with pytest.raises(SystemExit, match="1"):
        main(["run", str(file), "--workers", "1"])
    assert "Its process was killed" in capsys.readouterr().out
    assert work(file) == ["train", "done"]


def test_a_dry_run_and_a_finished_run_need_no_jax(experiment, capsys):
    file = experiment(methods=["ppmi", {"method": "svd", "dim": 2}])
    main(["run", str(file), "--dry-run"])
    assert "2 of 2 runs need work" in capsys.readouterr().out
    assert not Path("results").exists()
    run(file)
    code = "import sys; from lexjax.cli.main import main; main(['run', 'e.yaml'])"
    code += "; assert 'jax' not in sys.modules"
    assert b"ppmi" in subprocess.check_output([sys.executable, "-c", code])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("methods: [sgns]\ndims: 3", "Did you mean 'dim'"),
        ("methods: [{method: sgns, windw: 3}]", "Did you mean 'window'"),
        ("methods: [sgns]\nsedes: 3", "Did you mean 'seeds'"),
        ("methods: [sgns]\nx_max: 3", "'x_max' is not a setting here"),
        ("methods: [sngs]", "Did you mean 'sgns'"),
        ("methods: [absent.module:Thing]", "cannot be imported"),
        ("methods: [json:JSONDecoder]", "is not a method"),
        ("methods: [{dim: 3}]", "neither `method` nor `vectors`"),
        ("methods: [{vectors: v.txt, dim: 3}]", "'dim' is not a setting here"),
        ("methods: [sgns]\ndim: [8, 0]", "dim=0 is out of range"),
        ("methods: [sgns]\ndim: []", "dim has no values"),
        ("methods: [sgns]\nlearning_rate: 0,05", "Give a finite number"),
        ("methods: [sgns]\nsubsample: [0,001]", "line 3: 001 is ambiguous"),
        ("methods: [sgns]\ndim: 3\nDim: 4", "line 4: 'dim' is given twice"),
        ("methods: [sgns]\ntasks: [simlx]", "Did you mean 'simlex'"),
        ("methods: [sgns]\ntasks: [pairs.csv, pairs.csv]", "Two columns would be called"),
        ("methods: [sgns]\nseeds: 99999999999", "over 10,000 runs"),
        ("methods:\n\t- sgns", "line 3"),
        ("methods: &a [*a]", "nests them over 20 deep"),
        ("methods: " + "[" * 5000, "cannot be read as YAML"),
        (
            "methods: !!python/object/apply:os.getcwd []",
            "line 2: could not determine a constructor",
        ),
        ("# " + "x" * 300_000, "over 262,144 characters"),
        ("methods: [sgns]\nneighbours: [no]", "Put it in quotes"),
        ("methods: [svd]\ncontexts: [a0, a1]", r"write \[\[a, b"),
        ("methods: [sgns]\ndim: 1:30", "not a number"),
        ("methods: [sgns]\ndim: '8'", "without quotes"),
        ("seeds: 2", "names no methods"),
        ("method: grid\nparameters: {}", "lexjax sweep"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_refused_before_any_work(write, text, message):
    with pytest.raises(lx.LexjaxError, match=message) as raised:
        run(write("e.yaml", "corpus: text.txt\n" + text))
    assert "e.yaml" in str(raised.value)
    assert not Path("results").exists()


def test_a_file_as_people_type_it_gives_the_same_runs(write):
    clean = "corpus: text.txt\ntasks: [pairs.csv]\nseeds: [0, 1]\n"
    clean += "methods: [{method: sgns, learning_rate: 0.0001}]"
    typed = (
        "\ufeff# A title\r\n\r\nCorpora: [text.txt]\r\nTask: pairs.csv\r\nMax-Vocab: None\r\n"
        "Method:\r\n  - Method: SGNS\r\n    Learning rate: 1e-4\r\nSeeds:\xa02\r\n"
    )
    first, second = (read_experiment(write("e.yaml", text), None, None) for text in (clean, typed))
    assert first.index == second.index


@pytest.mark.cpu_only
def test_reproduce_confirms_a_record_and_names_what_differs(experiment, write, capsys):
    results = lx.run_experiment(experiment(methods=[{"method": "svd", "dim": [2, 3]}]), workers=1)
    path = results.records[0].path
    main(["reproduce", str(path)])
    assert "Reproduced" in capsys.readouterr().out

    stored = json.loads(path.read_text())
    stored["versions"]["jax"] = "0.0.1"
    path.write_text(json.dumps(stored))
    write("pairs.csv", Path("pairs.csv").read_text() + "\n")
    assert main(["reproduce", str(path)]) == 0
    assert "These differ: data, versions." in capsys.readouterr().out

    write("pairs.csv", Path("pairs.csv").read_text().replace("9\n", "0\n", 2))
    differing = {(c.group, c.name) for c in lx.reproduce(path) if c.differs}
    assert differing == {("scores", "pairs.csv"), ("data", "task pairs.csv"), ("versions", "jax")}
    with pytest.raises(SystemExit, match="1"):
        main(["reproduce", str(path)])


def test_a_damaged_or_newer_record_is_named(experiment):
    (record,) = run(experiment(methods=["ppmi"])).records
    text = record.path.read_text()
    for content, message in {
        text[:50]: "damaged",
        text.replace('n": 1', 'n": 2', 1): "newer",
    }.items():
        record.path.write_text(content)
        with pytest.raises(lx.InputError, match=f"{record.path.name}.*{message}"):
            run("e.yaml")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("max_vocab: 30.000", "ambiguous"),
        ("shift: [1,5, 2,5]", "may be decimal"),
        ("shift: 1,5", "no comma"),
        ("window: 2, 3", "in brackets"),
        ("window:\t2", "not tabs"),
        ("tasks: {task: pairs.csv, name: window}", "another name"),
        ("tasks: {task: pairs.csv, restrict_vocab: 1,5}", "decimal comma"),
    ],
)
def test_typing_that_could_be_misread_is_named(write, line, message):
    with pytest.raises(lx.InputError, match=message):
        lx.run_experiment(write("e.yaml", f"corpus: text.txt\nmethods: ppmi\n{line}"), workers=0)


def test_any_case_is_taken_and_a_word_with_no_direction_fails_no_run(experiment, write):
    write("more.txt", "alone\n" * 5)
    row = {"method": "PPMI", "weights": "Harmonic", "corpus": [["text.txt", "more.txt"]]}
    file = experiment(methods=[row], neighbours=["alone"], vocabulary="All")
    (record,) = lx.run_experiment(file, workers=0).records
    assert (record.error, record.neighbours) == (None, {"alone": []})
    assert record.settings["weights"] == "harmonic"


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_is_one_method_through_every_interface(experiment, monkeypatch, name):
    expected = vars(lx.preset(name, dim=8, epochs=2))
    file = experiment(methods=[{"method": name, "epochs": 2}], dim=8)
    read = read_experiment(file, None, None)
    assert (read.orders[0].run.settings, [*read.index.names.values()]) == (expected, [name])
    trained = []
    monkeypatch.setattr(train_command, "_train", lambda *given: trained.append(vars(given[2])))
    main(["train", name, "--corpus", "text.txt", "--out", "out", "--dim", "8", "--epochs", "2"])
    assert trained == [expected]
