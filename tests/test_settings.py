import numpy as np
import pytest

import lexjax as lx


@pytest.mark.parametrize("method", [lx.SGNS, lx.CBOW])
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("negatives", 0),
        ("dim", 0),
        ("dim", 2.5),
        ("dim", "100"),
        ("dim", True),
        ("dim", 10**400),
        ("window", -1),
        ("epochs", 0),
        ("learning_rate", 0),
        ("learning_rate", float("nan")),
        ("learning_rate", float("inf")),
        ("subsample", 2),
        ("output", "both"),
    ],
)
def test_a_bad_setting_is_refused_by_name(method, name, value):
    with pytest.raises(lx.InputError, match=f"{name}=.*Give"):
        method(**{name: value})


def test_values_become_plain_python_numbers():
    method = lx.SGNS(dim=np.int64(8), subsample=0, window=3.0)
    assert [type(v) for v in (method.dim, method.subsample, method.window)] == [int, float, int]


def test_a_mistyped_corpus_setting_gets_the_nearest_name():
    with pytest.raises(lx.InputError, match="Did you mean 'min_count'"):
        lx.load_corpus([["a"]], mincount=1)
