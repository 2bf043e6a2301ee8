"""How quick are sweeps, finished experiments and reports?

    python experiments/sweep_speed.py [CASE ...]

Times whole processes with a cold cache, and writes results/sweep-speed. See docs/speed.md.
"""

import argparse
import itertools
import json
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import speed
import speed_cases

import lexjax as lx
from lexjax.evaluation.tasks import load_task

RESULTS = speed.RESULTS.with_name("sweep-speed")
GRID = {"learning_rate": [0.025, 0.035, 0.05], "subsample": [1e-4, 1e-3], "window": [3, 5]}
Lines = list[list[str]]


def sweep_file(folder: Path, fixed: dict[str, Any], grid: dict[str, list[Any]]) -> Path:
    parameters = {k: {"value": v} for k, v in fixed.items()} | {
        k: {"values": v} for k, v in grid.items()
    }
    metric = {"name": "men-dev", "goal": "maximize"}
    path = folder / "sweep.yaml"
    path.write_text(json.dumps({"method": "grid", "metric": metric, "parameters": parameters}))
    return path


def lexjax(*arguments: object, cache: Path | None = None) -> float:
    return speed.measure("-m", "lexjax", *arguments, cache=cache)[0]["seconds"]


def gensim_loop(folder: Path) -> dict[str, float]:
    """Its time does not depend on the rate, so it runs one of the three."""
    speed.write_texts(folder)
    task, pairs = load_task("men-dev"), folder / "pairs.tsv"
    rated = zip(task.pairs, task.ratings, strict=True)
    pairs.write_text("".join(f"{a}\t{b}\t{rating}\n" for (a, b), rating in rated))
    trials = list(itertools.product(GRID["learning_rate"][:1], GRID["subsample"], GRID["window"]))
    text = folder / speed_cases.LONG_LINES
    cost, printed = speed.measure(
        speed.PEERS / "run_gensim.py", "loop", text, pairs, json.dumps(trials)
    )
    return {"seconds": cost["seconds"], "score": statistics.mean(json.loads(printed))}


def sgns_sweep(folder: Path) -> dict[str, float]:
    speed.write_texts(folder)
    fixed = {
        "method": "sgns",
        "corpus": str(folder / speed_cases.ONE_LINE),
        "negatives": 5,
        "epochs": 5,
    }
    seconds = lexjax("sweep", sweep_file(folder, fixed, GRID), "--out", folder / "out")
    frame = lx.load_results(folder / "out").to_pandas()
    return {
        "seconds": seconds,
        "score": frame[frame.learning_rate == GRID["learning_rate"][0]]["men-dev"].mean(),
    }


def side_by_side(ours: dict[str, float], theirs: dict[str, float]) -> Lines:
    whole = theirs["seconds"] * len(GRID["learning_rate"])
    return [
        ["12 trials of SGNS on wiki8, scoring included", f"{ours['seconds']:.0f} s"],
        ["The same in a gensim loop", f"{whole:.0f} s (4 trials took {theirs['seconds']:.0f} s)"],
        ["Ratio", f"**{whole / ours['seconds']:.1f}x**"],
        [
            "Mean MEN dev of those 4, lexjax / gensim",
            f"{ours['score']:.3f} / {theirs['score']:.3f}",
        ],
    ]


def svd_grid(folder: Path) -> Lines:
    fixed = {"method": "svd", "corpus": "wiki8"}
    grid = {"dim": [50, 100, 200, 300], "exponent": [0, 0.5, 1], "output": ["word", "sum"]}
    one = lexjax("sweep", sweep_file(folder, fixed, {"dim": [300]}), "--out", folder / "one")
    file, cache = sweep_file(folder, fixed, grid), folder / "cache"
    whole = lexjax("sweep", file, "--out", folder / "grid", "--workers", 1, cache=cache)
    return [
        [
            "SVD on wiki8: one trial at dim 300; a grid of 24 with one worker",
            f"{one:.1f} s; {whole:.1f} s",
        ],
        ["So each further trial, scoring included", f"{(whole - one) / 23:.2f} s"],
    ]


def finished_experiment(folder: Path) -> Lines:
    content = {"corpus": "wiki8", "methods": ["sgns", "cbow"], "epochs": 1, "seeds": 2}
    (file := folder / "experiment.yaml").write_text(json.dumps(content))
    command = "run", file, "--out", folder / "out"
    times = [lexjax(*command, cache=folder / "cache") for _ in range(4)]
    return [
        ["An experiment on wiki8 that is already done", f"{statistics.median(times[1:]):.1f} s"]
    ]


def many_records(folder: Path) -> Lines:
    content = {
        "corpus": "wiki-sample",
        "methods": ["svd"],
        "dim": [8, 12, 16, 24, 32, 48, 64, 80, 100, 128],
        "exponent": [0, 0.25, 0.5, 0.75, 1],
        "output": ["word", "sum"],
        "window": [1, 2, 3, 5, 8],
        "seeds": 2,
    }
    (file := folder / "experiment.yaml").write_text(json.dumps(content))
    out = folder / "out"
    made = lexjax("run", file, "--out", out, "--quiet", cache=folder / "cache")
    again = lexjax("run", file, "--out", out, "--quiet", cache=folder / "cache")
    table, page = lexjax("report", out), lexjax("report", out, "--out", folder / "page.html")
    return [
        [
            "1,000 runs of SVD on wiki-sample, 3 tasks each; again when done",
            f"{made:.0f} s; {again:.1f} s",
        ],
        ["Their report: the table; the page with its plots", f"{table:.1f} s; {page:.1f} s"],
    ]


CASES: dict[str, Callable[[Path], Any]] = {
    "sgns": sgns_sweep,
    "gensim": gensim_loop,
    "svd": svd_grid,
    "done": finished_experiment,
    "report": many_records,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    chosen = parser.parse_args().cases or list(CASES)
    if chosen - CASES.keys():
        parser.error(f"The cases are: {', '.join(CASES)}.")
    RESULTS.mkdir(parents=True, exist_ok=True)
    file = RESULTS / "figures.json"
    figures = json.loads(file.read_text()) if file.exists() else {}
    for name in chosen:
        with tempfile.TemporaryDirectory() as folder:
            figures[name] = {"found": CASES[name](Path(folder)), "machine": speed.machine()}
        file.write_text(json.dumps(figures, indent=1) + "\n")
    found = {name: figures[name]["found"] for name in CASES if name in figures}
    sides = [found.pop(name, None) for name in ("sgns", "gensim")]
    lines = (side_by_side(*sides) if all(sides) else []) + [
        x for some in found.values() for x in some
    ]
    page = (
        "# Sweeps, finished experiments and reports\n\n"
        "Written by `python experiments/sweep_speed.py`; [the method](../../docs/speed.md#sweeps). "
        f"Measured on: {'; '.join(sorted({case['machine'] for case in figures.values()}))}.\n\n"
        "| Case | Figure |\n|---|---|\n"
    ) + "".join(f"| {' | '.join(line)} |\n" for line in lines)
    (RESULTS / "README.md").write_text(page)
    print(page)


if __name__ == "__main__":
    main()
