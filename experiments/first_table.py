"""SGNS or CBOW? Trains both, and prints their scores and some neighbours.

python experiments/first_table.py [CORPUS]
"""

import sys

import lexjax as lx
from lexjax.cli.main import plain_messages
from lexjax.evaluation.score import DEFAULT_TASKS
from lexjax.evaluation.tasks import load_task


def main(source: str = "wiki-sample") -> None:
    corpus = lx.load_corpus(source)
    print(corpus, file=sys.stderr)
    tasks = [load_task(name) for name in DEFAULT_TASKS]
    rows = {"SGNS": lx.train(lx.SGNS(), corpus), "CBOW": lx.train(lx.CBOW(), corpus)}
    print(lx.score_table(lx.compare(rows, tasks)))

    familiar = [word for word in ("war", "music", "two", "french") if word in rows["SGNS"]]
    for word in familiar or corpus.vocabulary.words[:3]:
        print(f"\nNearest to {word}:")
        for name, vectors in rows.items():
            print(f"  {name}:", ", ".join(near for near, _ in vectors.most_similar(word, topn=6)))


if __name__ == "__main__":
    with plain_messages():
        main(*sys.argv[1:2])
