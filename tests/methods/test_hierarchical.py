import heapq

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st

import lexjax as lx
from lexjax.methods import likelihood
from lexjax.methods.hierarchical import Tree, huffman_turns


@hypothesis.given(st.lists(st.integers(0, 1000), min_size=2, max_size=40))
def test_the_tree_is_a_shortest_code(counts):
    tree = Tree.from_turns(huffman_turns(np.array(counts)))
    assert (0.5**tree.lengths).sum() == pytest.approx(1)
    heap, shortest = sorted(counts), 0
    while len(heap) > 1:
        shortest += (joined := heapq.heappop(heap) + heapq.heappop(heap))
        heapq.heappush(heap, joined)
    assert tree.lengths @ counts == shortest


@pytest.mark.parametrize("method", ["SGNS", "CBOW"])
def test_log_probabilities_are_gensims_on_its_model(gensim, topic_lines, monkeypatch, method):
    monkeypatch.setattr(likelihood, "_TOKENS_AT_ONCE", 7)
    options = {"sg": method == "SGNS", "hs": 1, "negative": 0, "window": 3, "vector_size": 8}
    peer = gensim.models.Word2Vec(topic_lines(), workers=1, sample=0, **options)
    words = peer.wv.index_to_key
    turns = np.zeros(2 * len(words) - 2, np.int32)
    for row, word in enumerate(words):
        nodes, sides = (peer.wv.get_vecattr(word, name).astype(int) for name in ("point", "code"))
        turns[[*(len(words) + nodes[1:]), row]] = 2 * nodes + sides
    vectors = lx.Vectors(
        words,
        peer.wv.vectors,
        model={"turns": turns, "nodes": peer.syn1, "is_cbow": np.array([method == "CBOW"])},
        info={"settings": {"window": 3}, "corpus": {}},
    )
    texts = [*topic_lines(lines=4), ["a0", "unknown", "a1", "a2"], ["unknown"]]
    expected = peer.score(texts, total_sentences=len(texts))
    # gensim reads its logarithms from a table, a few places too low.
    np.testing.assert_allclose(lx.log_probability(vectors, texts), expected, rtol=0.03)


def test_a_trained_models_probabilities_add_up_to_one(topic_lines, tmp_path):
    lx.train(lx.SGNS(dim=8, objective="hierarchical"), topic_lines(), progress=False).save(tmp_path)
    vectors = lx.load(tmp_path)
    # With all inputs alike, a word next to itself is predicted twice from that one context.
    alike = lx.Vectors(vectors.words, vectors[["a0"] * 20], model=vectors.model, info=vectors.info)
    chances = np.exp(lx.log_probability(alike, [[word] * 2 for word in vectors]) / 2)
    assert chances.sum() == pytest.approx(1, abs=1e-5)
    assert chances[[word[0] == "a" for word in vectors]].sum() > 0.95
    assert lx.log_probability(vectors, [["a0"], ["unknown"]]).tolist() == [0, 0]
    assert lx.log_probability(vectors, [["unknown"]]).tolist() == [0]


@pytest.mark.parametrize("top_nodes", [0, 1, 9, 255])
def test_log_probabilities_are_the_sums_along_each_path(monkeypatch, top_nodes):
    monkeypatch.setattr(likelihood, "_MOST_TOP_NODES", top_nodes)
    random, words = np.random.default_rng(0), [f"w{n}" for n in range(30)]
    turns = huffman_turns(3000 // np.arange(1, 31) ** 2)
    inputs, nodes = random.normal(size=(2, 30, 6)).astype(np.float32)
    model = {"turns": turns, "nodes": nodes, "is_cbow": np.array([False])}
    vectors = lx.Vectors(words, inputs, model=model, info={"settings": {"window": 2}, "corpus": {}})

    def climb(child, context):
        if child == len(turns):
            return 0
        node, side = divmod(turns[child], 2)
        logit = (-1) ** side * nodes[node] @ inputs[context]
        return climb(len(words) + node, context) - np.logaddexp(0, -logit)

    texts = [random.integers(30, size=size) for size in (1, 2, 7, 900)]
    expected = [
        sum(
            climb(text[i], text[j])
            for i in range(len(text))
            for j in range(max(0, i - 2), min(len(text), i + 3))
            if i != j
        )
        for text in texts
    ]
    found = lx.log_probability(vectors, [[words[id] for id in text] for text in texts])
    np.testing.assert_allclose(found, expected, rtol=1e-5)
