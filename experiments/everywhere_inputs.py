"""The inputs of everywhere.py: text that nothing was tuned on, and what is made from it."""

import csv
import json
import zipfile
from pathlib import Path

import numpy as np
from contextual_speed import write_sequences
from everywhere_cases import FEATURES
from gensim.models import Word2Vec

import lexjax as lx
from lexjax.corpus.examples import load_examples
from lexjax.corpus.tokenizer import Tokenizer
from lexjax.datasets.catalogue import DATASETS
from lexjax.datasets.finding import find
from lexjax.files import read_text, text_blocks

SIZES = {"tiny": (400, 80, 200, 20), "large": (None, 500, None, 1000)}
"""How many lines, words on a line, labelled texts and sentences."""


def raw_words() -> list[str]:
    """Wikipedia articles and then German novels, cased and punctuated."""
    articles = "".join(text_blocks(find(DATASETS["wiki-articles"])[0])).split("\n")
    texts = [json.loads(article)["text"] for article in articles if article]
    for path in find(DATASETS["de-novels"]):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                texts += [archive.read(name).decode() for name in sorted(archive.namelist())]
        else:
            texts.append(read_text(path))
    return " ".join(texts).split()


def write_inputs(folder: Path, size: str) -> None:
    count, width, labelled, sentences = SIZES[size]
    words = raw_words()
    lines = [" ".join(words[first : first + width]) for first in range(0, len(words), width)]
    lines, tokenizer = lines[:count], Tokenizer()

    def write(name: str, content: list[str]) -> None:
        (folder / name).write_text("\n".join([*content, ""]), "utf-8")

    folder.mkdir(parents=True, exist_ok=True)
    write("text.txt", lines)
    write("tokens.txt", [" ".join(tokenizer(line)) for line in lines])
    write("sentences.txt", " ".join(lines[:250]).split(". ")[:sentences])

    examples = load_examples("mr")
    chosen = np.random.default_rng(0).permutation(len(examples.texts))[:labelled]
    with (folder / "labelled.csv").open("w", encoding="utf-8", newline="") as file:
        rows = zip(examples.texts[chosen], examples.labels[chosen], strict=True)
        csv.writer(file).writerows([("text", "label"), *rows])

    corpus = lx.load_corpus(folder / "tokens.txt")
    vectors = lx.train(lx.CBOW(dim=300, epochs=2), corpus)
    vectors.export(folder / "vectors.txt")
    write("dictionary.txt", [f"{word} {word}" for word in vectors.words[:5000]])
    tree = lx.train(lx.SGNS(objective="hierarchical", epochs=1, subsample=1e-5), corpus)
    for name, own in {"vectors": vectors, "tree": tree}.items():
        own.save(folder / name)
        own.to_gensim().save(str(folder / f"{name}.kv"), separately=["vectors"])  # To be mapped.
    theirs = Word2Vec(sg=1, hs=1, negative=0)  # Its time to score does not depend on training.
    theirs.build_vocab(corpus_file=str(folder / "tokens.txt"))
    theirs.save(str(folder / "tree.model"))

    (settings,) = FEATURES["mlm"].experiment["methods"]
    method = lx.MaskedLM(**{name: v for name, v in settings.items() if name != "method"})
    write_sequences(method, corpus, folder)
