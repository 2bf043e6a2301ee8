"""Files that list words: one to a line, or between spaces, commas, semicolons or bars."""

import re
from pathlib import Path

from lexjax.errors import InputError
from lexjax.files import read_text

_COMMENT = re.compile(r"^\s*# .*|(?:^|\s)\| .*")  # The second is as in Snowball's lists.
_WORD = re.compile(r"""'(\S+?)'(?=[,\]]|$)|((?:[^\s,;|"\[\]]|(?<=\d),(?=\d{3}\b))+)""")


def read_words(path: Path) -> tuple[str, ...]:
    lines = {}
    for number, text in enumerate(read_text(path.expanduser()).split("\n"), 1):
        text = _COMMENT.sub("", text).strip()
        words = ["".join(groups) for groups in _WORD.findall(text)]
        if words := words or [text] * (len(text) == 1):  # A lone mark is a word.
            lines[number] = words
    several = [number for number, words in lines.items() if len(words) > 1]
    if several and 2 * len(several) < len(lines):
        raise InputError(
            f"{path} has a word on each line, but line {several[0]} has several. If it is a title, "
            "put '# ' before it."
        )
    return tuple(word for words in lines.values() for word in words)
