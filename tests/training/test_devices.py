"""Several devices and hosts. JAX fixes their number as it starts, so these are other processes."""

import os
import socket
import subprocess
import sys

import numpy as np
import pytest

import lexjax as lx

pytestmark = pytest.mark.cpu_only
METHODS = {
    "sgns": "lx.SGNS(dim=8, epochs=20)",
    "fasttext": "lx.FastText(dim=8, epochs=20, model='cbow')",
    "glove": "lx.GloVe(dim=8, epochs=20)",
    "mlm": "lx.MaskedLM(dim=8, layers=1, length=8, batch_size=64, epochs=0.1)",
    "elmo": "lx.ELMo(dim=8, layers=1, length=8, batch_size=64, epochs=0.1, optimizer='adamw')",
}


def start(*arguments, devices):
    plain = {k: v for k, v in os.environ.items() if "proxy" not in k.lower()}
    env = plain | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": str(devices)}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True)


def finish(*processes):
    try:
        return [(p.communicate(timeout=200)[1], p.returncode) for p in processes]
    finally:
        for process in processes:
            process.kill()


@pytest.fixture
def text(write, topic_lines):
    return write("text.txt", "\n".join(map(" ".join, topic_lines())))


ON_A_MESH = """
import contextlib, sys, lexjax as lx
from lexjax.training import ongoing, teams

teams.ThreadTeam.train = None
method, text, out = eval(sys.argv[1]), *sys.argv[2:]
options = {"devices": 4, "checkpoints": out, "checkpoint_seconds": 0}
ongoing.Training.check = lambda training: 1 / (training.snapshot.round - 3)
with contextlib.suppress(ZeroDivisionError):
    lx.train(method, text, **options)
ongoing.Training.check = lambda training: 1 / (training.snapshot.round > 2)
lx.train(method, text, **options).save(out)
"""


@pytest.mark.parametrize("name", METHODS)
def test_a_mesh_that_is_stopped_and_resumed_matches_threads_or_one_device(text, tmp_path, name):
    process = start("-c", ON_A_MESH, METHODS[name], text, tmp_path, devices=4)
    expected = lx.train(eval(METHODS[name]), text, devices=4, progress=False)
    ((errors, status),) = finish(process)
    assert status == 0, errors
    found = lx.load(tmp_path)
    assert (found.info["hardware"]["devices"], found.info["steps"]) == (4, expected.info["steps"])
    assert found.info["loss"] == pytest.approx(expected.info["loss"], 1e-3)
    np.testing.assert_allclose(found.matrix, expected.matrix, atol=2e-3)


def on_two_hosts(text, out, first, second):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    command = f"-m lexjax train {{}} --quiet --hosts 2 --coordinator {address} --host {{}}"
    return finish(
        *(
            start(
                *command.format(own, n).split(), "--corpus", text, "--out", out / str(n), devices=2
            )
            for n, own in enumerate([first, second])
        )
    )


@pytest.mark.parametrize("name", ["sgns", "mlm"])
def test_two_hosts_train_one_model_and_the_first_saves_it(text, tmp_path, name):
    method = eval(METHODS[name])
    flags = " ".join([name, *(f"--{k}={v}" for k, v in method.changed().items())])
    for errors, status in on_two_hosts(text, tmp_path, flags, flags):
        assert status == 0, errors
    found, expected = lx.load(tmp_path / "0"), lx.train(method, text, devices=4, progress=False)
    assert (found.info["hardware"]["hosts"], (tmp_path / "1").exists()) == (2, False)
    np.testing.assert_allclose(found.matrix, expected.matrix, atol=2e-3)


def test_hosts_that_differ_stop_with_a_message(text, tmp_path):
    for errors, status in on_two_hosts(text, tmp_path, "sgns --seed 1", "sgns --seed 2"):
        assert (status, "The hosts differ" in errors) == (1, True)
