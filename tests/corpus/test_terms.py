import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import lexjax as lx
from lexjax.corpus import terms

TEXTS = st.lists(st.lists(st.sampled_from("aabbcdef"), max_size=9).map(" ".join), max_size=6)
AS_WE_SPLIT = {"token_pattern": r"\w+"}


def assert_same(ours, theirs, peer):
    assert sorted(ours.columns) == list(peer.get_feature_names_out())
    assert ours.matrix.indices.dtype == theirs.indices.dtype
    in_our_order = theirs[:, [peer.vocabulary_[term] for term in ours.columns]]
    np.testing.assert_allclose(ours.matrix.toarray(), in_our_order.toarray(), atol=1e-6)


@hypothesis.given(
    TEXTS,
    TEXTS.filter(len),
    st.sampled_from([(1, 1), (1, 2), (2, 3)]),
    st.sampled_from([{}, {"binary": True}, {"min_df": 2}, {"min_df": 0.2, "max_df": 0.8}]),
    st.sampled_from([None, ["d"]]),
    st.sampled_from([None, False, True]),
)
def test_matches_scikit_learn(monkeypatch, texts, new, lengths, settings, stop_words, sublinear):
    monkeypatch.setattr(terms, "_TOKENS_AT_ONCE", 4)
    texts = ["x y z", "x y z a", "", *texts]
    ours = {"min_n": lengths[0], "max_n": lengths[1]} | settings
    theirs = {"ngram_range": lengths, "stop_words": stop_words} | settings | AS_WE_SPLIT
    if sublinear is None:
        vectorizer, peer = lx.BagOfWords(**ours), CountVectorizer(**theirs)
    else:
        vectorizer = lx.TfIdf(sublinear=sublinear, **ours)
        peer = TfidfVectorizer(sublinear_tf=sublinear, **theirs)
    fitted = vectorizer.fit(texts, stop_words=stop_words)
    assert_same(fitted, peer.fit_transform(texts), peer)
    assert_same(fitted.transform(new), peer.transform(new), peer)


def test_matches_scikit_learn_on_articles():
    corpus = lx.load_corpus("wiki-sample")
    words = np.array(corpus.vocabulary.words)
    tokens = [words[ids].tolist() for ids in np.split(corpus.ids, corpus.document_ends[:-1])]
    peer = TfidfVectorizer(analyzer=list)
    assert_same(lx.TfIdf().fit(corpus), peer.fit_transform(tokens), peer)


def test_the_textbook_case():
    method = lx.TfIdf(form="textbook", base=10)
    assert 3 / 100 * method.term_weights(np.array([1000]), 10_000_000) == pytest.approx(0.12)
    texts = ["cat " * 3 + "and " * 97, *["and"] * 9999]  # The same share of the documents.
    fitted = method.fit(texts)
    assert (fitted[0, "cat"], fitted[0, "and"]) == pytest.approx((0.12, 0))
    assert fitted.transform(["cat unknown"])[0, "cat"] == pytest.approx(2)
    plus_one = lx.TfIdf(form="textbook", plus_one=True).fit(texts)
    assert plus_one[0, "cat"] == pytest.approx(0.03 * np.log(5000))


@pytest.mark.parametrize("settings", [{"min_count": 2}, {"phrases": 1, "phrase_threshold": 0.5}])
def test_a_saved_matrix_transforms_its_own_text_into_itself(tmp_path, settings):
    texts = ["New York rare is big", "new york is old", "big old york", ""]
    fitted = lx.TfIdf(form="textbook", max_n=2).fit(texts, **settings)
    assert ("new_york" in fitted.columns) == ("phrases" in settings)
    fitted.save(tmp_path / "m.npz")
    again = lx.DocumentMatrix.load(tmp_path / "m.npz").transform(texts, **settings)
    np.testing.assert_allclose(again.matrix.toarray(), fitted.matrix.toarray())


def test_new_text_keeps_the_case_of_fitted_tokens():
    assert lx.BagOfWords().fit([["Paris"], ["Oslo"]]).transform(["Paris"])[0, "Paris"] == 1
    assert lx.BagOfWords().fit([["paris"], ["oslo"]]).transform(["Paris"])[0, "paris"] == 1


def test_one_hot():
    fitted = lx.OneHot().fit(["b a b", "", "a"])
    assert (fitted.rows, fitted.columns) == (list("baba"), ("a", "b"))
    assert fitted.matrix.toarray().tolist() == [[0, 1], [1, 0], [0, 1], [1, 0]]
    assert fitted.info["document_ends"] == [3, 3, 4]
    assert fitted.transform(["unknown b"]).matrix.toarray().tolist() == [[0, 0], [0, 1]]


def test_lsa_is_the_svd_of_tfidf_and_embeds_new_documents(topic_lines, tmp_path):
    texts = [*map(" ".join, topic_lines(lines=30)), "rare a0"]
    method = lx.LSA(dim=4, min_df=2, exponent=0.5)
    lx.train(method, texts, min_count=1, progress=False).save(tmp_path)
    vectors = lx.load(tmp_path)
    peer = TfidfVectorizer(sublinear_tf=True, vocabulary=vectors.words, **AS_WE_SPLIT)
    u, values, vt = np.linalg.svd(peer.fit_transform(texts).toarray())
    signs = np.sign((vectors.matrix * vt[:4].T).sum(0))
    assert "rare" not in vectors
    np.testing.assert_allclose(vectors.matrix * signs, vt[:4].T * values[:4] ** 0.5, atol=1e-4)
    embedded = lx.embed_documents(vectors, [*texts, "A0 unknown", "unknown"]) * signs
    np.testing.assert_allclose(embedded[:-2], u[:, :4] * values[:4], atol=1e-4)
    np.testing.assert_allclose(embedded[-2:], [embedded[-3], np.zeros(4)], atol=1e-6)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: lx.TfIdf().fit(["a b c"]), "setting document"),
        (lambda: lx.train(lx.LSA(dim=1), ["a b c"], min_count=1), "setting document"),
        (lambda: lx.train(lx.LSA(dim=3), ["a b c", "a"], min_count=1), "at most 2"),
        (lambda: lx.BagOfWords(min_df=3).fit(["a", "a"]), "Lower min_df"),
        (lambda: lx.BagOfWords(min_n=3, max_n=3).fit(["a", "a"]), "shorter n-grams"),
        (lambda: lx.BagOfWords(min_n=2), "Raise max_n"),
        (lambda: lx.TfIdf(base=10), "form='textbook'"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises(lx.InputError, match=message):
        mistake()
