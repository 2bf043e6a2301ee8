"""Queries as people type them: sums such as "king - man + woman", and misspelt words."""

import itertools
import re
from collections.abc import Container, Mapping

_LONGEST_GUESSED = 40


def parse_expression(expression: str, known: Container[str]) -> tuple[list[str], list[str]]:
    """The words added and the words taken away.

    Signs need no spaces around them, except that e-mail is a word: a hyphen inside a run of
    characters is a minus only if the run has a plus too.
    """
    if expression in known:
        return [expression], []
    terms: dict[str, list[str]] = {"+": [], "-": []}
    sign = "+"
    for chunk in re.sub(r"−|(?<!\S)[–—]", " - ", expression).split():
        signs = r"([+-])" if re.search(r"\w\+\w", chunk) else r"^([+-])"
        is_word = chunk in known and chunk not in terms
        for part in [chunk] if is_word else filter(None, re.split(signs, chunk)):
            if part in terms:
                sign = part
            else:
                terms[sign].append(part)
                sign = "+"
    return terms["+"], terms["-"]


def similar_spellings(word: str, rows: Mapping[str, int], most: int = 3) -> list[str]:
    """Known words in another case, and then the most frequent that are one slip away."""
    if len(word) > _LONGEST_GUESSED:
        return []
    letters = set("".join([word, "_-'", *itertools.islice(rows, 2000)]))
    cases = {word.lower(), word.capitalize(), word.upper(), word.title().replace(" ", "_")}
    slips = set()
    for form in {word, word.lower(), word.capitalize()}:
        for head, tail in ((form[:n], form[n:]) for n in range(len(form) + 1)):
            slips |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
            slips |= {head + letter + rest for letter in letters for rest in (tail, tail[1:])}
    known = [spelling for spelling in cases | slips if spelling in rows]
    return sorted(known, key=lambda spelling: (spelling not in cases, rows[spelling]))[:most]
