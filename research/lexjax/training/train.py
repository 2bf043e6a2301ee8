"""`train`: from a method and a corpus to `Vectors`."""

import dataclasses
import numbers
import time
from pathlib import Path
from typing import Any

import jax
import numpy as np

from lexjax.corpus import cache
from lexjax.corpus.corpus import Corpus
from lexjax.corpus.loading import Source, load_corpus, load_like
from lexjax.errors import InputError, naming_memory
from lexjax.files import PathLike
from lexjax.settings import CHECKPOINT_SECONDS, MAX_SEED, check_range
from lexjax.training.hardware import Hardware
from lexjax.training.method import ClosedForm, Method
from lexjax.training.ongoing import Training, advance
from lexjax.training.packaging import package
from lexjax.training.progress import progress_bar, spinner
from lexjax.vectors.vectors import Vectors, as_vectors


def train(
    method: Method | ClosedForm,
    corpus: Corpus | Source,
    *,
    seed: int = 0,
    start: Vectors | PathLike | None = None,
    devices: int | None = None,
    progress: bool = True,
    checkpoints: PathLike | None = None,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    **corpus_settings: Any,
) -> Vectors:
    """Trains `method`, such as `SGNS(dim=300)`, on a `Corpus` or anything `load_corpus` takes.

    Training goes on from `start`, if given: its words are all kept, and new ones are added.
    `devices` is the number of accelerators to use, or else of cores. The same settings, seed,
    versions and `devices` give the same bits on CPU. With a folder for `checkpoints`, the same call
    goes on after an interruption.
    """
    _check_arguments(method, seed, corpus_settings)
    check_range("checkpoint_seconds", checkpoint_seconds, 0)
    hardware = Hardware.find(devices)
    if jax.process_count() > 1 and not isinstance(method, Method):
        raise InputError(f"{type(method).__name__} is solved on one device. Run it on one host.")
    started = time.perf_counter()
    if start is None:
        corpus = load_corpus(corpus, **corpus_settings)
    else:
        if not isinstance(method, Method):
            raise InputError(f"{type(method).__name__} is solved in one go. Leave out start.")
        start = as_vectors(start)
        method = method.continuing(start)
        corpus = _load_after(start, corpus, corpus_settings)
    encoding = time.perf_counter() - started

    with naming_memory():
        if isinstance(method, Method):
            folder = None if checkpoints is None else Path(checkpoints).expanduser()
            with spinner("Preparing", progress):
                training = Training(
                    method, corpus, int(seed), hardware, start, folder, checkpoint_seconds
                )
            vectors = _finish(training, progress)
        else:
            with spinner(f"{type(method).__name__} on {hardware.platform}", progress):
                vectors = solve(method, corpus, int(seed), hardware)
    vectors.info["seconds"] |= {"encoding": encoding, "in all": time.perf_counter() - started}
    return vectors


def solve(method: ClosedForm, corpus: Corpus, seed: int, hardware: Hardware) -> Vectors:
    started = cache.clock()
    learned = method.solve(corpus, seed)
    facts = {"seconds": {"training": cache.clock() - started}}
    return package(learned, method, corpus, seed, hardware, None, None, facts)


def _discount_compiling(event: str, duration_secs: float, **_: Any) -> None:
    if event.endswith(("/backend_compile_duration", "/jaxpr_to_mlir_module_duration")):
        cache.adjust_clock(-duration_secs)


jax.monitoring.register_event_duration_secs_listener(_discount_compiling)


def _finish(training: Training, progress: bool) -> Vectors:
    plan = training.plan
    title = f"{type(plan.method).__name__} on {training.hardware.platform} x{plan.devices}"
    with progress_bar(title, plan, training.snapshot.round, progress) as show:
        for _ in advance([training]):
            training.check()
            training.save_if_due()
            show(training.snapshot)
    vectors = training.vectors()
    if training.checkpoint:
        training.checkpoint.delete()
    return vectors


def _check_arguments(method: object, seed: object, corpus_settings: dict[str, Any]) -> None:
    if not isinstance(method, Method | ClosedForm):
        raise InputError(f"{method!r:.60} is not a method. Give one such as lexjax.SGNS().")
    if not isinstance(seed, numbers.Integral):
        raise InputError(f"seed={seed!r} cannot be used. Give a whole number.")
    check_range("seed", int(seed), 0, MAX_SEED)
    for name in corpus_settings.keys() & vars(method):
        raise InputError(f"{name} is a setting of the method: {type(method).__name__}({name}=...).")


def _load_after(start: Vectors, source: Corpus | Source, settings: dict[str, Any]) -> Corpus:
    corpus = load_like(start.info.get("corpus", {}), start.words, source, **settings)
    if start.counts is None:
        return corpus
    earlier = np.pad(start.counts, (0, len(corpus.vocabulary) - len(start)))
    vocabulary = dataclasses.replace(corpus.vocabulary, earlier=earlier)
    return dataclasses.replace(corpus, vocabulary=vocabulary)
