import collections
import itertools

import hypothesis
from hypothesis import strategies as st

import lexjax as lx
from lexjax.corpus import draft
from lexjax.corpus.loading import load_like


def word2phrase(lines, min_count, threshold):
    words = collections.Counter(itertools.chain(*lines))
    pairs = collections.Counter(itertools.chain(*map(itertools.pairwise, lines)))
    for line in map(collections.deque, lines):
        joined = []
        while line:
            a, b = line.popleft(), line[0] if line else None
            score = b and (pairs[a, b] - min_count) * words.total() / (words[a] * words[b])
            joined.append(f"{a}_{line.popleft()}" if b and score > threshold else a)
        yield joined


@hypothesis.given(
    st.lists(st.lists(st.sampled_from(["a", "a", "b", "c", "a_b"]), min_size=4), min_size=2),
    st.integers(1, 3),
    st.sampled_from([0, 0.5, 1]),
    st.integers(1, 9),
)
def test_passes_match_the_obvious_way(decode, monkeypatch, lines, passes, threshold, block):
    monkeypatch.setattr(draft, "BLOCK_TOKENS", block)
    corpus = lx.load_corpus(lines, min_count=1, phrases=passes, phrase_threshold=threshold)
    assert decode(load_like(corpus.describe(), (), lines, min_count=1)) == decode(corpus)
    for _ in range(passes):
        lines = list(word2phrase(lines, 1, threshold))
    assert decode(corpus) == list(map(" ".join, lines))


def test_wikipedia_has_its_phrases():
    words = set(lx.load_corpus("wiki-sample", phrases=2).vocabulary.words)
    assert {"new_york", "united_states", "world_war_ii"} <= words
    assert not {"of_the", "in_the"} & words
