"""What a user of gensim, scikit-learn or NumPy would write for a feature of everywhere.py.

python run_uses.py FEATURE
"""

import os
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np


def vectors(name: str = "vectors.kv") -> Any:
    from gensim.models import KeyedVectors

    return KeyedVectors.load(name, mmap="r")


def lines() -> Any:
    from gensim.models.word2vec import LineSentence

    return LineSentence("tokens.txt")


def phrases() -> None:
    from gensim.models.phrases import Phrases

    joiner = Phrases(lines(), min_count=5, threshold=100).freeze()
    with Path("out").open("w", encoding="utf-8") as file:
        file.writelines(" ".join(joiner[line]) + "\n" for line in lines())


def transform() -> None:
    from sklearn.feature_extraction.text import TfidfVectorizer

    with Path("text.txt").open(encoding="utf-8") as texts:
        fitted = TfidfVectorizer().fit(texts)
    for text in Path("sentences.txt").read_text("utf-8").split("\n")[:200]:
        fitted.transform([text])


def evaluate() -> None:
    from gensim.test.utils import datapath

    loaded = vectors()
    for name in "wordsim353.tsv", "simlex999.txt":
        loaded.evaluate_word_pairs(datapath(name))
    loaded.evaluate_word_analogies(datapath("questions-words.txt"))


def query() -> None:
    vectors().most_similar("two")


def convert() -> None:
    from gensim.models import KeyedVectors

    KeyedVectors.load_word2vec_format("vectors.txt").save_word2vec_format("out", binary=True)


def overlap() -> None:
    first, second = vectors(), vectors("tree.kv")
    shares = []
    for word in first.index_to_key[:10_000]:
        a, b = (dict(side.most_similar(word, restrict_vocab=10_000)) for side in (first, second))
        shares.append(len(a.keys() & b.keys()) / 10)
    print(np.mean(shares))


def embed() -> None:
    loaded = vectors()
    rows, matrix = loaded.key_to_index, np.asarray(loaded.vectors)
    with Path("text.txt").open(encoding="utf-8") as file:
        texts = (re.findall(r"\w+", line.lower()) for line in file)
        # Several times faster than gensim's own get_mean_vector.
        means = [matrix[[rows[word] for word in text if word in rows]].mean(0) for text in texts]
    np.save("out", means)


def score() -> None:
    from gensim.models import Word2Vec

    model = Word2Vec.load("tree.model")
    model.workers = len(os.sched_getaffinity(0))
    model.score(lines())


def plot() -> None:
    from sklearn.cluster import KMeans
    from sklearn.manifold import TSNE

    unit = vectors().get_normed_vectors()[:10_000]
    KMeans(10, n_init=1).fit(unit)
    np.save("out", TSNE(perplexity=20, max_iter=500, angle=0.8).fit_transform(unit))


def translate() -> None:
    """Procrustes, and CSLS in batches as in MUSE. The dictionary pairs each word with itself."""

    def unit(rows: np.ndarray) -> np.ndarray:
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    first, second = vectors(), vectors("tree.kv")
    source, target = (
        unit(rows - rows.mean(0)) for rows in (v.get_normed_vectors() for v in (first, second))
    )
    u, _, vt = np.linalg.svd(source[:5000].T @ target[:5000], full_matrices=False)
    source = unit(source @ (u @ vt))
    crowding = [
        np.partition(target[start : start + 256] @ source.T, -10)[:, -10:].mean(1)
        for start in range(0, len(target), 256)
    ]
    scores = 2 * target @ source[first.get_index("two")] - np.concatenate(crowding)
    print(second.index_to_key[scores.argmax()])


if __name__ == "__main__":
    globals()[sys.argv[1]]()
