import collections
import gc
import os
from concurrent.futures import ThreadPoolExecutor

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st

import lexjax as lx
from lexjax.corpus import draft, encoding, formats, numbering
from lexjax.corpus.cache import corpus_cache
from lexjax.corpus.corpus import ARRAY_FILES, DOCUMENT_START
from lexjax.corpus.loading import load_like
from lexjax.corpus.tokenizer import Tokenizer
from lexjax.corpus.word_lists import read_words


@hypothesis.given(st.text(st.sampled_from("aabBcé ,.  \n"), max_size=200), st.integers(1, 3))
def test_streaming_in_tiny_blocks_matches_the_obvious_way(
    write, decode, monkeypatch, text, min_count
):
    monkeypatch.setattr(formats, "BLOCK_CHARS", 7)
    monkeypatch.setattr(numbering, "BATCH_BYTES", 16)
    monkeypatch.setattr(numbering, "REMEMBERED_CHUNKS", 7)
    monkeypatch.setattr(draft, "BLOCK_TOKENS", 3)
    text += " a a a"
    lines = [Tokenizer()(line) for line in text.split("\n") if line.strip()]
    counts = collections.Counter(word for line in lines for word in line)
    words = sorted((w for w in counts if counts[w] >= min_count), key=lambda w: (-counts[w], w))
    kept = [" ".join(word for word in line if word in words) for line in lines]

    corpus = lx.load_corpus(write("a.txt", text), min_count=min_count)
    assert corpus.vocabulary.words == tuple(words)
    assert corpus.vocabulary.counts.tolist() == [counts[word] for word in words]
    assert decode(corpus) == [line for line in kept if line]
    assert corpus.lines == len(decode(corpus))
    assert corpus.document_ends.tolist() == np.cumsum([len(k.split()) for k in kept]).tolist()
    assert lx.load_corpus(iter(lines), min_count=min_count).hash == corpus.hash


def test_a_very_long_token_is_one_word(write, decode, monkeypatch):
    monkeypatch.setattr(formats, "BLOCK_CHARS", 500)
    text = f"a {'x' * 2000} b"
    assert decode(lx.load_corpus(write("a.txt", text), min_count=1)) == [text]


def test_tokens_are_taken_as_they_are():
    corpus = lx.load_corpus([["New York", "a,b"], ("New York",), np.array(["X"])], min_count=1)
    assert corpus.vocabulary.words == ("New York", "X", "a,b")
    assert corpus.tokenizer is None


def test_vocabulary_cap_and_stop_words(write, decode):
    text = ["The cat saw the dog and the cat ran"]
    assert decode(lx.load_corpus(text, min_count=1, max_vocab=2)) == ["the cat the the cat"]
    for stop_words in ["english", ["THE", "and"], {"the", "and"}, write("stop", "The\r\nand\r\n")]:
        corpus = lx.load_corpus(text, min_count=1, max_vocab=2, stop_words=stop_words)
        assert decode(corpus) == ["cat dog cat"]


def test_documents_of_n_tokens(decode, monkeypatch):
    monkeypatch.setattr(draft, "BLOCK_TOKENS", 2)
    corpus = lx.load_corpus(["a b c d", "e f g"], min_count=1, document=3)
    assert decode(corpus, DOCUMENT_START) == ["a b c", "d e f", "g"]
    assert decode(corpus) == ["a b c", "d", "e f", "g"]
    assert corpus.document_ends.tolist() == [3, 6, 7]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\na a\n\n \n?!\nrare\na\n\n"),
        ("a.csv", "n,text\n1,a a\n,\n2,\n\n3,rare\n4,a\n"),
        ("a.jsonl", '{"text": "a a"}\n\n{"text": null}\n{"text": "rare"}\n{"text": "\\na"}\n'),
        ("one column.csv", 'text\na a\n""\n\nrare\na\n'),
        ("texts", ["a a", "", "rare", "a"]),
        ("tokens", [["a", "a"], [], ["rare"], ["a"]]),
    ],
)
def test_a_document_with_no_words_keeps_its_place_and_a_blank_row_has_none(write, name, content):
    source = write(name, content) if isinstance(content, str) else content
    assert lx.load_corpus(source, min_count=2).document_ends.tolist() == [2, 2, 2, 3]


def test_each_file_is_a_document_even_if_empty(write):
    files = [write(f"{n}.txt", text) for n, text in enumerate(["a\nb", "", "a"])]
    assert lx.load_corpus(files, min_count=1, document="file").document_ends.tolist() == [2, 2, 3]


def test_new_text_is_read_like_the_old_and_known_words_come_first(decode):
    old = lx.load_corpus(["A b the"], min_count=1, lowercase=False, stop_words=["the"])
    new = load_like(old.describe(), old.vocabulary.words, ["the C C b d"], min_count=2)
    assert (new.vocabulary.words, decode(new)) == (("A", "b", "C"), ["C C b"])
    assert new.vocabulary.counts.tolist() == [0, 1, 2]
    stopped = load_like(old.describe(), old.vocabulary.words, ["A b A"], stop_words=["b"])
    assert (decode(stopped), stopped.vocabulary.counts.tolist()) == (["A A"], [2, 0])


def test_empty_new_text_is_refused(write):
    with pytest.raises(lx.InputError, match="empty"):
        load_like({}, ["a"], write("a.txt", "\n"))


def test_the_cache_is_used_until_a_file_or_setting_changes(write, decode, monkeypatch):
    calls, encode = [], encoding.encode
    monkeypatch.setattr(encoding, "encode", lambda *a: calls.append(a) or encode(*a))
    path, stop = write("a.txt", "a B a"), write("stop.txt", "z")

    def load(**settings):
        return decode(lx.load_corpus(path, min_count=1, stop_words=stop, **settings))

    assert load() == load() == ["a b a"]
    assert isinstance(lx.load_corpus(path, min_count=1, stop_words=stop).ids, np.memmap)
    assert len(calls) == 1
    assert load(lowercase=False) == ["a B a"]
    before = path.stat()
    write("a.txt", "a C a")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert load() == ["a c a"]
    write("stop.txt", "c")
    assert load() == ["a a"]


def test_a_damaged_cache_is_rebuilt(write, decode):
    path = write("a.txt", "a b a")
    lx.load_corpus(path, min_count=1)
    next(corpus_cache().glob(f"*/{ARRAY_FILES[0]}")).write_bytes(b"\0")
    assert decode(lx.load_corpus(path, min_count=1)) == ["a b a"]


def test_simultaneous_loads_leave_one_good_cache(write):
    path = write("a.txt", "a b c\n" * 10_000)
    with ThreadPoolExecutor(4) as pool:
        corpora = list(pool.map(lx.load_corpus, [path] * 4))
    assert [len(corpus) for corpus in corpora] == [30_000] * 4
    assert len(list(corpus_cache().iterdir())) == 1


def test_text_from_memory_and_failed_loads_leave_nothing_on_disk(write):
    assert len(lx.load_corpus([["private", "words"]], min_count=1)) == 2
    with pytest.raises(lx.InputError):
        lx.load_corpus(write("a.txt", "a"))
    gc.collect()
    assert not list(corpus_cache().iterdir())


def test_a_cache_that_cannot_be_written_is_named(write, monkeypatch):
    monkeypatch.setenv("LEXJAX_CACHE", str(write("file", "")))
    with pytest.raises(lx.InputError, match="Set LEXJAX_CACHE"):
        lx.load_corpus([["a"]])


def test_text_without_spaces_gets_advice():
    with pytest.warns(UserWarning, match="Segment it first"):
        lx.load_corpus(["我们今天去公园散步了很久，天气非常好而且很暖和。"], min_count=1)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (["a b c"], "min_count=5, but the highest count of any word is 1"),
        ([], "no words"),
        ([[1, 2]], "Give tokens as strings"),
        ([[["a"]]], "Give tokens as strings"),
        ([["a"], "b c"], "where a list of tokens should be"),
        (["a", None], "Give strings throughout"),
        (5, "not a corpus"),
        ("", "path is empty"),
        ("no-such-*.txt", "matches no file"),
        pytest.param("some text " * 99, "put it in a list", id="text as a path"),
        ("wiki-sampel", "Did you mean 'wiki-sample'"),
    ],
)
def test_bad_sources_get_a_message(source, message):
    with pytest.raises(lx.LexjaxError, match=message):
        lx.load_corpus(source)


def test_wiki8_has_its_published_size(data_folder):
    corpus = lx.load_corpus("wiki8", min_count=1)
    assert (len(corpus), corpus.lines) == (16_940_016, 1)
    assert (corpus.vocabulary.counts >= 5).sum() == 67_903


@pytest.mark.parametrize(
    ("name", "settings", "documents"),
    [
        ("enwiki-2015", {"min_count": 1}, 6514),
        ("wiki-articles", {}, 2000),
        ("de-novels", {"document": "file"}, 67),
    ],
)
def test_named_corpora_have_their_documents(data_folder, name, settings, documents):
    assert lx.load_corpus(name, **settings).documents == documents


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffthe\r\n\r\ndon't\r\n1,000\r\n",
        "# Common words\nthe  | an article\n | more\ndon't\n1,000",
        "the, don't; 1,000",
        "the|don't|1,000",
        """['the', "don't", '1,000']""",
        '"the",,\n,,\n"don\'t",,\n"1,000",,',
    ],
)
def test_word_lists_as_people_save_them(write, content):
    assert read_words(write("words", content)) == ("the", "don't", "1,000")


def test_a_word_list_may_hold_marks_but_no_bare_title(write):
    assert read_words(write("words", ',\n"\n|\n#\n#tag\n')) == (",", '"', "|", "#", "#tag")
    with pytest.raises(lx.InputError, match="line 1 has several"):
        read_words(write("words", "My stop words\nthe\nand\n"))
