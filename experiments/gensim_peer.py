"""gensim's side of speed.py, in its fastest form.

python gensim_peer.py sgns|cbow DIM SEED TEXT OUT
python gensim_peer.py analogies VECTORS QUESTIONS
"""

import os
import sys

from gensim.models import KeyedVectors, Word2Vec


def train(method: str, dim: str, seed: str, text: str, out: str) -> None:
    """The other standard settings are gensim's defaults. The rates are word2vec's."""
    model = Word2Vec(
        corpus_file=text,
        sg=method == "sgns",
        alpha=0.025 if method == "sgns" else 0.05,
        vector_size=int(dim),
        seed=int(seed),
        workers=len(os.sched_getaffinity(0)),
    )
    model.wv.save(out)


if __name__ == "__main__":
    if sys.argv[1] == "analogies":
        print(KeyedVectors.load(sys.argv[2]).evaluate_word_analogies(sys.argv[3])[0])
    else:
        train(*sys.argv[1:])
