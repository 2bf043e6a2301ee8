"""How fast is each feature through each interface, on a tiny and a large input, beside its peer?

    python experiments/everywhere.py [--size tiny|large] [--only SIDE ...] [FEATURE ...]

Keeps each figure in results/everywhere/runs.json, and writes the tables beside it. See
docs/speed.md for what it needs.
"""

import argparse
import contextlib
import json
import shutil
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from everywhere_cases import FEATURES, Feature
from speed import PEERS, load, machine, measure, quality

from lexjax.threads import usable_cores

ROOT = Path(__file__).resolve().parent.parent
RESULTS, INPUTS = ROOT / "results" / "everywhere", ROOT / "runs" / "everywhere"
RUNS = RESULTS / "runs.json"
SIDES = {
    "python": "Python",
    "command": "Command",
    "again": "Again",
    "experiment": "Experiment",
    "peer": "Peer",
}


def inputs(size: str) -> Path:
    folder = INPUTS / size
    if not (folder / "sequences.json").exists():
        from everywhere_inputs import write_inputs

        write_inputs(folder, size)
    return folder


@contextlib.contextmanager
def among(files: Path) -> Iterator[Path]:
    """An empty working directory with links to the inputs. It gives the place for a cache."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for file in files.iterdir():
            Path(file.name).symlink_to(file)
        yield Path(scratch, "cache")


def arguments(feature: Feature, side: str) -> list[Any] | None:
    if side == "python":
        return ["-c", f"import lexjax as lx\n{feature.python}"]
    if side == "experiment" and feature.experiment:
        cores = {"devices": usable_cores()} if "corpus" in feature.experiment else {}
        Path("file.yaml").write_text(json.dumps(feature.experiment | cores))
        return ["-m", "lexjax", "run", "file.yaml", "--quiet"]
    if side == "peer" and feature.peer:
        script, *rest = feature.peer.split()
        return [PEERS / f"run_{script}.py", *rest]
    if side in ("command", "again") and feature.command:
        return ["-m", "lexjax", *feature.command.split()]
    return None


def time_feature(feature: Feature, size: str, sides: list[str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for side in (side for side in sides if side != "again"):
        with among(inputs(size)) as cache:
            if not (command := arguments(feature, side)):
                continue
            found[side], _ = measure(*command, cache=cache)
            if feature.is_scored and size == "large" and side in ("command", "peer"):
                program = feature.peer.split()[0] if side == "peer" else "lexjax"
                scores = quality(load(program, Path("out")))
                found[side]["quality"] = round(statistics.fmean(scores.values()), 3)
            if side == "command" and size == "tiny":
                shutil.rmtree("out", ignore_errors=True)
                found["again"], _ = measure(*command, cache=cache)
    return {side: cost | {"machine": machine()} for side, cost in found.items()}


def table(size: str, runs: dict[str, Any]) -> list[str]:
    sides = [side for side in SIDES if side != "again" or size == "tiny"]
    extras = ["Lowest ratio", "Quality"][: 1 + (size == "large")]
    headings = ["Feature", *map(SIDES.get, sides), *extras]
    lines = [f"| {' | '.join(headings)} |", "|---" * len(headings) + "|"]
    for name, feature in FEATURES.items():
        if not (run := runs.get(name)):
            continue
        seconds = {side: run[side]["seconds"] for side in sides if side in run}
        cells = {side: f"{value:.1f}" for side, value in seconds.items()}
        if theirs := seconds.pop("peer", None):
            cells["peer"] += f" ({feature.peer_name})"
            cells["Lowest ratio"] = f"**{theirs / max(seconds.values()):.1f}x**"
        scores = [run.get(side, {}).get("quality") for side in ("command", "peer")]
        if None not in scores:
            cells["Quality"] = "{:.3f} / {:.3f}".format(*scores)
        row = [feature.title, *(cells.get(key, "") for key in [*sides, *extras])]
        lines.append(f"| {' | '.join(row)} |")
    return lines


def page(runs: dict[str, Any]) -> str:
    costs = (cost for size in runs.values() for run in size.values() for cost in run.values())
    machines = sorted({cost["machine"] for cost in costs})
    lines = [
        "# Every feature, through every interface\n",
        "Written by `python experiments/everywhere.py`; [the method, and what limits the low "
        "ratios](../../docs/speed.md#every-feature). Figures are seconds for a whole process. "
        f"Quality is lexjax / peer. Measured on: {'; '.join(machines)}.",
    ]
    for size in sorted(runs):
        lines += [f"\n## The {size} input\n", *table(size, runs[size])]
    return "\n".join([*lines, ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=", ".join(FEATURES))
    parser.add_argument("--size", choices=["tiny", "large"])
    parser.add_argument("--only", nargs="+", choices=SIDES, default=list(SIDES), metavar="SIDE")
    options = parser.parse_args()
    if options.features - FEATURES.keys():
        parser.error(f"The features are: {', '.join(FEATURES)}.")
    RESULTS.mkdir(parents=True, exist_ok=True)
    runs = json.loads(RUNS.read_text()) if RUNS.exists() else {}
    for size in [options.size] if options.size else ["tiny", "large"]:
        for name in options.features or FEATURES:
            found = time_feature(FEATURES[name], size, options.only)
            runs.setdefault(size, {}).setdefault(name, {}).update(found)
            RUNS.write_text(json.dumps(runs).replace("}}, ", "}},\n") + "\n")
            (RESULTS / "README.md").write_text(page(runs))
            print(table(size, {name: runs[size][name]})[-1], flush=True)


if __name__ == "__main__":
    main()
