"""How fast is lexjax on one GPU, and are its scores those of the CPU?

    python experiments/gpu.py [--out FOLDER] [--no-peer]

Writes figures.json and README.md to results/gpu. See docs/accelerators.md.
"""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Other processes are timed too.

import jax
import jax.numpy as jnp

import lexjax as lx
from lexjax.corpus.cooccurrence import count
from lexjax.datasets.catalogue import DATASETS
from lexjax.datasets.finding import find
from lexjax.files import text_blocks
from lexjax.threads import usable_cores
from lexjax.training.hardware import Hardware
from lexjax.training.ongoing import Training, advance
from lexjax.training.rows import padded

HERE = Path(__file__).parent
SEEDS = range(3)
TASKS = ("ws353", "simlex", "google")
STANDARD = {"negatives": 5, "subsample": 1e-3, "epochs": 5}
# Each with the number of table rows that it touches for a token or a cell.
CASES = {
    "SGNS": (lx.SGNS(**STANDARD), 3),
    "SGNS, our defaults": (lx.SGNS(), 4),
    "CBOW": (lx.CBOW(**STANDARD), 2),
    "fastText": (lx.FastText(negatives=5, subsample=1e-4, epochs=5), 3),
    "GloVe": (lx.GloVe(), 1 + 1 / 32),
}
Figures = dict[str, Any]


def bandwidth() -> float:
    """Bytes read and written in a second."""
    shift = jax.jit(lambda x: x + 1, donate_argnums=0)
    block = shift(jax.random.normal(jax.random.key(0), (1 << 28,), jnp.float32)).block_until_ready()
    started = time.perf_counter()
    for _ in range(50):
        block = shift(block)
    block.block_until_ready()
    return 50 * 2 * block.nbytes / (time.perf_counter() - started)


def scores(vectors: lx.Vectors) -> list[float]:
    bare = lx.Vectors(vectors.words, vectors.matrix)
    found = lx.evaluate(bare, TASKS[:2]) + lx.evaluate(bare, TASKS[2], restrict_vocab=30_000)
    return [score.value for score in found]


def timed(method: Any, corpus: lx.Corpus, seeds: range) -> tuple[float, list[Training]]:
    """Seconds for all rounds, the host's reading included, with those seeds under vmap."""
    trainings = [Training(method, corpus, seed, Hardware.find()) for seed in seeds]
    jax.block_until_ready([training.snapshot for training in trainings])
    started = time.perf_counter()
    for _ in advance(trainings):
        pass
    jax.block_until_ready([training.snapshot for training in trainings])
    return time.perf_counter() - started, trainings


def compile_for(method: Any, corpus: lx.Corpus, seeds: range) -> None:
    rounds = advance([Training(method, corpus, seed, Hardware.find()) for seed in seeds])
    next(rounds), next(rounds, None)


def speed(method: Any, rows: float, corpus: lx.Corpus, bytes_a_second: float) -> Figures:
    compile_for(method, corpus, range(1))
    runs = [timed(method, corpus, range(seed, seed + 1)) for seed in SEEDS]
    (last,) = runs[-1][1]
    is_glove, used = isinstance(method, lx.GloVe), last.plan.method
    items = used.epochs * count(corpus, method).matrix.nnz if is_glove else last.plan.words
    moved = last.snapshot.steps * used.batch_size * rows * 2 * 4 * padded(method.dim)
    found = [scores(training.vectors()) for _, (training,) in runs]
    return {
        "unit": "cells" if is_glove else "words",
        "items": items,
        "batch_size": used.batch_size,
        "seconds": [seconds for seconds, _ in runs],
        "floor": moved / bytes_a_second,
        "scores": found,
    }


def together(corpus: lx.Corpus) -> Figures:
    method, seeds = lx.SGNS(**STANDARD), range(8)
    compile_for(method, corpus, seeds[:1])
    compile_for(method, corpus, seeds)
    return {
        "tokens": len(corpus),
        "in turn": sum(timed(method, corpus, seeds[n : n + 1])[0] for n in seeds),
        "under vmap": timed(method, corpus, seeds)[0],
    }


def process(*arguments: object, **variables: str) -> float:
    """Seconds for a whole Python process, with a cold cache."""
    with tempfile.TemporaryDirectory() as cache:
        started = time.perf_counter()
        env = os.environ | {"LEXJAX_CACHE": cache, **variables}
        subprocess.run([sys.executable, *map(str, arguments)], env=env, check=True, timeout=300)
        return time.perf_counter() - started


def from_text(method: Any, text: Path, out: Path, **variables: str) -> tuple[float, lx.Vectors]:
    flags = [f"--{name}={value}" for name, value in method.changed().items()]
    command = ["-m", "lexjax", "train", type(method).__name__.lower(), *flags]
    command += ["--corpus", text, "--out", out, "--quiet"]
    return process(*command, **variables), lx.load(out)


def repeated(method: Any, text: Path, out: Path, **variables: str) -> Figures:
    (first, one), (second, other) = (from_text(method, text, out, **variables) for _ in range(2))
    return {
        "seconds": [first, second],
        "parts": other.info["seconds"],
        "same bits": one.matrix.tobytes() == other.matrix.tobytes(),
        "scores": [scores(one), scores(other)],
    }


def gensim(text: Path, out: Path) -> Figures:
    from gensim.models import KeyedVectors

    words = text.read_text().split()
    lines = (" ".join(words[first : first + 1000]) for first in range(0, len(words), 1000))
    (cut := text.with_name("lines.txt")).write_text("\n".join(lines))
    seconds = process(HERE / "peers" / "run_gensim.py", cut, out, 0, "sgns", 100)
    theirs = KeyedVectors.load(str(out))
    return {
        "seconds": [seconds],
        "scores": [scores(lx.Vectors(theirs.index_to_key, theirs.vectors))],
    }


def measure(folder: Path, with_peer: bool) -> Any:
    """Yields each figure as it is known."""
    (text := folder / "wiki8.txt").write_text("".join(text_blocks(find(DATASETS["wiki8"])[0])))
    out, whole = folder / "vectors", {}
    for name, method in {
        "SGNS": lx.SGNS(**STANDARD),
        "GloVe": lx.GloVe(),
        "SVD, dim 300": lx.SVD(dim=300),
    }.items():
        whole[name] = repeated(method, text, out)
    yield "whole process", whole
    device, corpus = jax.devices()[0], lx.load_corpus(text)
    yield (
        "machine",
        (
            f"{device.device_kind}, {usable_cores()} host cores, "
            f"Python {platform.python_version()}, jax {jax.__version__}"
        ),
    )
    yield "bandwidth", (bytes_a_second := bandwidth())
    yield "training", {name: speed(*case, corpus, bytes_a_second) for name, case in CASES.items()}
    small = lx.load_corpus([text.read_text()[:6_000_000]])
    yield "vmap", [together(corpus), together(small)]
    if with_peer:
        yield "gensim", gensim(text, folder / "gensim")
    flags = "--xla_gpu_deterministic_ops=true"
    yield "deterministic", repeated(lx.SGNS(**STANDARD), text, out, XLA_FLAGS=flags)


def page(figures: Figures) -> str:
    def table(*lines: list[str]) -> str:
        rows = [f"| {' | '.join(line)} |" for line in lines]
        return "\n".join([rows[0], "|---" * len(lines[0]) + "|", *rows[1:]])

    def means(case: Figures) -> list[str]:
        return [f"{statistics.mean(values):.3f}" for values in zip(*case["scores"], strict=True)]

    def training(name: str, case: Figures) -> list[str]:
        seconds = statistics.median(case["seconds"])
        rate, bound = (f"{case['items'] / s / 1e6:,.0f}M" for s in (seconds, case["floor"]))
        spread = f"{seconds:.2f} ({min(case['seconds']):.2f} to {max(case['seconds']):.2f})"
        return [name, spread, f"**{rate}** {case['unit']}/s", bound, *means(case)]

    def whole(name: str, case: Figures) -> list[str]:
        rounds = f"{case['parts']['training']:.2f}" if "parts" in case else ""
        repeats = {True: "yes", False: "no", None: ""}[case.get("same bits")]
        return [name, ", ".join(f"{s:.1f}" for s in case["seconds"]), rounds, repeats, *means(case)]

    def vmapped(case: Figures) -> list[str]:
        slow, fast = case["in turn"], case["under vmap"]
        return [f"{case['tokens']:,}", f"{slow:.2f}", f"{fast:.2f}", f"**{slow / fast:.1f}x**"]

    names = ["WS-353", "SimLex", "Google"]
    others = {
        "deterministic": "SGNS, deterministic",
        "gensim": "gensim's SGNS, on the host's cores",
    }
    parts = [
        "# lexjax on one GPU",
        "Written by `python experiments/gpu.py`; [the method](../../docs/accelerators.md#method). "
        f"Measured on: {figures['machine']}, with {figures['bandwidth'] / 1e12:.2f} TB/s of "
        "memory bandwidth.",
        "## Training on wiki8, after compilation",
        table(
            ["Case", "Seconds", "Speed", "Bandwidth bound", *names],
            *(training(*case) for case in figures["training"].items()),
        ),
        "## From the text file to saved vectors",
        table(
            ["Case", "Seconds", "Of which training", "Same bits twice", *names],
            *(whole(*case) for case in figures["whole process"].items()),
            *(whole(name, figures[key]) for key, name in others.items() if key in figures),
        ),
        "## Eight seeds of SGNS",
        table(["Tokens", "In turn, s", "Under vmap, s", "Ratio"], *map(vmapped, figures["vmap"])),
    ]
    return "\n\n".join(parts) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=HERE.parent / "results" / "gpu")
    parser.add_argument("--no-peer", action="store_true", help="leave gensim and transformers out")
    options = parser.parse_args()
    if jax.default_backend() != "gpu":
        parser.error("JAX sees no GPU. Install lexjax with its [cuda] extra.")
    options.out.mkdir(parents=True, exist_ok=True)
    figures: Figures = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, found in measure(Path(folder), not options.no_peer):
            figures[name] = found
            print(name, json.dumps(found), file=sys.stderr)
            (options.out / "figures.json").write_text(json.dumps(figures, indent=1) + "\n")
            if "vmap" in figures:
                (options.out / "README.md").write_text(page(figures))
    print(page(figures))
    if not options.no_peer:
        command = [sys.executable, HERE / "contextual_speed.py", "training", "--out", options.out]
        subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
