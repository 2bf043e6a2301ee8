"""Making the corpora that have no download of their own from their public sources."""

import bz2
import itertools
import json
import re
import tarfile
from collections.abc import Iterator
from pathlib import Path

_ARTICLE = re.compile(r'^<doc id="(\d+)" url="(.*?)" title="([^\n]*)">\n(.*?)^</doc>', re.M | re.S)
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def wiki8(files: list[Path]) -> Iterator[bytes]:
    """Lower case, digits spelt out, each run of a-z after one space, cut at 10^8 bytes."""
    spell = str.maketrans({str(digit): f" {name} " for digit, name in enumerate(_DIGITS)})
    room = 100_000_000
    for *_, text in _articles(files):
        words = re.findall("[a-z]+", text.lower().translate(spell))
        piece = " ".join(["", *words]).encode()[:room]
        room -= len(piece)
        yield piece


def wiki8_articles(files: list[Path]) -> Iterator[bytes]:
    return (article.lstrip() + b"\n" for article in wiki8(files) if article)


def wiki_articles(files: list[Path]) -> Iterator[bytes]:
    for number, url, title, text in itertools.islice(_articles(files), 2000):
        yield _json_line(id=int(number), url=url, title=title, text=text.strip())


def wiki_sample(files: list[Path]) -> Iterator[bytes]:
    """The articles of a MediaWiki dump, with gensim's removal of the markup."""
    from gensim.corpora.wikicorpus import extract_pages, filter_wiki

    with bz2.open(files[0]) as dump:
        for title, markup, _ in extract_pages(dump, filter_namespaces=("0",)):
            text = filter_wiki(markup)
            if len(text.split()) >= 50:  # The rest are redirects.
                yield _json_line(title=title, text=text)


def _articles(files: list[Path]) -> Iterator[tuple[str, str, str, str]]:
    for file in files:
        for content in _unpacked(file) if file.name.endswith(".tar.xz") else [file.read_bytes()]:
            yield from _ARTICLE.findall(content.decode())


def _unpacked(archive: Path) -> Iterator[bytes]:
    with tarfile.open(archive, "r|xz") as members:
        yield from (file.read() for member in members if (file := members.extractfile(member)))


def _json_line(**record: str | int) -> bytes:
    return json.dumps(record, ensure_ascii=False).encode() + b"\n"
