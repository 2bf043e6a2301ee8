import jax
import numpy as np
import pytest

import lexjax as lx
from lexjax.corpus.examples import Examples, load_examples


@pytest.fixture(scope="module")
def labelled(topic_lines):
    lines = topic_lines(120, length=4)
    return [" ".join(line) for line in lines], [line[0][0] for line in lines]


def test_the_layer_looks_up_rows_and_a_frozen_one_has_no_parameters(royals):
    ids = lx.word_ids(royals, ["The Queen", ["apple"]])
    assert ids.tolist() == [[-1, 3], [4, -1]]
    for frozen in False, True:
        layer = lx.Embedding.of(royals, frozen)
        variables = layer.init(jax.random.key(0), ids)
        assert list(variables) == ["frozen" if frozen else "params"]
        expected = [[np.zeros(4), royals["queen"]], [royals["apple"], np.zeros(4)]]
        np.testing.assert_array_equal(layer.apply(variables, ids), expected)

    layer = lx.Embedding(5, 2)
    slopes = jax.grad(lambda v: layer.apply(v, ids).sum())(layer.init(jax.random.key(0), ids))
    assert slopes["params"]["table"][:, 0].tolist() == [0, 0, 0, 1, 1]


def test_a_random_table_learns_the_classes_and_is_saved_as_vectors(
    labelled, tmp_path, assert_finds_topics
):
    lx.train_classifier(labelled, dim=8).vectors.save(tmp_path)
    assert_finds_topics(lx.load(tmp_path))
    classifier = lx.Classifier(tmp_path)
    long = "unknown " * 100 + "b1 b2 b3"
    assert classifier.predict(["A1 a2", "b3 b1 b7", long]) == ["a", "b", "b"]
    alone, among = (classifier.probabilities(["a1 b2", *rest])[0] for rest in ([], [long, ""]))
    np.testing.assert_allclose(alone, among, atol=1e-6)


@pytest.mark.parametrize("frozen", [False, True])
def test_only_a_tuned_table_changes_and_only_at_words_that_it_met(labelled, frozen):
    words = [f"{topic}{n}" for topic in "ab" for n in range(9)] + ["unmet"]
    matrix = np.random.default_rng(0).normal(size=(19, 8)) + [[4 * (w < "b")] for w in words]
    start = lx.Vectors(words, matrix)
    classifier = lx.train_classifier(labelled, start, frozen=frozen)
    learned = classifier.vectors
    changed = (learned[words] != start.matrix).any(axis=1)
    assert changed.tolist() == [not frozen] * 18 + [False]
    assert sorted(learned.words[19:]) == ([] if frozen else ["a9", "b9"])
    assert classifier.predict(["a1 a2 a3", "b3 b4 b5"]) == ["a", "b"]


def test_no_choice_sees_the_test_labels(labelled):
    (texts, labels), splits = labelled, ["train"] * 100 + ["TEST"] * 20
    start = lx.Vectors(["a1", "b1"], np.eye(2, 8))
    flipped = labels[:100] + labels[101:] + labels[:1]
    honest, other = (
        lx.compare_classifiers(Examples.of(texts, given, splits), {"v": start})
        for given in (labels, flipped)
    )
    assert list(honest)[:4] == ["bag of words", "TF-IDF", "random table", "v, linear"]
    for name, (score,) in honest.items():
        assert score.outcomes.tolist() == (1 - other[name][0].outcomes).tolist()
    assert min(honest[name][0].value for name in ("TF-IDF", "random table", "v, tuned")) > 0.9


def test_folds_test_each_text_once_and_keep_copies_together(labelled):
    examples = Examples.of(labelled[0] * 2, labelled[1] * 2)
    assert examples.tested.tolist() == list(range(240))
    for fold in examples.folds:
        training, validation, test = (set(examples.texts[part]) for part in fold)
        assert len(training) + len(validation) + len(test) == len(set(examples.texts))
        assert sorted(np.concatenate(fold)) == list(range(240))


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("text,label\n", '"{text}",{label}\n'),
        ("\ufeffText\r\n\r\nid;LABEL;Sentence\r\n", "1; {label} ;{text}\r\n;;\r\n"),
        ("My reviews\t\nlabel\treview\n", "{label}\t{text}\n"),
    ],
)
def test_labelled_files_as_people_save_them(write, head, row):
    texts, labels = [f"so, so {n}" for n in range(12)], ["Good", "bad", "GOOD"] * 4
    body = "".join(row.format(text=t, label=n) for t, n in zip(texts, labels, strict=True))
    examples = load_examples(write("data.csv", head + body))
    assert (list(examples.texts), list(examples.labels)) == (texts, ["Good", "bad", "Good"] * 4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("tweet,mood\na,b\n", "set text_column and label_column"),
        ("text,label\na,x\nb,\n", "line 3 has no label"),
        ("text,label\n" + "".join(f"{n},x\n" for n in range(20)), "in 1 classes"),
        ("text,label\na, b,x\n", "line 2: 3 cells"),
        ("text,label,split\n" + "".join(f"{n},{n % 2},tran\n" for n in range(20)), "'tran'"),
    ],
)
def test_bad_labelled_files(write, content, message):
    with pytest.raises(lx.InputError, match=message):
        load_examples(write("data.csv", content))


def test_stray_quotes_far_down_a_tab_separated_file_lose_no_rows(write):
    texts = [{150: '"great film', 200: 'he said wow"'}.get(n, f"text {n}") for n in range(300)]
    lines = "".join(f"{n % 2}\t{text}\n" for n, text in enumerate(texts))
    assert list(load_examples(write("data.tsv", "label\ttext\n" + lines)).texts) == texts


def test_numbers_stay_numbers_and_a_missing_label_is_refused():
    texts = list(map(str, range(12)))
    assert Examples.of(texts, [np.int64(0), 1, 1.0] * 4).labels.tolist() == [0, 1, 1] * 4
    for missing in None, np.nan, " ":
        with pytest.raises(lx.InputError, match="Label 3 is"):
            Examples.of(texts, [0, 1, missing] * 4)
