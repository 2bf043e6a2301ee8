from unittest import mock

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import lexjax as lx

TEXTS = ["The King, the king and a queen", "man woman king", "apple", "nothing known", ""]
KNOWN = [["king", "king", "queen"], ["man", "woman", "king"], ["apple"]]


def test_each_pooling_matches_its_definition(royals):
    means = lx.DocumentEmbedder(royals).transform(np.array(TEXTS)[:, None])
    np.testing.assert_allclose(means[:3], [royals[words].mean(0) for words in KNOWN], atol=1e-6)
    assert not means[3:].any()

    weights = TfidfVectorizer(vocabulary=royals.words, norm="l1").fit_transform(TEXTS)
    found = lx.DocumentEmbedder(royals, "tfidf").fit_transform(iter(TEXTS))
    np.testing.assert_allclose(found, weights @ royals.matrix, atol=1e-6)

    counts = np.array([9000, 900, 90, 9, 1])
    scaled = lx.Vectors(royals.words, royals.matrix * (1e-3 / (1e-3 + counts / 1e4))[:, None])
    pooled = np.array([scaled[words].mean(0) for words in KNOWN])
    common = np.linalg.svd(pooled)[2][0]
    sif = lx.DocumentEmbedder(lx.Vectors(royals.words, royals.matrix, counts=counts), "sif")
    expected = pooled - np.outer(pooled @ common, common)
    np.testing.assert_allclose(sif.fit(TEXTS).transform(TEXTS)[:3], expected, atol=1e-6)


def test_similarity_and_nearest_documents(royals):
    embedder = lx.DocumentEmbedder(royals).fit(TEXTS)
    assert embedder.similarity("a king", "queen") == pytest.approx(
        royals.similarity("king", "queen")
    )
    first, unknown = embedder.nearest(["woman", "pear"], topn=1)
    assert ([number for number, _ in first], unknown) == ([1], [])
    assert embedder.fit(["woman"]).nearest(["woman"]) == [[(0, pytest.approx(1))]]


def test_files_of_documents_are_pooled_alike(royals, write):
    path = write("texts.csv", "id,text\n" + "\n".join(f'1,"{text}"' for text in TEXTS))
    expected = lx.DocumentEmbedder(royals).transform(TEXTS)
    np.testing.assert_allclose(lx.embed_documents(royals, path), expected)


def test_a_rare_word_with_a_capital_is_found_in_a_file(write):
    words = [*(f"w{n}" for n in range(10_000)), "Paris"]
    vectors = lx.Vectors(words, np.arange(len(words), dtype=np.float32)[:, None])
    assert lx.embed_documents(vectors, write("texts.txt", "Paris\nW7\n")).tolist() == [
        [10_000],
        [7],
    ]


def test_it_works_in_a_searched_pipeline_without_copying_the_vectors(royals):
    embedder = lx.DocumentEmbedder(royals)
    assert clone(embedder).vectors is royals
    grid = {"documentembedder__pooling": ["mean", "tfidf"]}
    search = GridSearchCV(make_pipeline(embedder, LogisticRegression()), grid, cv=2)
    search.fit(["king", "man"] * 4, ["royal", "plain"] * 4)
    assert search.predict(["the queen", "a woman"]).tolist() == ["royal", "plain"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda v: lx.DocumentEmbedder(v).transform("king"), "not one text"),
        (lambda v: lx.DocumentEmbedder(v).transform([np.nan]), "nan is not a text"),
        (lambda v: lx.DocumentEmbedder(v, "sif").transform(["king"]), "Call fit"),
        (lambda v: lx.DocumentEmbedder(v, "max").transform(["king"]), "no pooling"),
        (lambda v: lx.DocumentEmbedder(v).nearest(["king"]), "no texts to search"),
    ],
)
def test_mistakes(royals, call, message):
    with pytest.raises(lx.InputError, match=message):
        call(royals)


@pytest.mark.parametrize("pooling", ["mean", "tfidf", "sif"])
def test_fit_transform_splits_and_encodes_once(royals, pooling):
    encoder = lx.load_encoder(royals)
    expected = lx.DocumentEmbedder(encoder, pooling).fit(TEXTS).transform(TEXTS)
    with (
        mock.patch.object(encoder, "split", wraps=encoder.split) as split,
        mock.patch.object(encoder, "tables", wraps=encoder.tables) as tables,
    ):
        embedder = lx.DocumentEmbedder(encoder, pooling)
        np.testing.assert_array_equal(embedder.fit_transform(TEXTS), expected)
    assert (split.call_count, tables.call_count) == (len(TEXTS), 1)
    np.testing.assert_array_equal(embedder.transform(TEXTS), expected)
