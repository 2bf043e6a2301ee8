"""One side of one case of vectors_speed.py. Prints its seconds, and its growth in peak memory.

python run_vectors.py lexjax|gensim CASE FOLDER
"""

import json
import os
import resource
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

side, case, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])
is_binary = case.endswith("binary")
suffix = ".bin" if is_binary else ".txt"
TIMED_QUERIES = 200

if side == "lexjax":
    import lexjax as lx
else:
    from gensim.models import KeyedVectors


def load(name: str) -> Any:
    if side == "lexjax":
        return lx.load(folder / f"{name}{suffix}")
    return KeyedVectors.load_word2vec_format(folder / f"{name}{suffix}", binary=is_binary)


def save(vectors: Any) -> None:
    vectors.save_word2vec_format(str(folder / f"out{suffix}"), binary=is_binary)


def peak() -> int:
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def timed(work: Callable[[], object], times: int = 1, tidy: bool = False) -> float:
    seconds = []
    for _ in range(times):
        if tidy:
            (folder / f"out{suffix}").unlink(missing_ok=True)
            os.sync()
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def main() -> None:
    save(load("small"))  # Start-up: all that is imported late.
    before, times = peak(), 3 if is_binary else 1
    if case.startswith("load"):
        seconds = timed(lambda: load("large"))
        print(json.dumps({"seconds": seconds, "bytes": peak() - before}))
        return
    large = folder / "large"
    vectors = lx.load(large) if side == "lexjax" else KeyedVectors.load(f"{large}.kv")
    words = [f"w{number}" for number in range(0, len(vectors), len(vectors) // 10_000)]
    vectors.most_similar("w0")
    if case.startswith("save"):
        seconds = timed(lambda: save(vectors), times, tidy=True)
    elif case == "neighbours" and side == "lexjax":
        seconds = timed(lambda: vectors.neighbours(words))
    else:
        seconds = timed(lambda: vectors.most_similar(words.pop()), TIMED_QUERIES)
        seconds *= 10_000 if case == "neighbours" else 1
    print(json.dumps({"seconds": seconds, "bytes": 0}))


main()
