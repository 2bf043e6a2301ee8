"""What is a Kneser-Ney bigram model's loss on the text that ELMo holds out, and on its classes?

python experiments/bigram.py [CORPUS]
"""

import sys

import numpy as np
from scipy import sparse

import lexjax as lx
from lexjax.corpus.corpus import DOCUMENT_START
from lexjax.training.hardware import Hardware

DISCOUNT = 0.75


def loss(counts: sparse.csr_array, given: np.ndarray, targets: np.ndarray) -> float:
    totals, kinds = counts.sum(axis=1)[given], np.diff(counts.indptr)[given]
    continuing = (counts > 0).sum(axis=0) + 1
    fallback = continuing[targets] / continuing.sum()
    seen = np.maximum(counts[given, targets] - DISCOUNT, 0) + DISCOUNT * kinds * fallback
    return float(-np.log(np.where(totals > 0, seen / np.maximum(totals, 1), fallback)).mean())


def main(source: str = "wiki8") -> None:
    corpus, method = lx.load_corpus(source), lx.ELMo()
    first_held = len(corpus) - len(method.prepare(corpus, Hardware.find()).notes.held_out.ids)
    places = np.flatnonzero(corpus.starts != DOCUMENT_START)
    is_held, losses = places >= first_held, []
    for before, after in (places - 1, places), (places, places - 1):
        given, targets = corpus.ids[before], np.minimum(corpus.ids[after], method.targets)
        cells = np.ones((~is_held).sum()), (given[~is_held], targets[~is_held])
        counts = sparse.csr_array(cells, (len(corpus.vocabulary), method.targets + 1))
        losses.append(loss(counts, given[is_held], targets[is_held]))
    print(
        f"{np.mean(losses):.3f} nats over both directions: perplexity {np.exp(np.mean(losses)):.0f}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:2])
