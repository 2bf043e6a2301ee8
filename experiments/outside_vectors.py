"""Trains the leaderboard's outside rows on wiki8 with the peers' own programs, each on one core.

    python experiments/outside_vectors.py [NAME ...]

It saves them in runs/outside/, with the seconds of their whole process. The settings are those of
speed.py, and docs/speed.md says what it needs.
"""

import argparse
import os
import tempfile
from pathlib import Path

import speed
from speed_cases import CASES

import lexjax as lx

FOLDER = Path("runs", "outside")
SIDES = {
    "gensim-sgns": CASES["sgns"].theirs,
    "gensim-cbow": CASES["cbow"].theirs,
    "stanford-glove": CASES["glove"].theirs,
    "fasttext": CASES["fasttext"].theirs,
}


def train(name: str, folder: Path) -> lx.Vectors:
    program, arguments, text, _ = SIDES[name]
    script, out = speed.PEERS / f"run_{program}.py", folder / name
    cost, _ = speed.measure(script, folder / text, out, 0, *arguments.split())
    # fastText's .bin holds the n-grams, which give it vectors for unseen words.
    vectors = speed.load(program, out.with_suffix(".bin") if program == "fasttext" else out)
    vectors.info["seconds"] = {"training": cost["seconds"]}
    return vectors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SIDES))
    names = parser.parse_args().names or SIDES
    if names - SIDES.keys():
        parser.error(f"The names are: {', '.join(SIDES)}.")
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory() as folder:
        speed.write_texts(Path(folder))
        for name in names:
            train(name, Path(folder)).save(FOLDER / name)


if __name__ == "__main__":
    main()
