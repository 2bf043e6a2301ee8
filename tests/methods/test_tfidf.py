import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import lexjax as lx
from lexjax.evaluation.sentences import SentenceTask

SETTINGS = {"max_n": 2, "sublinear": True}
DOCUMENTS = ["ant bee ant", "bee cow", "cow doe doe ant"]


@pytest.fixture
def vectors(tmp_path):
    lx.train(lx.TfIdfVectors(**SETTINGS), DOCUMENTS, min_count=1, progress=False).save(tmp_path)
    return lx.load(tmp_path)


def test_a_word_is_its_column_in_scikit_learn(vectors):
    peer = TfidfVectorizer(sublinear_tf=True)
    columns = peer.fit_transform(DOCUMENTS).toarray().T
    np.testing.assert_allclose(vectors[peer.get_feature_names_out()], columns, atol=1e-6)
    assert len(vectors) == 4


def test_sentences_are_compared_by_their_own_terms(vectors, write):
    pairs = [("red fox ran", "Red fox sat"), ("fox red", "red fox"), ("old owl", "ant bee")]
    lines = "".join(f"{left},{right},{n}\n" for n, (left, right) in enumerate(pairs))
    (score,) = lx.evaluate(vectors, write("sts.csv", "sentence1,sentence2,score\n" + lines))
    rows = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2)).fit_transform(np.ravel(pairs))
    np.testing.assert_allclose(score.outcomes, (rows[::2] @ rows[1::2].T).diagonal(), atol=1e-5)


def test_only_the_fitting_texts_weigh_the_terms(vectors):
    task = SentenceTask("t", [("ant bee", "ant cow"), ("bee", "bee")], [1, 2], ["ant", "ant doe"])
    rare = 1 + np.log(3 / 2)
    assert lx.evaluate(vectors, task)[0].outcomes[0] == pytest.approx(1 / (1 + 2 * rare**2), 1e-4)


def test_texts_are_read_as_the_corpus_was():
    settings = {"min_count": 1, "stop_words": ["the"], "lowercase": False}
    vectors = lx.train(lx.TfIdfVectors(), DOCUMENTS, progress=False, **settings)
    pairs = [("the Ant", "the ant"), ("the ant", "ant"), ("the", "the")]
    (score,) = lx.evaluate(vectors, SentenceTask("t", pairs, [1, 2, 3], DOCUMENTS))
    assert score.outcomes.tolist() == [0, 1, 0]


def test_texts_are_classified_by_pairs_of_words_that_the_corpus_lacks(vectors, write):
    lines = "".join(f"w{n} dog bites man,dull\nw{n} man bites dog,news\n" for n in range(40))
    task = write("news.csv", "text,label\n" + lines)
    assert lx.evaluate(vectors, task)[0].value == 1
    vectors.info["settings"]["max_n"] = 1
    assert lx.evaluate(vectors, task)[0].value < 0.6
