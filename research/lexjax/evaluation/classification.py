"""Text classification. Validation texts make every choice, and test labels none."""

import dataclasses
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from lexjax.corpus.examples import Examples, Fold
from lexjax.evaluation.lexicon import Lexicon
from lexjax.evaluation.score import Protocol
from lexjax.evaluation.sentences import Words, for_texts, pooler_of, terms_of, vectorizer_of
from lexjax.evaluation.task import AccuracyTask, Attempt
from lexjax.extras import require
from lexjax.vectors.matrices import Matrix, lengths
from lexjax.vectors.vectors import Vectors

if TYPE_CHECKING:
    from lexjax.corpus.terms import BagOfWords

Labels = Sequence[str] | np.ndarray
_STRENGTHS = 10.0 ** np.arange(-1, 4)  # A text's weight against the penalty, for rows of length 1.


@dataclasses.dataclass(frozen=True)
class ClassificationTask(AccuracyTask):
    examples: Examples

    IS_OF_TEXTS: ClassVar = True

    def subjects(self) -> Sequence[Sequence[str]]:
        return [(text,) for text in self.examples.texts[self.examples.tested]]

    def describe(self, item: int) -> tuple[str, str]:
        number = self.examples.tested[item]
        return self.examples.texts[number], str(self.examples.labels[number])

    def attempt(self, lexicon: Lexicon, protocol: Protocol) -> Attempt:
        if protocol.classifier != "linear":
            frozen = protocol.classifier == "frozen"
            return self.by_network(for_texts(lexicon), frozen, lexicon.vectors.info.get("seed", 0))
        if vectorizer := vectorizer_of(lexicon.vectors):
            return self.by_counts(vectorizer, terms_of(lexicon.vectors, self.examples.texts))
        texts, folds = self.examples.texts, self.examples.folds
        pooler = pooler_of(lexicon)
        if len(folds) == 1:
            features = pooler.fit(texts[folds[0].training])(texts)
        else:
            features = pooler.fit_and_pool(texts)

        def predict(fold: Fold) -> Labels:
            seen = features[fold.training]
            spread = np.where(seen.std(axis=0) > 0, seen.std(axis=0), 1) * seen.shape[1] ** 0.5
            return self.linear((features - seen.mean(axis=0)) / spread, fold)

        return self.by(predict)

    def by(self, predict: Callable[[Fold], Labels]) -> Attempt:
        """`predict` learns from a fold, and gives the labels of its test texts."""
        guesses, tested = np.empty_like(self.examples.labels), self.examples.tested
        for fold in self.examples.folds:
            guesses[fold.test] = predict(fold)
        return Attempt((guesses == self.examples.labels)[tested].astype(float), guesses[tested])

    def by_counts(self, vectorizer: "BagOfWords", words: Words) -> Attempt:
        def predict(fold: Fold) -> Labels:
            fitted = vectorizer.fit([words[number] for number in fold.training])
            features = fitted.transform(words).matrix.astype(np.float32)
            return self.linear(features / lengths(features[fold.training]).mean(), fold)

        return self.by(predict)

    def by_network(self, vectors: Vectors | None, frozen: bool, seed: int) -> Attempt:
        require("flax", "contextual")
        from lexjax.models.classifier import fit

        def predict(fold: Fold) -> Labels:
            classifier = fit(self.examples, fold, vectors, frozen=frozen, seed=seed)
            return classifier.predict(self.examples.texts[fold.test])

        return self.by(predict)

    def linear(self, features: Matrix, fold: Fold) -> Labels:
        """Logistic regression, with its penalty eased while the validation loss falls."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        names, labels = np.unique(self.examples.labels, return_inverse=True)
        best, guesses = np.inf, np.empty(0, int)
        model = LogisticRegression(warm_start=True, max_iter=200)
        for strength in _STRENGTHS:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                weights = np.full(len(fold.training), strength)
                model.fit(features[fold.training], labels[fold.training], weights)
            chances = model.predict_proba(features[fold.validation])
            right = chances[labels[fold.validation, None] == model.classes_]
            if (loss := -np.log(np.maximum(right, 1e-12)).sum()) >= best:
                break
            best, guesses = loss, model.predict(features[fold.test])
        return names[guesses]
