"""gensim in its fastest form: `corpus_file`, and a worker for each core.

python run_gensim.py TEXT OUT SEED sgns|cbow|hierarchical|fasttext DIM [EPOCHS]
python run_gensim.py analogies VECTORS QUESTIONS
python run_gensim.py loop TEXT PAIRS "[[RATE, SUBSAMPLE, WINDOW], ...]"
"""

import json
import os
import sys

from gensim.models import FastText, KeyedVectors, Word2Vec

# The other standard settings are gensim's defaults. The rates are word2vec's and fastText's.
MODELS = {
    "sgns": (Word2Vec, {"sg": 1, "alpha": 0.025}),
    "cbow": (Word2Vec, {"sg": 0, "alpha": 0.05}),
    "hierarchical": (Word2Vec, {"sg": 1, "alpha": 0.025, "hs": 1, "negative": 0, "epochs": 1}),
    "fasttext": (FastText, {"sg": 1, "alpha": 0.05, "sample": 1e-4, "ns_exponent": 0.5}),
}


def train(text: str, out: str, seed: str, method: str, dim: str, epochs: str = "") -> None:
    model, settings = MODELS[method]
    settings |= {"epochs": int(epochs)} if epochs else {}
    workers = len(os.sched_getaffinity(0))
    trained = model(
        corpus_file=text, vector_size=int(dim), seed=int(seed), workers=workers, **settings
    )
    trained.wv.save(out)


def loop(text: str, pairs: str, trials: str) -> list[float]:
    workers, scores = len(os.sched_getaffinity(0)), []
    for alpha, sample, window in json.loads(trials):
        trained = Word2Vec(
            corpus_file=text, sg=1, alpha=alpha, sample=sample, window=window, workers=workers
        )
        scores.append(float(trained.wv.evaluate_word_pairs(pairs)[1][0]))
    return scores


if __name__ == "__main__":
    if sys.argv[1] == "analogies":
        print(KeyedVectors.load(sys.argv[2]).evaluate_word_analogies(sys.argv[3])[0])
    elif sys.argv[1] == "loop":
        print(loop(*sys.argv[2:]))
    else:
        train(*sys.argv[1:])
