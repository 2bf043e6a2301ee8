"""What the harness returns, and the rules it scored by."""

import dataclasses
import math
from typing import Any, Literal

import numpy as np
from jaxtyping import Float

from lexjax.settings import Settings, setting

DEFAULT_TASKS = ("ws353", "simlex", "google")
TUNING_TASKS = ("men-dev", "simverb-dev", "msr")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Protocol(Settings):
    """The rules of scoring. The defaults are gensim's, but for `unseen_words`."""

    restrict_vocab: int | None = setting(300_000, low=1)
    """Only this many of the most frequent words are known, and can be answers. None: all."""
    case_insensitive: bool = True
    """Match words whatever their case. The most frequent spelling supplies the vector."""
    unseen_words: bool = True
    """Let vectors with n-grams, such as fastText's, supply any other word, but not as an answer."""
    analogy: Literal["3cosadd", "3cosmul"] = "3cosadd"
    """How the answers to an analogy are ranked."""


@dataclasses.dataclass(frozen=True)
class Score:
    """One set of vectors on one task. A figure that the answered items cannot give is NaN."""

    task: str
    metric: str
    """'spearman', 'accuracy', or the accuracy of '3cosadd' or '3cosmul'."""
    value: float
    """Over the answered items: those whose words are all known."""
    interval: tuple[float, float]
    """The 95% bootstrap interval of `value`, over the items."""
    answered: int
    asked: int
    overall: float
    """Over all items, with an unanswered question wrong and an unanswered pair at cosine 0."""
    protocol: Protocol
    outcomes: Float[np.ndarray, " asked"] = dataclasses.field(repr=False, compare=False)
    """For each item its cosine, or 1 if right and 0 if wrong; NaN if unanswered."""
    sections: tuple["Score", ...] = dataclasses.field(default=(), repr=False)

    def as_dict(self) -> dict[str, Any]:
        """Everything but the outcomes, in values that JSON can hold: None stands for NaN."""

        def plain(number: float) -> float | None:
            return None if math.isnan(number) else number

        return {
            "task": self.task,
            "metric": self.metric,
            "value": plain(self.value),
            "interval": [plain(end) for end in self.interval],
            "answered": self.answered,
            "asked": self.asked,
            "overall": plain(self.overall),
            "protocol": dataclasses.asdict(self.protocol),
            "sections": [section.as_dict() for section in self.sections],
        }
