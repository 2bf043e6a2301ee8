"""`lexjax query`."""

import re
from collections.abc import Container
from typing import Annotated

import tyro

import lexjax as lx
from lexjax.columns import align


def query(
    vectors: Annotated[str, tyro.conf.arg(metavar="VECTORS")],
    expression: Annotated[list[str], tyro.conf.arg(metavar="EXPRESSION")],
    /,
    topn: int = 10,
) -> None:
    """Print the words nearest to a word, or to a sum such as "king - man + woman".

    Args:
        vectors: A saved folder, or a word2vec or GloVe file.
        expression: Words joined by + and -.
        topn: How many words to print.
    """
    loaded = lx.load(vectors)
    positive, negative = parse_expression(" ".join(expression), loaded)
    nearest = loaded.most_similar(positive, negative, topn)
    print(align([[word, f"{cosine:.4f}"] for word, cosine in nearest]))


def parse_expression(expression: str, known: Container[str]) -> tuple[list[str], list[str]]:
    """The words added and the words taken away.

    Signs need no spaces around them, except that e-mail is a word: a hyphen inside a run of
    characters is a minus only if the run has a plus too.
    """
    terms: dict[str, list[str]] = {"+": [], "-": []}
    sign = "+"
    for chunk in expression.replace("−", " - ").split():
        signs = r"([+-])" if re.search(r"\w\+\w", chunk) else r"^([+-])"
        for part in [chunk] if chunk in known else filter(None, re.split(signs, chunk)):
            if part in terms:
                sign = part
            else:
                terms[sign].append(part)
                sign = "+"
    return terms["+"], terms["-"]
