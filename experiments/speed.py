"""How much faster is lexjax than gensim on wiki8, at equal quality?

    python experiments/speed.py [--resume] [CASE ...]

Times whole processes, from the text file to saved vectors, one after another on all cores. It
writes each run to results/speed/runs.jsonl, and the table to results/speed/README.md. With --resume
it keeps the runs that are there. All cases take an hour on two cores. Needs Linux and GNU time.
"""

import dataclasses
import importlib.metadata
import json
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

import lexjax as lx
from lexjax.datasets.catalogue import DATASETS
from lexjax.datasets.finding import find
from lexjax.files import read_text

HERE = Path(__file__).parent
RESULTS = HERE.parent / "results" / "speed"
RUNS = RESULTS / "runs.jsonl"
TASKS = ("ws353", "simlex", "google")
STANDARD = "--window 5 --negatives 5 --subsample 1e-3 --min-count 5 --epochs 5"


@dataclasses.dataclass(frozen=True)
class Case:
    title: str
    ours: str
    """The arguments of `lexjax train`."""
    theirs: str
    """The arguments of gensim_peer.py."""
    seeds: int = 3
    short_lines: bool = False


CASES = {
    "sgns": Case("SGNS", f"sgns --dim 100 {STANDARD}", "sgns 100"),
    "cbow": Case("CBOW", f"cbow --dim 100 {STANDARD}", "cbow 100"),
    "defaults": Case("SGNS, our defaults", "sgns", "sgns 100"),
    "to-quality": Case("SGNS, our defaults, 3 epochs", "sgns --epochs 3", "sgns 100"),
    "dim300": Case("SGNS, dim 300", f"sgns --dim 300 {STANDARD}", "sgns 300", seeds=1),
    "short": Case("SGNS, short lines", f"sgns --dim 100 {STANDARD}", "sgns 100", 1, True),
}
Run = dict[str, Any]


def write_texts(folder: Path) -> None:
    """wiki8 as it is, in gensim's fastest form, and in lines as long as sentences (mean 21)."""
    text = read_text(find(DATASETS["wiki8"])[0])
    (folder / "one-line.txt").write_text(text)
    words = text.split()
    sentences = 1 + np.random.default_rng(0).gamma(3, 7, len(words) // 10).astype(int)
    for name, ends in {
        "1000-word-lines.txt": range(1000, len(words), 1000),
        "short-lines.txt": [end for end in np.cumsum(sentences) if end < len(words)],
    }.items():
        lines = zip([0, *ends], [*ends, None], strict=True)
        (folder / name).write_text("".join(" ".join(words[a:b]) + "\n" for a, b in lines))


def measure(*arguments: object) -> Run:
    """Runs Python on the arguments, with a cold cache."""
    # These two make OpenBLAS take slower kernels.
    env = {
        k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    }
    with tempfile.TemporaryDirectory() as cache:
        # GNU time, as a child of this process would inherit its peak memory.
        command = ["time", "--format=%M", f"--output={cache}/peak", sys.executable, *arguments]
        started = time.perf_counter()
        done = subprocess.run(
            list(map(str, command)),
            env=env | {"LEXJAX_CACHE": cache},
            check=True,
            stdout=subprocess.PIPE,
            text=True,
        )
        seconds = time.perf_counter() - started
        peak = int(Path(cache, "peak").read_text()) * 1024 / 1e6
    return {"seconds": round(seconds, 2), "peak_mb": round(peak), "printed": done.stdout}


def train(run: Run, folder: Path) -> Run:
    text, out = folder / run["text"], folder / run["program"]
    if run["program"] == "lexjax":
        arguments = ["--corpus", text, "--out", out, "--seed", run["seed"], "--quiet"]
        result = measure("-m", "lexjax", "train", *run["arguments"].split(), *arguments)
        vectors = lx.load(out)
    else:
        result = measure(HERE / "gensim_peer.py", *run["arguments"].split(), run["seed"], text, out)
        theirs = KeyedVectors.load(str(out))
        vectors = lx.Vectors(theirs.index_to_key, theirs.vectors)
    scores = lx.evaluate(vectors, TASKS[:2]) + lx.evaluate(vectors, TASKS[2], restrict_vocab=30_000)
    del result["printed"]
    return result | {score.task: round(score.value, 4) for score in scores}


def score_analogies(run: Run, folder: Path) -> Run:
    """Both programs load the same vectors from their own format, and score the Google set."""
    ours, theirs = folder / "scored", folder / "scored.kv"
    if not ours.exists():
        vectors = lx.train(lx.SGNS(epochs=1), folder / "one-line.txt", progress=False)
        vectors.save(ours)
        copy = KeyedVectors(vectors.dim)
        copy.add_vectors(list(vectors.words), vectors.matrix)
        copy.save(str(theirs))
    (questions,) = find(DATASETS["google"])
    if run["program"] == "lexjax":
        result = measure("-m", "lexjax", "eval", ours, "--tasks", questions, "--json")
        accuracy = json.loads(result.pop("printed"))[str(ours)][0]["value"]
    else:
        result = measure(HERE / "gensim_peer.py", "analogies", theirs, questions)
        accuracy = float(result.pop("printed"))
    return result | {"google": accuracy}


def pairs_of_runs(name: str) -> list[tuple[Run, Run]]:
    """What identifies lexjax's and gensim's run of a case, for each seed."""
    case = CASES.get(name, Case("", "analogies", "analogies", seeds=1))
    texts = ["short-lines.txt"] * 2 if case.short_lines else ["one-line.txt", "1000-word-lines.txt"]
    return [
        (
            {"program": "lexjax", "arguments": case.ours, "text": texts[0], "seed": seed},
            {"program": "gensim", "arguments": case.theirs, "text": texts[1], "seed": seed},
        )
        for seed in range(case.seeds)
    ]


def recorded(run: Run) -> Run | None:
    stored = map(json.loads, RUNS.read_text().splitlines() if RUNS.exists() else [])
    return next((other for other in stored if run.items() <= other.items()), None)


def machine() -> str:
    cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    versions = [f"{name} {importlib.metadata.version(name)}" for name in ("jax", "gensim")]
    cores = len(os.sched_getaffinity(0))
    return f"{cpu}, {cores} cores, Python {platform.python_version()}, {', '.join(versions)}"


def table_row(title: str, ours: list[Run], theirs: list[Run]) -> str:
    def means(key: str) -> list[float]:
        return [statistics.mean(run[key] for run in runs) for runs in (ours, theirs)]

    def seconds(runs: list[Run]) -> str:
        times = [run["seconds"] for run in runs]
        spread = f" ({min(times):.0f} to {max(times):.0f})" if len(times) > 1 else ""
        return f"{statistics.mean(times):.1f}{spread}"

    scores = {task: means(task) for task in TASKS if task in ours[0]}
    gains = [mine - peer for mine, peer in scores.values()]
    cells = [
        title,
        len(ours),
        seconds(ours),
        seconds(theirs),
        f"**{means('seconds')[1] / means('seconds')[0]:.1f}x**",
        *("{:.3f} / {:.3f}".format(*scores[task]) if task in scores else "" for task in TASKS),
        "yes" if min(gains) >= -0.015 and sum(gains) >= 0 else "no",
        " / ".join(str(max(run["peak_mb"] for run in runs)) for runs in (ours, theirs)),
    ]
    return f"| {' | '.join(map(str, cells))} |"


def table() -> str:
    lines = [
        "| Case | Seeds | lexjax, s | gensim, s | Ratio | WS-353 | SimLex | Google "
        "| Equal quality | Peak MB |",
        "|---" * 10 + "|",
    ]
    machines = set()
    titles = {name: case.title for name, case in CASES.items()}
    for name, title in (titles | {"analogies": "Scoring Google analogies, all words"}).items():
        found = [
            (a, b) for x, y in pairs_of_runs(name) if (a := recorded(x)) and (b := recorded(y))
        ]
        if found:
            lines.append(table_row(title, *map(list, zip(*found, strict=True))))
            machines |= {run["machine"] for pair in found for run in pair}
    return (
        "# lexjax against gensim on wiki8\n\n"
        "Written by `python experiments/speed.py`; [the method](../../docs/speed.md). Pairs of "
        f"figures are lexjax / gensim. Measured on: {'; '.join(sorted(machines))}.\n\n"
        + "\n".join(lines)
        + "\n"
    )


def main(arguments: list[str]) -> None:
    names = [name for name in arguments if name != "--resume"]
    known = [*CASES, "analogies"]
    if set(names) - set(known):
        sys.exit(f"The cases are: {', '.join(known)}.")
    # Seed by seed, so that a machine whose speed drifts treats both programs alike.
    runs = [run for name in names or known for pair in pairs_of_runs(name) for run in pair]
    runs.sort(key=lambda run: run["seed"])
    RESULTS.mkdir(parents=True, exist_ok=True)
    if "--resume" not in arguments:
        RUNS.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        if not all(map(recorded, runs)):
            write_texts(Path(folder))
        for run in runs:
            if not recorded(run):
                do = score_analogies if run["arguments"] == "analogies" else train
                line = json.dumps(run | do(run, Path(folder)) | {"machine": machine()})
                with RUNS.open("a") as file:
                    print(line, file=file)
                print(line, file=sys.stderr)
    (RESULTS / "README.md").write_text(table())
    print(table())


if __name__ == "__main__":
    main(sys.argv[1:])
