"""What a run is made of, and the name that this gives it."""

import dataclasses
import functools
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lexjax import fingerprint
from lexjax.corpus.corpus import Corpus
from lexjax.corpus.loading import load_corpus
from lexjax.corpus.settings import CorpusSettings
from lexjax.errors import InputError
from lexjax.models.sources import deciding_files, is_checkpoint
from lexjax.runs.kinds import Kind
from lexjax.settings import MAX_DEVICES, MAX_SEED, Settings, check_names, setting, split_settings
from lexjax.vectors.formats.recognising import locate

MAX_RUNS = 10_000
_NAMING_FILES = ("pretrained", "words")
SOURCES = ("method", "corpus")


@dataclasses.dataclass(frozen=True, kw_only=True)
class RunSettings(Settings):
    seed: int = setting(0, low=0, high=MAX_SEED)
    devices: int = setting(1, low=1, high=MAX_DEVICES)
    """One core each, unless a file says otherwise, so that no result depends on the machine."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Run:
    """A method with its settings, a corpus and a seed; or else the path of existing vectors."""

    method: str | None = None
    vectors: str | None = None
    settings: dict[str, Any] = dataclasses.field(default_factory=dict)
    """All of the method's, as they were asked for."""
    given: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The settings of the method and the corpus that are not at their defaults."""
    corpus: str | list[str] | None = None
    corpus_settings: dict[str, Any] = dataclasses.field(default_factory=dict)
    seed: int = 0
    devices: int = 1
    data: str = ""
    """A hash of the encoded corpus and any other input, or of the vectors' file."""
    code: str = ""

    @functools.cached_property
    def row(self) -> str:
        """The same for runs that differ only in their seed."""
        deciding = [self.method, self.settings, self.corpus_settings, self.devices]
        return fingerprint.of_values([*deciding, self.data, self.code])

    @functools.cached_property
    def id(self) -> str:
        kind = (self.method or "vectors").rpartition(":")[2].lower()
        return f"{kind}-{fingerprint.of_values([self.row, self.seed])[:12]}"

    @property
    def family(self) -> str:
        """The same for runs that share a factorisation."""
        sharing = self.method and Kind(self.method).sharing
        if not sharing:
            return self.id
        before = self.settings | dict.fromkeys(sharing.after)
        return fingerprint.of_values([self.method, before, self.data, self.seed])

    def __str__(self) -> str:
        if self.vectors:
            return self.vectors
        values = {"corpus": self.corpus, **self.given, "seed": self.seed}
        return " ".join([str(self.method), *(f"{k}={brief(v)}" for k, v in values.items())])


@dataclasses.dataclass(frozen=True)
class WordList:
    """The words on which the rows of a table are compared."""

    source: dict[str, Any] | None = dataclasses.field(compare=False)
    """A corpus with its settings, or vectors. None: every item counts."""
    hash: str
    place: Path | str | None
    """The folder of the encoded corpus, or the vectors."""


class Resolver:
    """Turns names and paths into runs. It reads each corpus, file and method's code only once."""

    def __init__(self) -> None:
        self._corpus = functools.cache(_load)
        self._code = functools.cache(Kind.code)
        self._file = functools.cache(_hash_of_files)
        self._words = functools.cache(_hash_of_words)

    def run(self, values: Mapping[str, Any], listed: Mapping[str, Sequence[Any]] = {}) -> Run:
        """From a method, a corpus and settings, or from vectors.

        `listed` holds the values of the runs with which it could share a factorisation or the like.
        """
        if "vectors" in values:
            path = str(values["vectors"])
            return Run(vectors=path, data=self._file(path), code=self._readers)
        kind = Kind.named(values.get("method"))
        method, text, own = checked_settings(kind, values)
        corpus, settings = self.corpus(values), vars(method)
        if (sharing := kind.sharing) and settings[sharing.bound] is None:
            bounded = sharing.after[0]
            settings = settings | {
                sharing.bound: int(max([settings[bounded], *listed.get(bounded, [])]))
            }
        inputs = [
            self._file(v) for k, v in settings.items() if k in _NAMING_FILES and isinstance(v, str)
        ]
        return Run(
            method=kind.name,
            settings=_as_json(settings),
            given=_as_json(method.changed() | text.changed()),
            corpus=_places(values),
            corpus_settings=corpus.settings,
            seed=own.seed if kind.is_seeded else 0,
            devices=own.devices,
            data=fingerprint.of_values([corpus.hash, *inputs]) if inputs else corpus.hash,
            code=self._code(kind),
        )

    def corpus(self, values: Mapping[str, Any]) -> Corpus:
        return self._corpus(json.dumps(_places(values)), _text_settings(values))

    def word_list(self, values: Mapping[str, Any] | None) -> WordList:
        """The vocabulary of the corpus or the vectors among `values`."""
        if values is None:
            return WordList(None, "all", None)
        if "vectors" in values:
            path = str(values["vectors"])
            return WordList({"vectors": path}, self._file(path), path)
        corpus = self.corpus(values)
        source = _as_json({"corpus": _places(values), **_text_settings(values).changed()})
        return WordList(source, self._words(corpus), corpus.folder)

    def named_word_list(self, vocabulary: object) -> WordList:
        """From what a file gives as its `vocabulary`."""
        if not isinstance(vocabulary, dict):
            return self.word_list(
                None if str(vocabulary).lower() == "all" else {"corpus": vocabulary}
            )
        check_names(vocabulary, ["corpus", "vectors", *CorpusSettings.names()])
        return self.word_list(vocabulary)

    @functools.cached_property
    def _readers(self) -> str:
        return fingerprint.of_code("lexjax.models.loading")


def setting_kinds(kind: Kind) -> tuple[type[Settings], ...]:
    return kind.settings, CorpusSettings, RunSettings


def setting_names(kind: Kind) -> list[str]:
    return [*SOURCES, *(name for settings in setting_kinds(kind) for name in settings.names())]


def checked_settings(kind: Kind, values: Mapping[str, Any]) -> tuple[Any, ...]:
    """Those of the method, of the corpus and of the run."""
    kinds = setting_kinds(kind)
    check_names(values, setting_names(kind))
    groups = split_settings({k: v for k, v in values.items() if k not in SOURCES}, *kinds)
    return tuple(settings(**group) for settings, group in zip(kinds, groups, strict=True))


def brief(value: object) -> str:
    """A setting's value, for a label."""
    if isinstance(value, list):
        return ",".join(map(str, value[:3])) + ",..." * (len(value) > 3)
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _places(values: Mapping[str, Any]) -> str | list[str]:
    corpus = values.get("corpus")
    places = corpus if isinstance(corpus, list) else [corpus]
    if not places or not all(isinstance(place, str | int | os.PathLike) for place in places):
        raise InputError(
            f"corpus={corpus!r:.60} cannot be used. Give a path, or a name from `lexjax data`."
        )
    return list(map(str, places)) if len(places) > 1 else str(places[0])


def _text_settings(values: Mapping[str, Any]) -> CorpusSettings:
    return CorpusSettings(**{k: values[k] for k in CorpusSettings.names() if k in values})


def _load(places_as_json: str, text: CorpusSettings) -> Corpus:
    places = json.loads(places_as_json)
    return load_corpus(
        list(map(Path, places)) if isinstance(places, list) else places, **vars(text)
    )


def _hash_of_words(corpus: Corpus) -> str:
    return fingerprint.of_values(
        [corpus.vocabulary.words, corpus.tokenizer and vars(corpus.tokenizer)]
    )


def _hash_of_files(name: str) -> str:
    member = None if is_checkpoint(name) else locate(name)[1]
    hashes = map(fingerprint.of_file, deciding_files(name))
    return fingerprint.of_values([*hashes, *filter(None, [member])])


def _as_json(values: dict[str, Any]) -> dict[str, Any]:
    """As they will be when read back from a Record."""
    return json.loads(json.dumps(values))
