"""SciPy and scikit-learn, in float32 and with nothing compressed.

python run_sklearn.py TEXT OUT SEED svd|lsa|ppmi|tfidf [DIM]
"""

import collections
import sys
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.extmath import randomized_svd


def ppmi(text: str) -> tuple[list[str], sparse.csr_array]:
    """Window 2, min count 5, contexts smoothed by 0.75. Windows cross line ends."""
    tokens = Path(text).read_text("utf-8").split()
    words = [word for word, count in collections.Counter(tokens).most_common() if count >= 5]
    numbers = {word: number for number, word in enumerate(words)}
    ids = np.fromiter((numbers.get(token, -1) for token in tokens), np.int32)
    ids, shape = ids[ids >= 0], (len(words), len(words))
    near, far = (
        sparse.csr_array((np.ones(len(ids) - d, np.float32), (ids[:-d], ids[d:])), shape)
        for d in (1, 2)
    )
    counts = near + far
    counts = (counts + counts.T).tocoo()
    totals = counts.sum(axis=1)
    contexts = totals**0.75 / (totals**0.75).sum()
    counts.data = np.maximum(np.log(counts.data / totals[counts.row] / contexts[counts.col]), 0)
    counts.eliminate_zeros()
    return words, counts.tocsr()


def tfidf(text: str, min_df: int) -> tuple[list[str], sparse.csr_matrix]:
    vectorizer = TfidfVectorizer(min_df=min_df, dtype=np.float32)
    with Path(text).open(encoding="utf-8") as lines:
        matrix = vectorizer.fit_transform(lines)
    return list(vectorizer.get_feature_names_out()), matrix


def main(text: str, out: str, seed: str, job: str, dim: str = "300") -> None:
    words, matrix = ppmi(text) if job in ("svd", "ppmi") else tfidf(text, 5 if job == "lsa" else 1)
    with Path(out).open("wb") as file:
        if job in ("ppmi", "tfidf"):
            sparse.save_npz(file, matrix, compressed=False)
            return
        left, values, right = randomized_svd(matrix, int(dim), n_iter=5, random_state=int(seed))
        vectors = left * np.sqrt(values)
        if job == "lsa":
            # Its columns are in alphabetical order, and scoring wants the frequent first.
            order = np.argsort(-np.bincount(matrix.indices), kind="stable")
            words, vectors = [words[i] for i in order], right.T[order] * values
        np.savez(file, words=" ".join(words), vectors=vectors)


if __name__ == "__main__":
    main(*sys.argv[1:])
