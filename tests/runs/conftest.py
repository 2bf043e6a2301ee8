import sys

import pytest
import yaml

from lexjax.runs import attempt


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch, write, topic_lines):
    """A corpus of two topics, and two sets of rated pairs that share none."""
    monkeypatch.chdir(tmp_path)
    write("text.txt", "\n".join(map(" ".join, topic_lines(strays=0.03))))
    for name, apart in {"pairs.csv": 1, "other.csv": 2}.items():
        pairs = [
            (f"a{n}", f"{topic}{n + apart}", rating)
            for n in range(8)
            for topic, rating in ["a9", "b1"]
        ]
        write(name, "\n".join(map(",".join, pairs)))
    attempt._loaded.cache_clear()


@pytest.fixture
def experiment(write):
    def experiment(**content):
        content = {"corpus": "text.txt", "tasks": ["pairs.csv"]} | content
        return write("e.yaml", yaml.safe_dump(content, sort_keys=False))

    return experiment


@pytest.fixture
def sweep(write):
    def sweep(parameters, **content):
        parameters = {"method": {"value": "svd"}, "corpus": {"value": "text.txt"}} | parameters
        content = {"method": "grid", "metric": {"name": "pairs.csv", "goal": "maximize"}} | content
        return write("s.yaml", yaml.safe_dump(content | {"parameters": parameters}))

    return sweep


@pytest.fixture
def trainings(monkeypatch):
    """The runs that this process has begun to train."""
    begun, begin = [], attempt.Attempt._begin
    monkeypatch.setattr(attempt.Attempt, "_begin", lambda a: begun.append(a.order.run) or begin(a))
    return begun


@pytest.fixture
def own_method(write, monkeypatch, request):
    """A package with a quick method, whose vectors are the worse the further `x` is from 3."""
    package = "own_" + "".join(filter(str.isalnum, request.node.name))
    write(f"{package}/__init__.py", "")
    write(f"{package}/helper.py", "BEST = 3\n")
    write(f"{package}/method.py", _OWN_METHOD)
    monkeypatch.setattr("sys.path", list(sys.path))
    return f"{package}.method:Planted"


_OWN_METHOD = """
import dataclasses
import os
import signal

import numpy as np

from lexjax.training.method import ClosedForm, Learned

from .helper import BEST


@dataclasses.dataclass(frozen=True, kw_only=True)
class Planted(ClosedForm):
    x: float = 3.0
    fault: str = ""

    def solve(self, corpus, seed):
        if self.fault == "memory":
            raise MemoryError("no room")
        if self.fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        topics = np.array([[1.0 if word[0] == "a" else -1.0] for word in corpus.vocabulary.words])
        noise = np.random.default_rng(seed).normal(size=(len(topics), 6)) * abs(self.x - BEST)
        return Learned(np.hstack([topics, noise]) * (self.fault != "constant"))
"""
