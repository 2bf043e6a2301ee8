"""With the real client, offline, by reading back what it wrote."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from wandb.proto import wandb_internal_pb2

import lexjax as lx

_BLOCK, _HEADER = 32768, 7


def entries(file):
    """A run's file is a LevelDB log: blocks of chunks, which join into protocol buffers."""
    data, place, whole = file.read_bytes(), _HEADER, b""
    while place + _HEADER <= len(data):
        if (left := -place % _BLOCK) and left < _HEADER:
            place += left
            continue
        length, kind = int.from_bytes(data[place + 4 : place + 6], "little"), data[place + 6]
        whole += data[place + _HEADER : place + _HEADER + length]
        place += _HEADER + length
        if kind in (1, 4):
            yield wandb_internal_pb2.Record.FromString(whole)
            whole = b""


def logged():
    def values(items):
        return {
            item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items
        }

    runs = {}
    for file in Path("wandb").glob("offline-run-*/*.wandb"):
        found = list(entries(file))
        run = next(entry.run for entry in found if entry.HasField("run"))
        updates = [item for entry in found for item in entry.config.update]
        history = [values(entry.history.item) for entry in found if entry.HasField("history")]
        runs[run.display_name] = run, values([*run.config.update, *updates]), history, file.parent
    return runs


@pytest.fixture
def lexjax(tmp_path):
    def lexjax(*arguments, **variables):
        folders = {
            f"WANDB_{name}_DIR": str(tmp_path / name) for name in ("CACHE", "CONFIG", "DATA")
        }
        env = os.environ | folders | {"WANDB_MODE": "offline", **variables}
        subprocess.run(
            [sys.executable, "-m", "lexjax", *arguments], env=env, check=True, timeout=120
        )

    return lexjax


def test_settings_curves_scores_and_the_table_are_logged_only_when_asked(experiment, lexjax):
    lexjax("run", str(experiment(methods=["ppmi"])), "--workers", "0")
    assert not Path("wandb").exists()

    row = {"method": "sgns", "dim": 8, "epochs": 40, "window": 11, "batch_size": 100}
    file = experiment(methods=["ppmi", row | {"learning_rate": 0.04}], curve=3)
    lexjax("run", str(file), "--wandb", "team/words")
    record, runs = lx.load_results("results/e").records[1], logged()
    run, config, history, _ = runs[record.run.id]
    assert (run.entity, run.project, run.run_group) == ("team", "words", "e")
    assert (config["learning_rate"], config["derived"]) == (0.04, {"initial_rate": 0.02})
    assert (config["batch_size"], config["chosen"]["batch_size"]) == (100, 80)
    curve = [[point["progress"], point["pairs.csv"]] for point in history if "pairs.csv" in point]
    assert curve == record.scores["pairs.csv"]["curve"]
    assert [
        [point["progress"], point["loss"]] for point in history if "loss" in point
    ] == record.losses

    table = json.loads(next(runs["e table"][3].rglob("*.table.json")).read_text())
    column = table["columns"].index("pairs.csv")
    assert [line[column] for line in table["data"]][1:] == [record.value("pairs.csv")]


def test_a_trial_logs_to_the_agents_run_even_if_it_is_done_already(lexjax, write):
    config = {"method": "svd", "corpus": "text.txt", "dim": 3, "tasks": "pairs.csv"}
    path = write("config.yaml", yaml.safe_dump({k: {"value": v} for k, v in config.items()}))
    agent = {"WANDB_SWEEP_ID": "abc", "WANDB_SWEEP_PARAM_PATH": str(path)}
    for run_id in ("first", "second"):
        lexjax("trial", *(f"--{k}={v}" for k, v in config.items()), WANDB_RUN_ID=run_id, **agent)
        (record,) = lx.load_results("results/abc").records
        ((run, _, history, folder),) = logged().values()
        assert (run.run_id, run.sweep_id) == (run_id, "abc")
        assert [point["pairs.csv"] for point in history] == [record.value("pairs.csv")]
        folder.rename(run_id)
