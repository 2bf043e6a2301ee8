import collections
import errno
import gc

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st
from scipy import sparse

import lexjax as lx
from lexjax.corpus import cooccurrence, tally
from lexjax.corpus.cache import corpus_cache

HE = ["he is not lazy he is intelligent he is smart"]
LINES = st.lists(st.lists(st.sampled_from("aaabbcde"), max_size=12), max_size=8)


@pytest.fixture
def tiny_blocks(monkeypatch):
    monkeypatch.setattr(cooccurrence, "SLAB_TOKENS", 5)
    monkeypatch.setattr(cooccurrence, "CELLS_AT_ONCE", 16)
    monkeypatch.setattr(tally, "STRIP_CELLS", 6)


def cells(counts):
    found = counts.matrix.todok().items()
    return {(counts.rows[row], counts.columns[column]): value for (row, column), value in found}


def test_the_worked_case_and_its_print():
    counts = lx.cooccurrence(HE, window=2, min_count=1)
    assert (counts["he", "is"], counts["lazy", "intelligent"]) == (4, 0)
    assert str(counts).splitlines()[:2] == [
        "             he  is  intelligent  lazy  not  smart",
        "he           0   4   2            1     2    1",
    ]
    with pytest.raises(lx.UnknownWordError, match="'she' is not among"):
        counts["she", "is"]


@hypothesis.given(
    LINES,
    st.integers(1, 7),
    st.sampled_from(["both", "left", "right"]),
    st.sampled_from(["flat", "harmonic", "linear"]),
    st.sampled_from([None, 1, ("b", "a")]),
)
def test_counts_match_the_obvious_way(tiny_blocks, lines, window, side, weights, contexts):
    lines = [*lines, list("aabbaa")]
    settings = {"window": window, "side": side, "weights": weights, "contexts": contexts}
    counts = lx.cooccurrence(lines, min_count=1, **settings)
    assert list(counts.columns) == list(
        contexts if isinstance(contexts, tuple) else counts.rows[:contexts]
    )
    expected = collections.Counter()
    for line in lines:
        for i, word in enumerate(line):
            for j, context in enumerate(line):
                d, on_side = abs(i - j), {"both": True, "left": j < i, "right": j > i}[side]
                if 0 < d <= window and on_side and context in counts.columns:
                    kinds = {"flat": 1, "harmonic": 1 / d, "linear": (window + 1 - d) / window}
                    expected[word, context] += kinds[weights]
    assert cells(counts) == pytest.approx(expected, rel=1e-12)
    assert counts.matrix.nnz == len(expected)


def test_a_window_wider_than_the_whole_corpus():
    counts = lx.cooccurrence(["the cat sat"], min_count=1)
    assert counts.matrix.toarray().tolist() == (1 - np.eye(3)).tolist()


@hypothesis.given(LINES)
def test_words_by_documents(tiny_blocks, lines):
    lines = [["b"], *lines, ["a"]]
    counts = lx.cooccurrence(lines, min_count=1, contexts="documents")
    assert cells(counts) == collections.Counter(
        (w, n) for n, line in enumerate(lines) for w in line
    )


def test_subsampling_closes_the_gaps_and_does_not_depend_on_the_slabs(monkeypatch):
    line = ["the"] * 20_000
    line[::200] = ["rare"] * 100
    whole = lx.cooccurrence([line], window=1, subsample=1e-4)
    # "the" stays with probability .01 and "rare" with .16; each that stays has two neighbours.
    assert whole.matrix.sum(axis=1) / 2 == pytest.approx([201, 16], abs=30)
    assert whole["rare", "rare"] < whole["rare", "the"]
    monkeypatch.setattr(cooccurrence, "SLAB_TOKENS", 64)
    assert cells(lx.cooccurrence([line], window=1, subsample=1e-4)) == cells(whole)


def test_sums_are_exact_past_float32(tmp_path):
    with tally.Tally((1, 1), tmp_path) as sums:
        for weight in [2.0**27, *[1.0] * 9]:
            sums.add(tally.sum_rows(np.zeros(1, int), np.zeros((1, 1), int), weight, 1))
        assert [strip.rows.toarray().tolist() for strip in sums.strips()] == [[[2**27 + 9]]]


def test_counts_are_cached_and_a_damaged_cache_is_rebuilt(write, monkeypatch):
    calls, strips = [], cooccurrence._strips
    monkeypatch.setattr(cooccurrence, "_strips", lambda *a: calls.append(a) or strips(*a))
    corpus = lx.load_corpus(write("he.txt", HE[0]), min_count=1)
    first = lx.cooccurrence(corpus, window=2)
    expected = cells(first)
    first.matrix.sort_indices()
    first.matrix.data[:] = 0
    lx.train(lx.PPMI(window=2), corpus, progress=False)
    assert (cells(lx.cooccurrence(corpus, window=2)), len(calls)) == (expected, 1)
    next(corpus.folder.glob("counts-*/columns.int32")).write_bytes(b"\0")
    assert (cells(lx.cooccurrence(corpus, window=2)), len(calls)) == (expected, 2)
    assert cells(lx.cooccurrence(corpus, window=3)) != expected


def test_counts_of_text_from_memory_leave_nothing_on_disk():
    counts = lx.cooccurrence(HE, min_count=1)
    gc.collect()
    assert (counts["he", "is"] > 0, list(corpus_cache().iterdir())) == (True, [])


def test_a_full_disk_or_no_pairs_leaves_no_broken_cache(write, monkeypatch):
    corpus = lx.load_corpus(write("he.txt", HE[0]), min_count=1)
    before = set(corpus.folder.iterdir())
    with monkeypatch.context() as patch:

        def fail(*_):
            raise OSError(errno.ENOSPC, "No space left on device")

        patch.setattr(tally.Tally, "add", fail)
        with pytest.raises(lx.InputError, match=r"No space left.*LEXJAX_CACHE"):
            lx.cooccurrence(corpus)
    with pytest.raises(lx.InputError, match="no pairs"):
        lx.cooccurrence(corpus, contexts=["smart"], side="left")
    assert {path for path in corpus.folder.iterdir() if path.suffix != ".lock"} == before
    assert lx.cooccurrence(corpus, window=2)["he", "is"] == 4


def test_a_saved_matrix_opens_here_and_in_scipy(tmp_path):
    counts = lx.cooccurrence([[str(n) for n in range(30)]], min_count=1)
    counts.save(tmp_path / "counts.npz")
    assert cells(lx.load_matrix(tmp_path / "counts.npz")) == cells(counts)
    assert (sparse.load_npz(tmp_path / "counts.npz") != counts.matrix).nnz == 0
    assert str(counts).endswith("(of 30 x 30, with 270 cells filled)")


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"windw": 2}, "Did you mean 'window'"), ({"contexts": ["she"]}, "'she' is not in")],
)
def test_mistakes(settings, message):
    with pytest.raises(lx.LexjaxError, match=message):
        lx.cooccurrence(HE, min_count=1, **settings)


def test_counts_with_64_bit_columns_stay_mapped_and_train_alike(topic_lines, monkeypatch):
    method = lx.GloVe(dim=4, epochs=2)
    expected = lx.train(method, topic_lines(), progress=False).matrix
    monkeypatch.setattr("lexjax.corpus.cooccurrence.MOST_NARROW_CELLS", 10)
    columns = lx.cooccurrence(topic_lines()).matrix.indices
    assert (columns.dtype, columns.flags.owndata) == (np.int64, False)
    np.testing.assert_allclose(
        lx.train(method, topic_lines(), progress=False).matrix, expected, atol=1e-5
    )
