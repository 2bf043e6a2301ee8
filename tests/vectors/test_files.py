import pickle

import hypothesis
import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import lexjax as lx
from lexjax.corpus.tokenizer import Tokenizer
from lexjax.vectors import native

MATRICES = arrays(
    np.float32, (3, 4), elements=st.floats(width=32, allow_nan=False, allow_infinity=False)
)


def three(words):
    return st.lists(words, min_size=3, max_size=3, unique=True)


@hypothesis.given(three(st.text()), MATRICES)
def test_our_format_keeps_everything(tmp_path, words, matrix):
    extras = {"tokenizer": Tokenizer(turkish_i=True), "info": {"seed": 3}}
    lx.Vectors(words, matrix, counts=np.array([2**40, 2, 1]), **extras).save(tmp_path / "out")
    loaded = lx.load(tmp_path / "out")
    assert (loaded.words, loaded.counts.tolist()) == (tuple(words), [2**40, 2, 1])
    assert {"tokenizer": loaded.tokenizer, "info": loaded.info} == extras
    assert loaded.matrix.tobytes() == matrix.tobytes()


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.txt.gz", "v.bin.bz2"])
@hypothesis.given(words=three(st.text("aé語1.\u00a0", min_size=1)), matrix=MATRICES)
def test_word2vec_files_go_to_gensim_and_back_exactly(tmp_path, name, words, matrix):
    path, binary = tmp_path / name, "bin" in name
    lx.Vectors(words, matrix).save_word2vec_format(path, binary=binary)
    first = lx.load(path)
    theirs = KeyedVectors.load_word2vec_format(path, binary=binary)
    theirs.save_word2vec_format(str(path), binary=binary)  # With no newline after a binary row.
    for loaded in first, lx.load(path):
        assert list(loaded.words) == theirs.index_to_key == words
        np.testing.assert_array_equal(loaded.matrix, matrix)
    np.testing.assert_array_equal(theirs.vectors, matrix)


def test_saving_replaces_only_our_own_file(royals, write):
    notes = write("out/notes.txt", "mine")
    lx.Vectors(["old"], [[1]]).save(notes.parent)
    royals.save(notes.parent)
    assert lx.load(notes.parent).words == royals.words
    assert sorted(path.name for path in notes.parent.iterdir()) == ["notes.txt", native.FILE_NAME]


@pytest.mark.parametrize("binary", [False, True])
def test_a_word_with_a_space_is_refused_before_writing(write, binary):
    path = write("v", "old")
    with pytest.raises(lx.InputError, match="new york"):
        lx.Vectors(["a", "new york"], np.eye(2)).save_word2vec_format(path, binary)
    assert path.read_text() == "old"


@pytest.mark.parametrize("start", ["", "3 2\n", "\ufeff3 2\r\n"])
def test_text_with_or_without_a_header(write, start):
    vectors = lx.load(write("v", start + "the 1 2 \r\n. . . 3 4\n\n.\u00a0.\t5 6e0"))
    assert vectors.words == ("the", ". . .", ".\u00a0.")
    assert vectors.matrix.tolist() == [[1, 2], [3, 4], [5, 6]]


def test_text_with_bare_carriage_returns(write):
    assert lx.load(write("v", "2 2\ra 1 2\rb 3 4\r")).matrix.tolist() == [[1, 2], [3, 4]]


def test_of_a_repeated_word_the_first_is_kept(write):
    with pytest.warns(UserWarning, match="repeats 1"):
        assert lx.load(write("v", "a 1 2\na 3 4\n")).matrix.tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        *[(f"2 3\ncat {row}\n", "line 2") for row in ["0.5", "1 2", "1 2 3 4", "1 x 3"]],
        ("3 2\na 1 2\nb 3 4\n", "promises 3 words, but it holds 2"),
        ("999999999999 300\n", "no vectors"),
        ("1 999999999\n", "dimension"),
        ("", "no vectors"),
        ("a 1 2\nb nan 1\n", "NaN"),
        (b"2 2\na " + bytes(8) + b"\nb " + bytes(5), "breaks off"),
        (b"\xba\x16\x4f\x2f\x0c\0\0\0", "fastText"),
        (pickle.dumps([]), "pickle"),
        (b"caf\xe9 1 2\n", "not utf-8"),
    ],
)
def test_bad_files_get_a_message(write, content, message):
    with pytest.raises(lx.InputError, match=message):
        lx.load(write("v", content))


def test_missing_damaged_and_newer_folders(royals, tmp_path, monkeypatch):
    for path in tmp_path, tmp_path / "nothing":
        with pytest.raises(lx.NotFoundError, match="does not exist"):
            lx.load(path)
    with monkeypatch.context() as patch:
        patch.setattr(native, "FORMAT_VERSION", 99)
        royals.save(tmp_path)
    with pytest.raises(lx.InputError, match="newer lexjax"):
        lx.load(tmp_path)
    file = tmp_path / native.FILE_NAME
    file.write_bytes(file.read_bytes()[:-4])
    with pytest.raises(lx.InputError, match="damaged"):
        lx.load(tmp_path)
