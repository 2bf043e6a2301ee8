import os
import re
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from submitit.slurm.slurm import _make_sbatch_string

import lexjax as lx
from lexjax.files import trained_folder
from lexjax.runs.launching import LaunchSettings
from lexjax.runs.slurm import Slurm
from lexjax.training.checkpoint import Checkpoint
from lexjax.training.loop import Snapshot
from lexjax.training.ongoing import Training

pytestmark = pytest.mark.cpu_only
ROW = {"method": "cbow", "dim": 8, "epochs": 1500}


def start(*arguments):
    # A shell makes its background jobs ignore Ctrl-C, and their children would too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    command = [sys.executable, "-m", "lexjax", *arguments, "--checkpoint-seconds", "0"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def checkpoints():
    return {path: path.stat().st_ino for path in trained_folder().rglob("checkpoint-*")}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("kind", [lx.SGNS, lx.CBOW, lx.FastText, lx.GloVe])
def test_every_method_goes_on_from_a_checkpoint_to_the_same_bits(kind, monkeypatch, tmp_path):
    def train(**options):
        return lx.train(
            kind(dim=8, epochs=1000 if kind is lx.GloVe else 40),
            "text.txt",
            progress=False,
            checkpoint_seconds=0,
            **options,
        )

    unbroken, seen, check = train(), [], Training.check

    def interrupt(training):
        seen.append(training.snapshot.round)
        if seen == [1, 2]:
            raise KeyboardInterrupt
        check(training)

    monkeypatch.setattr(Training, "check", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(checkpoints=tmp_path / "kept")
    other = train(checkpoints=tmp_path / "kept", seed=1)  # It neither uses nor removes that one.
    assert seen[2] == 1
    seen[:] = [None]
    resumed = train(checkpoints=tmp_path / "kept")
    assert seen[1] == 2
    assert resumed.matrix.tobytes() == unbroken.matrix.tobytes() != other.matrix.tobytes()
    np.testing.assert_equal(resumed.model, unbroken.model)
    assert resumed.info["losses"] == unbroken.info["losses"]
    assert not list((tmp_path / "kept").iterdir())


def test_a_damaged_checkpoint_means_a_fresh_start(tmp_path):
    checkpoint = Checkpoint(tmp_path, "a run", 0)
    checkpoint.path.write_bytes(b"cut short")
    with pytest.warns(UserWarning, match="damaged"):
        assert checkpoint.read(Snapshot(None)) is None


def test_an_experiment_survives_each_signal_and_a_second_process(experiment, monkeypatch, tmp_path):
    file = str(experiment(methods=[ROW], curve=4))
    (unbroken,) = lx.run_experiment(file, "unbroken", workers=0).records
    monkeypatch.setenv("LEXJAX_CACHE", str(tmp_path / "second cache"))
    for sent, status in {signal.SIGINT: 130, signal.SIGTERM: -15, signal.SIGKILL: -9}.items():
        before, process = checkpoints(), start("run", file)
        wait_for(lambda before=before: checkpoints() != before)
        children = psutil.Process(process.pid).children()
        process.send_signal(sent)
        assert "Traceback" not in process.communicate(timeout=60)[1]
        assert process.returncode == status
        wait_for(lambda children=children: all(map(has_ended, children)))
    assert "resume" in start("run", file, "--dry-run").communicate()[0]

    both = [start("run", file, "--quiet") for _ in range(2)]
    assert both[0].communicate(timeout=120)[0] == both[1].communicate(timeout=120)[0]
    (record,) = lx.load_results("results/e").records
    assert (record.vectors_hash, record.scores) == (unbroken.vectors_hash, unbroken.scores)
    assert not checkpoints()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_train_goes_on_after_being_killed():
    command = ["train", "cbow", "--corpus=text.txt", "--dim=8", "--epochs=1500", "--devices=1"]
    command += ["--out", "out"]
    process = start(*command)
    wait_for(checkpoints)
    os.kill(process.pid, signal.SIGKILL)
    process.communicate()
    assert "Going on from a checkpoint" in start(*command).communicate(timeout=120)[1]
    unbroken = lx.train(lx.CBOW(dim=8, epochs=1500), "text.txt", devices=1, progress=False)
    assert lx.load("out").matrix.tobytes() == unbroken.matrix.tobytes()


def test_the_same_file_runs_through_submitit(experiment, monkeypatch):
    monkeypatch.setattr(Slurm, "cluster", "local")
    results = lx.run_experiment(experiment(methods=["ppmi"], window=[1, 2]), slurm=["time=5"])
    assert [record.value("pairs.csv") > 0.7 for record in results.records] == [True, True]


def test_slurm_options_are_checked(experiment):
    for option, message in {"cpus-per-task": "whole number", "time=1:00": "whole minutes"}.items():
        with pytest.raises(lx.InputError, match=message):
            lx.run_experiment(experiment(methods=["ppmi"]), slurm=[option])


def test_slurm_options_reach_sbatch_and_srun():
    def script(*options):
        given = Slurm(None, 2, LaunchSettings(slurm=options).slurm_options()).parameters()
        given = {name.removeprefix("slurm_"): value for name, value in given.items()}
        given["job_name"], given["time"] = given.pop("name"), given.pop("timeout_min")
        return _make_sbatch_string("COMMAND", "logs", map_count=2, **given)

    usual, own = script(), script("cpus_per_gpu=8", "exclusive", "no-requeue", "job-name=a;b")
    assert (usual.count("--cpus-per-task=2"), "--requeue\n" in usual) == (2, True)
    assert all(f"#SBATCH --{o}\n" in own for o in ("cpus-per-gpu=8", "exclusive", "job-name='a;b'"))
    assert not re.search("cpus-per-task|--requeue|job-name=lexjax", own)
