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
