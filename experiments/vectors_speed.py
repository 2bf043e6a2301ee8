"""How fast are loading, saving, queries and the standard suite, against gensim?

    python experiments/vectors_speed.py

Writes results/vectors-speed/README.md. See docs/speed.md.
"""

import importlib.metadata
import json
import statistics
import tempfile
from pathlib import Path

import numpy as np
from speed import measure

import lexjax as lx
from lexjax.threads import usable_cores

HERE = Path(__file__).parent
RESULTS = HERE.parent / "results" / "vectors-speed"
WORDS, DIM = 400_000, 300
CASES = {
    "Loading text": "load-text",
    "Loading word2vec binary": "load-binary",
    "Saving text": "save-text",
    "Saving word2vec binary": "save-binary",
    "Neighbours of 10,000 words": "neighbours",
    "One `most_similar` call, warm": "one-query",
}
GENSIM_QUERY = """import sys; from gensim.models import KeyedVectors
print(KeyedVectors.load(sys.argv[1], mmap="r").most_similar(["w1", "w2"], ["w3"]))"""


def write_files(folder: Path) -> None:
    """With six decimals, as word2vec and GloVe print them."""
    matrix = np.random.default_rng(0).normal(0, 0.4, (WORDS, DIM)).round(6)
    for name, size in ("large", WORDS), ("small", 5000):
        vectors = lx.Vectors(map("w{}".format, range(size)), matrix[:size])
        for suffix in "", ".txt", ".bin":
            vectors.export(folder / f"{name}{suffix}")
        vectors.to_gensim().save(str(folder / f"{name}.kv"))


def line(name: str, ours: float, theirs: float, memory: str = "") -> str:
    return f"| {name} | {ours:.3g} | {theirs:.3g} | **{theirs / ours:.1f}x** | {memory} |"


def whole_process(*arguments: object) -> float:
    return statistics.median(measure(*arguments)[0]["seconds"] for _ in range(5))


def main() -> None:
    lines = []
    with tempfile.TemporaryDirectory() as scratch:
        write_files(folder := Path(scratch))
        for name, case in CASES.items():
            ours, theirs = (
                json.loads(measure(HERE / "peers" / "run_vectors.py", side, case, folder)[1])
                for side in ("lexjax", "gensim")
            )
            peaks = " / ".join(f"{run['bytes'] / (4 * WORDS * DIM):.2f}" for run in (ours, theirs))
            lines.append(line(name, ours["seconds"], theirs["seconds"], peaks * ("load" in case)))
            print(lines[-1], flush=True)
        cold = whole_process("-m", "lexjax", "query", folder / "large", "w1 + w2 - w3")
        script = whole_process("-c", GENSIM_QUERY, folder / "large.kv")
        lines.append(line("`lexjax query` from a cold start", cold, script))
        lx.train(lx.SGNS(), "wiki8", progress=False).save(folder / "wiki8")
        suite = whole_process("-m", "lexjax", "eval", folder / "wiki8", "--tasks", "standard")
    versions = ", ".join(f"{n} {importlib.metadata.version(n)}" for n in ("jax", "gensim"))
    page = [
        "# Using vectors, against gensim\n",
        "Written by `python experiments/vectors_speed.py`; "
        "[the method](../../docs/speed.md#vectors). "
        f"Measured on: {usable_cores()} cores, {versions}.\n",
        f"| {WORDS:,} x {DIM} | lexjax, s | gensim, s | Ratio | Peak memory over the matrix |",
        "|---" * 5 + "|",
        *lines,
        f"\n`lexjax eval --tasks standard` takes {suite:.1f} s on SGNS vectors of wiki8.\n",
    ]
    RESULTS.mkdir(parents=True, exist_ok=True)
    (RESULTS / "README.md").write_text("\n".join(page))
    print("\n".join(page))


if __name__ == "__main__":
    main()
