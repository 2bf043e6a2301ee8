import unicodedata

import hypothesis
import pytest
from hypothesis import strategies as st

from lexjax.corpus.tokenizer import Tokenizer


@pytest.mark.parametrize(
    ("text", "settings", "words"),
    [
        ("हिन्दी भाषा।", {}, ["हिन्दी", "भाषा"]),
        ("Çocuk üç", {}, ["çocuk", "üç"]),
        ("İstanbul'da", {}, ["istanbul'da"]),
        ("IŞIK İz", {"turkish_i": True}, ["ışık", "iz"]),
        ("ΟΔΟΣ.", {}, ["οδος"]),
        ("می\u200cخواهم", {}, ["می\u200cخواهم"]),
        ("cafe\u0301 Straße", {}, ["café", "straße"]),
        ("Don’t, e-mail _me_ new_york!", {}, ["don't", "e", "mail", "me", "new_york"]),
        ("3.14 1,000. end.Start", {}, ["3.14", "1,000", "end", "start"]),
        ("hy\u00adphen ❤️", {}, ["hyphen"]),
        ("Hello, World", {"lowercase": False}, ["Hello", "World"]),
        ("C++ a-b,\u00a0c", {"split": "whitespace"}, ["c++", "a-b,", "c"]),
    ],
)
def test_words(text, settings, words):
    assert Tokenizer(**settings)(text) == words


@hypothesis.given(st.text(st.sampled_from("aAéÉİıΣßक्ि' -_1.")))
def test_composed_and_decomposed_text_give_the_same_stable_words(text):
    tokenize = Tokenizer()
    words = tokenize(text)
    assert tokenize(unicodedata.normalize("NFD", text)) == words
    assert tokenize(" ".join(words)) == words


@hypothesis.given(
    st.text("aé1'_.,-<\u0338\u0301’Σ", max_size=6), st.sampled_from(["words", "whitespace"])
)
@hypothesis.settings(max_examples=500)
def test_edges_are_never_part_of_a_word(text, split):
    tokenizer = Tokenizer(split=split)
    assert tokenizer(text.strip(tokenizer.edges)) == tokenizer(text)
