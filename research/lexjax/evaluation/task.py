"""What the harness asks of a task, and what all tasks with right and wrong answers share."""

import abc
import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from lexjax.evaluation.lexicon import Lexicon
from lexjax.evaluation.score import Protocol, Score
from lexjax.evaluation.statistics import accuracy_influences, accuracy_interval

Outcomes = Float[np.ndarray, " asked"]


class Mistake(NamedTuple):
    question: str
    expected: str
    given: str


class Attempt(NamedTuple):
    outcomes: Outcomes
    guesses: Sequence[str] | np.ndarray


@dataclasses.dataclass(frozen=True)
class Task(abc.ABC):
    name: str

    UNANSWERED: ClassVar = 0.0
    """The outcome of an item that counts, but is not answered."""
    IS_OF_TEXTS: ClassVar = False

    def under(self, protocol: Protocol) -> "Task":
        """The task with the items that this protocol asks."""
        return self

    @abc.abstractmethod
    def subjects(self) -> Sequence[Sequence[str]]:
        """The words or texts that each item is about."""

    def items(self) -> set[tuple[str, ...]]:
        """To find those that two tasks share."""
        return {tuple(sorted(map(str.casefold, own))) for own in self.subjects()}

    def answerable(self, lexicon: Lexicon) -> Bool[np.ndarray, " asked"]:
        """It goes by the words alone. Any text can be answered, whatever words it has."""
        return np.ones(len(self.subjects()), bool)

    @abc.abstractmethod
    def outcomes(self, lexicon: Lexicon, protocol: Protocol) -> Outcomes:
        """NaN where an item is not answered."""

    def score(self, outcomes: Outcomes, protocol: Protocol) -> Score:
        members: dict[str, list[int]] = {}
        for number, section in enumerate(self.section_names()):
            members.setdefault(section, []).append(number)
        sections = tuple(
            dataclasses.replace(self.part(outcomes, np.array(items), protocol), task=name)
            for name, items in members.items()
            if name
        )
        whole = self.part(outcomes, np.arange(len(outcomes)), protocol)
        return dataclasses.replace(whole, sections=sections)

    def section_names(self) -> Sequence[str]:
        return ()

    @abc.abstractmethod
    def part(self, outcomes: Outcomes, items: np.ndarray, protocol: Protocol) -> Score:
        """The score over some of the items."""

    @abc.abstractmethod
    def influences(self, outcomes: Outcomes) -> Float[np.ndarray, " units"]:
        """How far each independent unit of the answered items moves the score."""

    @abc.abstractmethod
    def mistakes(self, lexicon: Lexicon, protocol: Protocol) -> list[Mistake]: ...


@dataclasses.dataclass(frozen=True)
class AccuracyTask(Task):
    """Its score is the mean of the outcomes, which lie between 0 and 1."""

    @abc.abstractmethod
    def attempt(self, lexicon: Lexicon, protocol: Protocol) -> Attempt: ...

    @abc.abstractmethod
    def describe(self, item: int) -> tuple[str, str]:
        """The question and its right answer."""

    def metric(self, protocol: Protocol) -> str:
        return "accuracy"

    def groups(self) -> Sequence[object]:
        """Items of one group tend to be right or wrong together."""
        return range(len(self.subjects()))

    def outcomes(self, lexicon: Lexicon, protocol: Protocol) -> Outcomes:
        return self.attempt(lexicon, protocol).outcomes

    def mistakes(self, lexicon: Lexicon, protocol: Protocol) -> list[Mistake]:
        outcomes, guesses = self.attempt(lexicon, protocol)
        return [
            Mistake(*self.describe(n), str(guesses[n]))
            for n in np.flatnonzero(outcomes < 1).tolist()
        ]

    def part(self, outcomes: Outcomes, items: np.ndarray, protocol: Protocol) -> Score:
        own = outcomes[items]
        right, answered = _by_unit(own, self._units[items])
        return Score(
            task=self.name,
            metric=self.metric(protocol),
            value=float(right.sum() / answered.sum()) if len(right) else math.nan,
            interval=accuracy_interval(right, answered),
            answered=int(answered.sum()),
            asked=len(own),
            overall=float(np.nan_to_num(own, nan=self.UNANSWERED).mean()),
            protocol=protocol,
            outcomes=own,
        )

    def influences(self, outcomes: Outcomes) -> Float[np.ndarray, " units"]:
        return accuracy_influences(*_by_unit(outcomes, self._units))

    @functools.cached_property
    def _units(self) -> Int[np.ndarray, " asked"]:
        numbers: dict[object, int] = {}
        return np.array([numbers.setdefault(group, len(numbers)) for group in self.groups()])


def _by_unit(
    outcomes: Outcomes, units: Int[np.ndarray, " asked"]
) -> tuple[Float[np.ndarray, " units"], Int[np.ndarray, " units"]]:
    """How many of each unit's items were right, and how many were answered."""
    known = ~np.isnan(outcomes)
    _, places, answered = np.unique(units[known], return_inverse=True, return_counts=True)
    return np.bincount(places, outcomes[known]), answered
