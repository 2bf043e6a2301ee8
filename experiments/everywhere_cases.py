"""What everywhere.py times. Each feature runs in a folder of inputs, and writes to `out`."""

from typing import Any, NamedTuple

BERT = "google-bert/bert-base-uncased"


class Feature(NamedTuple):
    title: str
    python: str
    """After `import lexjax as lx`."""
    command: str | None = None
    experiment: dict[str, Any] | None = None
    peer: str | None = None
    """A script in peers/, and its arguments."""
    peer_name: str = "gensim"
    is_scored: bool = False


def training(
    title: str, kind: str, peer: str | None, peer_name: str = "gensim", **settings: Any
) -> Feature:
    method = {"MaskedLM": "mlm"}.get(kind, kind.lower())
    text = "text.txt" if peer and "text.txt" in peer else "tokens.txt"
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in settings.items())
    return Feature(
        title,
        f"lx.train(lx.{kind}(**{settings}), '{text}', progress=False).save('out')",
        f"train {method} {flags} --corpus {text} --out out --quiet",
        {"corpus": text, "methods": [{"method": method, **settings}], "tasks": "ws353"},
        peer,
        peer_name,
        is_scored=kind not in ("MaskedLM", "ELMo"),
    )


_USUAL = {"negatives": 5, "subsample": 1e-3}
_SCIPY, _STANFORD = "SciPy, scikit-learn", "Stanford GloVe"
FEATURES = {
    "sgns": training("SGNS", "SGNS", "gensim tokens.txt out 0 sgns 100 2", epochs=2, **_USUAL),
    "cbow": training("CBOW", "CBOW", "gensim tokens.txt out 0 cbow 100", epochs=5, **_USUAL),
    "hierarchical": training(
        "Hierarchical softmax",
        "SGNS",
        "gensim tokens.txt out 0 hierarchical 100 2",
        objective="hierarchical",
        path_nodes=8,
        subsample=1e-3,
        epochs=2,
    ),
    "fasttext": training(
        "fastText",
        "FastText",
        "gensim tokens.txt out 0 fasttext 100 2",
        negatives=5,
        subsample=1e-4,
        epochs=2,
    ),
    "glove": training("GloVe", "GloVe", "glove tokens.txt out 0 train 4", _STANFORD, epochs=2),
    "ppmi": training("PPMI", "PPMI", "sklearn tokens.txt out 0 ppmi", _SCIPY)._replace(
        is_scored=False
    ),
    "svd": training(
        "SVD", "SVD", "sklearn tokens.txt out 0 svd 200", _SCIPY, dim=200, window=2, weights="flat"
    ),
    "lsa": training("LSA", "LSA", "sklearn text.txt out 0 lsa 200", _SCIPY, dim=200, min_df=5),
    "mlm": training(
        "Masked LM",
        "MaskedLM",
        "transformers train sequences.npz sequences.json",
        "transformers",
        architecture="bert",
        epochs=0.02,
        words=1000,
    ),
    "elmo": training("ELMo", "ELMo", None, epochs=0.005, words=1000),
    "count": Feature(
        "Counting",
        "lx.cooccurrence('tokens.txt', window=10, weights='harmonic').save('out')",
        "count --window 10 --weights harmonic --corpus tokens.txt --out out",
        peer="glove tokens.txt out 0 count",
        peer_name=_STANFORD,
    ),
    "phrases": Feature(
        "Finding phrases", "lx.load_corpus('tokens.txt', phrases=1)", peer="uses phrases"
    ),
    "tfidf": Feature(
        "TF-IDF",
        "lx.TfIdf().fit('text.txt').save('out')",
        "vectorize tfidf --corpus text.txt --out out",
        peer="sklearn text.txt out 0 tfidf",
        peer_name="scikit-learn",
    ),
    "transform": Feature(
        "TF-IDF, and then 200 texts one at a time",
        "fitted = lx.TfIdf().fit('text.txt')\n"
        "for text in list(open('sentences.txt'))[:200]: fitted.transform([text])",
        peer="uses transform",
        peer_name="scikit-learn",
    ),
    "eval": Feature(
        "Scoring three tasks",
        "lx.evaluate(lx.load('vectors'))",
        "eval vectors",
        {"methods": [{"vectors": "vectors"}]},
        "uses evaluate",
    ),
    "query": Feature(
        "One query",
        "lx.load('vectors').most_similar('two')",
        "query vectors two",
        peer="uses query",
    ),
    "convert": Feature(
        "Text to binary",
        "lx.load('vectors.txt').export('out', 'word2vec-binary')",
        "convert vectors.txt out --format word2vec-binary",
        peer="uses convert",
    ),
    "overlap": Feature(
        "Overlap of neighbours",
        "lx.neighbour_overlap(lx.load('vectors'), lx.load('tree'))",
        "overlap vectors tree",
        peer="uses overlap",
    ),
    "embed": Feature(
        "Document vectors",
        "import numpy; numpy.save('out', lx.embed_documents('vectors', 'text.txt'))",
        "embed vectors --corpus text.txt --out out",
        peer="uses embed",
    ),
    "score": Feature(
        "Log-probability of text",
        "lx.log_probability('tree', 'tokens.txt')",
        "score tree --corpus tokens.txt",
        peer="uses score",
    ),
    "plot": Feature(
        "A t-SNE map",
        "lx.save_map(lx.load('vectors'), 'out.html')",
        "plot vectors --out out.html",
        peer="uses plot",
        peer_name="scikit-learn",
    ),
    "translate": Feature(
        "Translating a word",
        "lx.Translator('vectors', 'tree', 'dictionary.txt').translate(['two'])",
        "translate vectors tree --dictionary dictionary.txt --words two",
        peer="uses translate",
        peer_name="NumPy",
    ),
    "classify": Feature(
        "Training a classifier",
        "lx.train_classifier('labelled.csv', 'vectors').vectors.save('out')",
        "classify labelled.csv --vectors vectors --out out",
        peer="torch labelled.csv vectors.kv out",
        peer_name="PyTorch",
    ),
    "bert": Feature(
        "Encoding with BERT-base",
        f"lx.load_encoder('{BERT}').encode(open('sentences.txt'))",
        f"embed {BERT} --corpus sentences.txt --out out",
        peer=f"transformers encode {BERT} sentences.txt",
        peer_name="transformers",
    ),
}
