import json
import os
import subprocess
import sys

import pytest

import lexjax as lx
from lexjax.cli.main import main
from lexjax.cli.query import parse_expression
from lexjax.corpus.loading import corpus_cache


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch, write, topic_lines, royals):
    monkeypatch.chdir(tmp_path)
    write("text.txt", "\n".join(" ".join(line).upper() for line in topic_lines()))
    write("pairs.csv", "a0,a1,9\nb0,b1,8\na0,b0,1\na1,b1,2\n")
    royals.save("royals")


def run(*arguments, **options):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, check=True, timeout=120, **options)


def test_train_then_eval_and_query(capsys):
    command = "train cbow --corpus text.txt --out out --dim=16 --lowercase=False --max_vocab=None"
    main(command.split())
    printed = capsys.readouterr()
    assert not printed.out
    assert all(part in printed.err for part in ["words/s", "loss", "100%", "Saved 20 words"])
    assert lx.load("out").info["settings"]["dim"] == 16

    main(["eval", "out", "--tasks", "pairs.csv", "--json"])
    (score,) = json.loads(capsys.readouterr().out)["out"]
    assert (score["answered"], score["value"] > 0.5) == (4, True)
    main(["query", "out", "A0", "--topn", "9"])
    assert [line[0] for line in capsys.readouterr().out.splitlines()] == ["A"] * 9


def test_other_processes_locales_and_hash_seeds_give_the_same_file(write):
    text = "b a d c café naïve\n".encode() * 50
    write("text.txt", text)
    command = "-m lexjax train sgns --dim 4 --quiet --out-format word2vec-text --corpus"
    train = command.split()
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    run(*train, "text.txt", "--out", "1", env=os.environ | ascii_locale | {"PYTHONHASHSEED": "1"})
    run(*train, "-", "--out", "2", env=os.environ | {"PYTHONHASHSEED": "2"}, input=text)
    first, second = lx.load("1"), lx.load("2")
    assert first.words == second.words == ("a", "b", "c", "café", "d", "naïve")
    assert first.matrix.tobytes() == second.matrix.tobytes()
    assert (
        b"caf\\xe9" in run("-m", "lexjax", "query", "1", "a", env=os.environ | ascii_locale).stdout
    )


@pytest.mark.parametrize("command", ["--help", "train sgns --help", "data", "query royals king"])
def test_help_and_queries_do_not_import_jax(command):
    imports = run("-X", "importtime", "-m", "lexjax", *command.split(), text=True).stderr
    modules = {line.split()[-1] for line in imports.splitlines()}
    assert "tyro" in modules
    assert "jax" not in modules


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train sgns --corpus missing.txt --out out", "matches no file"),
        ("train sgns --corpus text.txt missing.txt --out out", "missing.txt"),
        ("train sgns --corpus text.txt --out out --min-count 9999", "Lower min_count"),
        ("train sgns --corpus text.txt --out pairs.csv/out", "not a writable folder"),
        ("train sgns --corpus text.txt --out text.txt --out-format word2vec-text", "the corpus"),
        ("train sgns --corpus text.txt --out out --learning-rate 1e6 --quiet", "diverged by step"),
        ("train sgns --corpus . --out out", "part of the corpus"),
        ("train sgns --corpus text.txt --out out.bin", "set --out-format"),
        ("query royals king-man", "'king-man' is not among"),
        ("eval royals --tasks gogle", "Did you mean 'google'"),
        ("eval missing --tasks pairs.csv", "missing does not exist"),
        ("eval", "nothing to score"),
        ("query royals pear", "'pear' is not among"),
        ("data fetch text9", "Did you mean 'text8'"),
    ],
)
def test_a_mistake_gives_one_line_and_no_output(capsys, tmp_path, command, message):
    with pytest.raises(SystemExit) as stop:
        main(command.split())
    printed = capsys.readouterr()
    assert (stop.value.code, printed.out, printed.err.count("\n")) == (1, "", 1)
    assert message in printed.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--negatives 0", "negatives=0 is out of range"),
        ("--encoding klingon", "encoding='klingon' is unknown"),
        ("--seed -1", "seed=-1 is out of range"),
        ("--dimm 3", "--dim INT"),
    ],
)
def test_a_bad_flag_is_refused_before_the_corpus_is_read(capsys, flag, message):
    with pytest.raises(SystemExit, match="2"):
        main(f"train sgns --corpus missing.txt --out out {flag}".split())
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("expression", "terms"),
    [
        ("king - man + woman", (["king", "woman"], ["man"])),
        ("king-man+woman", (["king", "woman"], ["man"])),
        ("e-mail -c +c++ − x y", (["e-mail", "c++", "y"], ["c", "x"])),
    ],
)
def test_expressions(expression, terms):
    assert parse_expression(expression, {"-"}) == terms


def test_data_lists_fetches_and_cleans(capsys):
    main(["data"])
    here = dict(line.split()[:2] for line in capsys.readouterr().out.splitlines())
    assert (here["simlex"], here["text8"]) == ("yes", "no")
    main(["data", "fetch", "simlex"])
    assert capsys.readouterr().out.endswith("simlex999.txt\n")
    lx.load_corpus("text.txt")
    assert list(corpus_cache().iterdir())
    main(["data", "clean"])
    assert not corpus_cache().exists()
