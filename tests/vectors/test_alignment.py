import numpy as np
import pytest
import scipy.linalg

import lexjax as lx
from lexjax.vectors import alignment
from lexjax.vectors.alignment import read_dictionary


@pytest.fixture(scope="module")
def languages():
    random = np.random.default_rng(0)
    matrix, turn = random.normal(size=(300, 16)), np.linalg.qr(random.normal(size=(16, 16)))[0]
    other = 5 * (matrix + 0.1 * random.normal(size=matrix.shape)) @ turn
    return [
        lx.Vectors(map(f"{x}{{}}".format, range(300)), m) for x, m in [("e", matrix), ("d", other)]
    ]


def test_the_rotation_and_csls_match_their_definitions(languages, monkeypatch):
    monkeypatch.setattr(alignment, "_SAMPLE_WORDS", 20)
    pairs = [(f"E{n}", f"d{n}") for n in range(40)] + [("unknown", "d1")]
    translator = lx.Translator(*languages, pairs)
    source, target = translator.source.matrix, translator.target.matrix
    assert len(translator.pairs) == 40
    further = scipy.linalg.orthogonal_procrustes(source[:40], target[:40])[0]
    np.testing.assert_allclose(further, np.eye(16), atol=1e-5)

    cosines = source @ target.T
    crowds = [np.sort(c)[:, -10:].mean(axis=1) for c in (cosines, cosines.T)]
    expected = {"csls": 2 * cosines - crowds[0][:, None] - crowds[1], "cosine": cosines}
    for retrieval, scores in expected.items():
        (found,) = translator.translate(["e99"], 4, retrieval)
        best = np.argsort(-scores[99])[:4]
        assert found == [(f"d{n}", pytest.approx(scores[99, n], abs=1e-5)) for n in best]
        assert best[0] == 99


def test_a_dictionary_is_a_task_whose_asked_words_are_not_aligned_on(languages, write, tmp_path):
    languages[1].save(target := tmp_path / "target")
    lines = [f"e{n}\td{n + (n == 9)}" for n in range(100)] + ["e4\td200", "nothing\td1"]
    path = write("words.tsv", "\n".join(lines))
    (score,) = lx.evaluate(languages[0], path, target=target)
    assert (score.value, score.answered) == (19 / 20, 20)
    assert lx.mistakes(languages[0], path, target=target) == [("e9", "d10", "d9")]
    few = lx.Vectors(languages[0].words[:25], languages[0].matrix[:25])
    scores = lx.compare({"all": languages[0], "few": few}, path, target=target)
    np.testing.assert_array_equal(scores["all"][0].outcomes, scores["few"][0].outcomes)
    with pytest.raises(lx.InputError, match="needs the other language's vectors"):
        lx.evaluate(languages[0], path)
    with pytest.raises(lx.InputError, match="source language comes first"):
        lx.Translator(*languages[::-1], path)


@pytest.mark.parametrize(
    "text",
    [
        "cat Katze\ndog Hund\nred rot\n",
        "cat,Katze,noun\ndog,Hund,\nred,rot,\n",
        "cat Katze 0.9\ndog Hund 0.8\nred rot 1\n",
        "\ufeffMy little word list\r\n\r\ncat;Katze\r\ndog;Hund\r\n;\r\nred;rot",
        ',Target,Source,note\n0,Katze,cat,\n1,"Hund",dog,a pet\n2,rot,red,',
    ],
)
def test_dictionaries_as_people_save_them(write, text):
    assert read_dictionary(write("d", text)) == [("cat", "Katze"), ("dog", "Hund"), ("red", "rot")]
