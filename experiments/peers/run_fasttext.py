"""The program FASTTEXT_PROGRAM, built with -O3 -march=native: skip-gram at its defaults.

python run_fasttext.py TEXT OUT SEED
"""

import os
import subprocess
import sys
from pathlib import Path


def main(text: str, out: str, seed: str) -> None:
    threads = str(len(os.sched_getaffinity(0)))
    options = ["-input", text, "-output", out, "-seed", seed, "-thread", threads, "-verbose", "0"]
    subprocess.run([os.environ["FASTTEXT_PROGRAM"], "skipgram", *options], check=True)
    Path(f"{out}.vec").rename(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
