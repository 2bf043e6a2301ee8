import numpy as np
import pytest
from gensim.models import KeyedVectors

import lexjax as lx
from lexjax.corpus.tokenizer import Tokenizer


@pytest.fixture(scope="module")
def both():
    words = [f"w{i}" for i in range(300)]
    matrix = np.random.default_rng(0).normal(size=(300, 12)).astype(np.float32)
    theirs = KeyedVectors(12)
    theirs.add_vectors(words, matrix)
    return lx.Vectors(words, matrix), theirs


@pytest.mark.parametrize(
    "query",
    [
        {"positive": "w3"},
        {"positive": ["w1", "w2"], "negative": ["w3"], "topn": 5},
        {"negative": ["w3"]},
        {"positive": ["w200"], "restrict_vocab": 20},
        {"positive": [np.arange(12, dtype=np.float32), "w7"]},
        {"positive": np.ones(12, np.float32)},
    ],
)
def test_most_similar_matches_gensim(both, query):
    ours, theirs = (dict(vectors.most_similar(**query)) for vectors in both)
    assert list(ours) == list(theirs)
    assert ours == pytest.approx(theirs, abs=1e-6)


def test_similarity_and_odd_one_out_match_gensim(both):
    ours, theirs = both
    for start in range(20):
        words = list(ours.words[start : start + 4])
        assert ours.similarity(*words[:2]) == pytest.approx(theirs.similarity(*words[:2]), abs=1e-6)
        assert ours.doesnt_match(words) == theirs.doesnt_match(words)


def test_query_words_are_never_the_answer(royals):
    nearest = royals.most_similar(["king", "woman"], ["man"], topn=99)
    assert [word for word, _ in nearest] == ["queen", "apple"]


def test_cosines_1e_5_apart_rank_as_in_float64():
    cosines = 0.9 + 1e-5 * np.random.default_rng(0).permutation(50)
    plane = np.column_stack([np.append(1, cosines), np.append(0, np.sqrt(1 - cosines**2))])
    basis = np.linalg.qr(np.random.default_rng(1).normal(size=(300, 2)))[0]
    vectors = lx.Vectors(map(str, range(-1, 50)), plane @ basis.T)
    assert [int(w) for w, _ in vectors.most_similar("-1", topn=50)] == np.argsort(-cosines).tolist()


def test_vectors_cannot_change_under_a_query():
    matrix = np.array([[1, 0], [1, 1], [0, 0]], np.float32)
    vectors = lx.Vectors("abc", matrix)
    before = vectors.most_similar("a")
    matrix[2] = [1, 0]
    with pytest.raises(ValueError, match="read-only"):
        vectors.matrix[2] = [1, 0]
    assert vectors.most_similar("a") == before == [("b", pytest.approx(0.5**0.5)), ("c", 0)]
    assert lx.Vectors("abc", matrix).most_similar("a")[0] == ("c", 1)


def test_queries_are_normalised_as_the_corpus_was():
    vectors = lx.Vectors(["çocuk", "ışık"], np.eye(2), tokenizer=Tokenizer(turkish_i=True))
    assert [vectors.index(word) for word in ["C\u0327ocuk", "IŞIK"]] == [0, 1]
    assert "Çocuk" in vectors
    assert "Çocuk" not in lx.Vectors(vectors.words, vectors.matrix)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda v: v["pear"], KeyError, "^'pear' is not among"),
        (lambda v: v.doesnt_match(["king", "man", "pear"]), KeyError, "pear"),
        (lambda v: v.doesnt_match(["king", "man"]), ValueError, "3 words"),
        (lambda v: v.most_similar(), ValueError, "empty"),
        (lambda v: v.most_similar("king", 5), ValueError, "no query"),
        (lambda v: v.most_similar("king", topn=0), ValueError, "topn"),
        (lambda v: v.most_similar("king", topn=None), ValueError, "topn"),
        (lambda v: v[0], KeyError, "0 is not among"),
        (lambda v: v.most_similar(np.ones(3)), ValueError, "4 numbers"),
        (lambda v: lx.Vectors("aa", np.eye(2)), ValueError, "2 times"),
        (lambda v: lx.Vectors("abc", np.eye(2)), ValueError, "do not fit"),
        (lambda v: lx.Vectors("ab", [[0], [np.nan]]), ValueError, "'b' holds NaN"),
    ],
)
def test_mistakes(royals, call, error, message):
    with pytest.raises(error, match=message):
        call(royals)


@pytest.mark.parametrize(
    ("name", "cosine"), [("glove.6B.50d.top50k.txt.gz", 0.8524), ("googlenews-26k.bin.gz", 0.7118)]
)
def test_published_vectors_give_the_known_answers(data_folder, name, cosine):
    vectors = lx.load(data_folder / "vectors" / name)
    nearest = vectors.most_similar(["king", "woman"], ["man"], topn=1)
    assert nearest == [("queen", pytest.approx(cosine, abs=1e-4))]
    assert vectors.doesnt_match(["breakfast", "cereal", "dinner", "lunch"]) == "cereal"
