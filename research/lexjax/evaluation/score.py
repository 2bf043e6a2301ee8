"""What the harness returns, and the rules it scored by."""

import dataclasses
import math
from typing import Any, Literal

import numpy as np
from jaxtyping import Float

from lexjax.settings import Pooling, Settings, setting

DEFAULT_TASKS = ("ws353", "simlex", "google")
TUNING_TASKS = ("men-dev", "simverb-dev", "msr")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Protocol(Settings):
    """The rules of scoring. The defaults are gensim's, but for `unseen_words`."""

    evaluator: Literal["lexjax", "gensim", "word2vec", "glove"] = "lexjax"
    """Whose rules for matching words and leaving out answers to follow."""
    restrict_vocab: int | Literal["auto"] | None = setting("auto", low=1)
    """Only this many of the most frequent words are known. None: all. auto: the evaluator's."""
    case_insensitive: bool = True
    """Match words whatever their case. The most frequent spelling supplies the vector."""
    unseen_words: bool = True
    """Let vectors with n-grams, such as fastText's, supply any other word, but not as an answer."""
    analogy: Literal["3cosadd", "3cosmul", "3cosavg", "lrcos"] = "3cosadd"
    """How the answers to an analogy are ranked. The last two see all other pairs of its section."""
    outliers: Literal["accuracy", "position"] = "accuracy"
    """Whether the outlier is found, or the share of its cluster that is ranked before it."""
    pooling: Pooling = "mean"
    """How a text's vector is made from its words'."""
    classifier: Literal["linear", "frozen", "tuned"] = "linear"
    """Logistic regression on pooled vectors, or a small network on a frozen or tuned table."""
    target: str | None = None
    """For translation: the other language's vectors."""
    retrieval: Literal["csls", "cosine"] = "csls"
    """How translations are ranked."""

    @property
    def limit(self) -> int | None:
        if isinstance(self.restrict_vocab, str):
            return {"word2vec": 30_000, "glove": None}.get(self.evaluator, 300_000)
        return self.restrict_vocab


@dataclasses.dataclass(frozen=True)
class Score:
    """One set of vectors on one task. A figure that the answered items cannot give is NaN."""

    task: str
    metric: str
    """'spearman', 'accuracy', 'purity', 'position', or the analogy rule whose accuracy it is."""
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
            "protocol": dataclasses.asdict(self.protocol) | {"restrict_vocab": self.protocol.limit},
            "sections": [section.as_dict() for section in self.sections],
        }
