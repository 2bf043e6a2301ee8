"""What speed.py compares. Each side is a program, its arguments and the text that it reads."""

from typing import NamedTuple

ONE_LINE, LONG_LINES, SHORT_LINES = "one-line.txt", "1000-word-lines.txt", "short-lines.txt"
ARTICLES = "articles.txt"
STANDARD = "--window 5 --negatives 5 --subsample 1e-3 --min-count 5 --epochs 5"


class Side(NamedTuple):
    program: str
    arguments: str
    text: str = ONE_LINE
    seeds: int = 1


class Case(NamedTuple):
    title: str
    ours: Side
    theirs: Side
    makes_vectors: bool = True


def lexjax(arguments: str, text: str = ONE_LINE, seeds: int = 3) -> Side:
    return Side("lexjax", arguments, text, seeds)


_GENSIM_SGNS = Side("gensim", "sgns 100", LONG_LINES, seeds=3)
_SKLEARN_SVD = Side("sklearn", "svd", seeds=3)
_FASTTEXT = lexjax("train fasttext --negatives 5 --subsample 1e-4 --epochs 5")

CASES = {
    "sgns": Case(
        "SGNS", lexjax(f"train sgns --dim 100 {STANDARD} --learning-rate 0.03"), _GENSIM_SGNS
    ),
    "cbow": Case(
        "CBOW",
        lexjax(f"train cbow --dim 100 {STANDARD}"),
        Side("gensim", "cbow 100", LONG_LINES, seeds=3),
    ),
    "defaults": Case("SGNS, our defaults", lexjax("train sgns"), _GENSIM_SGNS),
    "to-quality": Case(
        "SGNS, our defaults, 3 epochs", lexjax("train sgns --epochs 3"), _GENSIM_SGNS
    ),
    "dim300": Case(
        "SGNS, dim 300",
        lexjax(f"train sgns --dim 300 {STANDARD}", seeds=1),
        Side("gensim", "sgns 300", LONG_LINES),
    ),
    "short": Case(
        "SGNS, short lines",
        lexjax(f"train sgns --dim 100 {STANDARD}", SHORT_LINES, seeds=1),
        Side("gensim", "sgns 100", SHORT_LINES),
    ),
    "analogies": Case(
        "Scoring Google analogies, all words",
        lexjax("analogies", seeds=2),
        Side("gensim", "analogies", seeds=2),
    ),
    "glove": Case("GloVe", lexjax("train glove --window 10 --x-max 10"), Side("glove", "train")),
    "count": Case(
        "Counting, window 10",
        lexjax("count --window 10 --weights harmonic"),
        Side("glove", "count"),
        makes_vectors=False,
    ),
    "fasttext": Case("fastText", _FASTTEXT, Side("fasttext", "", LONG_LINES)),
    "fasttext-gensim": Case("fastText", _FASTTEXT, Side("gensim", "fasttext 100", LONG_LINES)),
    "svd": Case(
        "SVD, dim 300",
        lexjax("train svd --dim 300 --window 2 --weights flat --subsample 0 --output word"),
        _SKLEARN_SVD,
    ),
    "svd-defaults": Case("SVD, dim 300, our defaults", lexjax("train svd --dim 300"), _SKLEARN_SVD),
    "lsa": Case(
        "LSA, dim 300",
        lexjax("train lsa --dim 300 --min-count 1 --min-df 5", ARTICLES, seeds=1),
        Side("sklearn", "lsa", ARTICLES),
    ),
    "tfidf": Case(
        "TF-IDF",
        lexjax("vectorize tfidf", ARTICLES),
        Side("sklearn", "tfidf", ARTICLES, seeds=3),
        makes_vectors=False,
    ),
}
