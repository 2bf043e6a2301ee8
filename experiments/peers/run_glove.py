"""Stanford's GloVe programs, from the folder GLOVE_PROGRAMS, built with -O3 -march=native.

python run_glove.py TEXT OUT SEED count|train [EPOCHS]
"""

import os
import subprocess
import sys
from pathlib import Path


def main(text: str, out: str, seed: str, job: str, epochs: str = "15") -> None:
    text, folder = Path(text).absolute(), Path(f"{out}-work").absolute()
    folder.mkdir()
    programs = Path(os.environ["GLOVE_PROGRAMS"]).absolute()

    def run(command: str, source: str = os.devnull, result: str = os.devnull) -> None:
        program, *options = command.split()
        with (folder / source).open("rb") as stdin, (folder / result).open("wb") as stdout:
            arguments = [programs / program, "-verbose", "0", *options]
            subprocess.run(arguments, stdin=stdin, stdout=stdout, cwd=folder, check=True)

    run("vocab_count -min-count 5", text, "vocabulary")
    run("cooccur -memory 4 -vocab-file vocabulary -window-size 10", text, "cells")
    if job == "train":
        run(f"shuffle -memory 4 -seed {int(seed) + 1}", "cells", "shuffled")
        run(
            f"glove -input-file shuffled -vocab-file vocabulary -save-file vectors -binary 0 "
            f"-vector-size 100 -x-max 10 -iter {epochs} -seed {int(seed) + 1} "
            f"-threads {len(os.sched_getaffinity(0))}"
        )
        (folder / "vectors.txt").rename(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
