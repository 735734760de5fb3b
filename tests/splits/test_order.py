import numpy as np
import pandas as pd

from graftwise.splits import canonical_order, row_keys


def test_order_ignores_the_file_and_what_patients_were_called():
    rng = np.random.default_rng(0)
    values = rng.integers(0, 3, (90, 2)).astype(float)  # with many identical rows
    patients, weight = rng.permutation(np.arange(90) // 2), rng.random(90)

    def arranged(rows, names):
        order, numbers = canonical_order(
            row_keys(values[rows].T), names[patients[rows]], weight[rows]
        )
        return rows[order].tolist(), numbers.tolist()

    rows, numbers = arranged(np.arange(90), np.arange(45))
    assert arranged(rng.permutation(90), rng.permutation(45)) == (rows, numbers)
    assert numbers == (np.arange(90) // 2).tolist()
    assert (patients[rows][::2] == patients[rows][1::2]).all()


def test_equal_values_hash_alike_however_they_are_stored():
    plain = row_keys([np.array([0.0, np.nan, 1.0])])
    assert len(set(plain)) == 3
    assert (row_keys([np.array([-0.0, -np.nan, 1.0])]) == plain).all()
    assert (row_keys([pd.Series([0, None, 1], dtype="Int64")]) == plain).all()
    first, second = (pd.Categorical(list("aba"), list(order)) for order in ("ab", "ba"))
    assert (row_keys([pd.Series(first)]) == row_keys([pd.Series(second)])).all()


def test_values_that_change_columns_make_another_row():
    assert len(set(row_keys([np.array([1.0, 2.0]), np.array([2.0, 1.0])]))) == 2


def test_hashing_leaves_the_values_alone():
    values = np.array([np.nan, 1.0])
    row_keys([values])
    assert np.isnan(values[0])
