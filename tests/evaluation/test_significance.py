import numpy as np
import pytest
import scipy.stats

from lexjax.evaluation import statistics
from lexjax.evaluation.significance import Sample, among_the_best, interval, p_value

ITEMS = 200


def test_influences_are_the_effects_of_leaving_an_item_out():
    random = np.random.default_rng(0)
    ratings = random.integers(5, size=400).astype(float)
    cosines = np.where(random.random(400) < 0.2, 0, ratings + 2 * random.normal(size=400))
    whole = scipy.stats.spearmanr(cosines, ratings)[0]
    without = [scipy.stats.spearmanr(*np.delete([cosines, ratings], n, 1))[0] for n in range(400)]
    influences = statistics.spearman_influences(cosines, ratings)
    np.testing.assert_allclose(influences, whole - np.array(without), atol=1e-4)
    assert interval(Sample.of([whole], influences[None])) == pytest.approx(
        statistics.spearman_interval(cosines, ratings), abs=0.01
    )


def simulated(random, kind, methods, seeds, own, luck, gain=0):
    """Methods share the items' difficulty. Each has its `own` taste, and each seed its `luck`."""
    truth = random.normal(size=ITEMS)
    shared, samples = random.normal(size=ITEMS), []
    for method in range(methods):
        taste = shared + own * random.normal(size=ITEMS)
        skills = 0.7 + gain * (method == 0) + luck * random.normal(size=(seeds, 1))
        noise = taste + 0.5 * random.normal(size=(seeds, ITEMS))
        if kind == "accuracy":
            right = (skills + noise > 0).astype(float)
            values = right.mean(axis=1)
            influences = [statistics.accuracy_influences(r, np.ones(ITEMS)) for r in right]
        else:
            values = [statistics.spearman(c, truth) for c in skills * truth + noise]
            influences = [statistics.spearman_influences(c, truth) for c in skills * truth + noise]
        samples.append(Sample.of(values, np.array(influences)))
    return samples


@pytest.mark.parametrize(
    ("kind", "seeds", "own", "luck"),
    [
        ("accuracy", 5, 0, 0),
        ("accuracy", 5, 0, 0.2),
        ("accuracy", 3, 0.7, 0),
        ("accuracy", 3, 0.7, 0.15),
        ("accuracy", 1, 0.7, 0),
        ("spearman", 3, 0.5, 0.05),
    ],
)
def test_equal_methods_are_told_apart_5_percent_of_the_time(kind, seeds, own, luck):
    random, trials = np.random.default_rng(0), 1500 if kind == "spearman" else 4000
    p_values = [p_value(*simulated(random, kind, 2, seeds, own, luck)) for _ in range(trials)]
    assert np.mean(np.array(p_values) < 0.05) == pytest.approx(0.05, abs=0.015)


def test_a_table_of_equals_is_seldom_split_and_a_better_method_stands_alone():
    def tables(count, gain):
        random = np.random.default_rng(1)
        return [
            among_the_best(simulated(random, "accuracy", 6, 3, 0.5, 0.05, gain))
            for _ in range(count)
        ]

    assert 0.01 < np.mean([not bold.all() for bold in tables(1000, 0)]) < 0.06
    assert np.mean([bold.tolist() == [True] + [False] * 5 for bold in tables(100, 1)]) > 0.9


def test_seeds_that_tie_by_luck_do_not_make_one_item_significant():
    def sample(*missed):
        right = [1.0 - np.isin(np.arange(ITEMS), items) for items in missed]
        influences = [statistics.accuracy_influences(r, np.ones(ITEMS)) for r in right]
        return Sample.of([r.mean() for r in right], np.array(influences))

    assert p_value(sample([0], [1]), sample([0, 2], [1, 3])) > 0.1


def test_identical_rows_are_both_best():
    sample = Sample.of([0.5], np.array([[0.1, -0.1]]))
    assert among_the_best([sample, sample]).all()
