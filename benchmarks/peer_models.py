"""The peers of `accuracy.py` and `survival_accuracy.py`: what an analyst would fit elsewhere.

They take a raw frame, as our estimators do. imodels and scikit-survival run in environments of
their own, which have no Graftwise, so this file imports none.
"""

import warnings

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, lars_path
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

RULES, POINTS = 10, 5


class Peer:
    """A model of a numeric matrix: a flag for each level of a category, and medians for blanks."""

    fills = True

    def fit(self, X, y):
        self.levels_ = {
            name: list(column.dropna().astype(str).unique())
            for name, column in X.items()
            if not pd.api.types.is_numeric_dtype(column)
        }
        self.owners_ = np.array([n for n in X for _ in self.levels_.get(n, [n])], dtype=object)
        self.medians_ = pd.DataFrame(self._raw(X)).median().fillna(0).to_numpy()
        self._fit(self._matrix(X), y)
        return self

    def predict_proba(self, X):
        risk = self._risk(self._matrix(X))
        return np.column_stack([1 - risk, risk])

    def _raw(self, X):
        parts = [
            pd.Index(self.levels_[name]).get_indexer(column.astype(str))[:, None]
            == np.arange(len(self.levels_[name]))
            if name in self.levels_
            else column.to_numpy(float, na_value=np.nan)[:, None]
            for name, column in X.items()
        ]
        return np.hstack(parts, dtype=float)

    def _matrix(self, X):
        raw = self._raw(X)
        return np.where(np.isnan(raw), self.medians_, raw) if self.fills else raw

    def _risk(self, matrix):
        return self.model_.predict_proba(matrix)[:, 1]


class LassoCard(Peer):
    """Rules at deciles; the first ten on the lasso's path; ridge refit; whole points up to 5."""

    def _fit(self, matrix, y):
        deciles = np.quantile(matrix, np.arange(1, 10) / 10, axis=0)
        rules = [
            (j, cut)
            for j, column in enumerate(matrix.T)
            # A flag has its rule however rare it is.
            for cut in np.unique(deciles[:, j] if len(np.unique(column)) > 2 else column.min())
            if cut < column.max()
        ]
        columns, cuts = map(np.array, zip(*rules, strict=True))
        met = 1.0 * (matrix[:, columns] > cuts)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # rules can be duplicates
            centred = met - met.mean(axis=0)
            path = lars_path(centred, y - y.mean(), method="lasso", max_iter=4 * RULES)[2]
        full = np.flatnonzero(np.count_nonzero(path, axis=0) >= RULES)
        kept = np.flatnonzero(path[:, full[0] if len(full) else -1])
        ridge = LogisticRegression(C=0.1).fit(met[:, kept], y)
        self.scale_ = np.abs(ridge.coef_).max() / POINTS
        self.points_ = (ridge.coef_[0] / self.scale_).round()
        # Rounding must not move the mean of the log-odds.
        lost = (ridge.coef_[0] - self.scale_ * self.points_) @ met[:, kept].mean(axis=0)
        self.intercept_ = ridge.intercept_[0] + lost
        self.columns_, self.cuts_ = columns[kept], cuts[kept]

    def _risk(self, matrix):
        total = (matrix[:, self.columns_] > self.cuts_) @ self.points_
        return expit(self.intercept_ + self.scale_ * total)

    def variables(self):
        return len(set(self.owners_[self.columns_[self.points_ != 0]]))


class Ridge(Peer):
    """On every variable, standardised, with the penalty chosen by five-fold log-loss."""

    def _fit(self, matrix, y):
        search = LogisticRegressionCV(
            Cs=np.logspace(-3, 1, 9), cv=5, scoring="neg_log_loss", max_iter=1000
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)  # of attributes that are not used here
            self.model_ = make_pipeline(StandardScaler(), search).fit(matrix, y)


class RandomForest(Peer):
    def _fit(self, matrix, y):
        self.model_ = RandomForestClassifier(200, min_samples_leaf=5, random_state=0).fit(matrix, y)


class XGBoost(Peer):
    fills = False

    def _fit(self, matrix, y):
        from xgboost import XGBClassifier

        self.model_ = XGBClassifier(
            n_estimators=150 if len(y) < 1000 else 300,
            learning_rate=0.03,
            max_depth=2 if len(y) < 1000 else 4,
            subsample=0.8,
            colsample_bytree=0.5,
            n_jobs=1,
            random_state=0,
        ).fit(matrix, y)


class Imodels:
    """`FastRiskScoreClassifier` with ten rules, which it makes from the raw frame itself."""

    def fit(self, X, y):
        from imodels import FastRiskScoreClassifier

        self.model_ = FastRiskScoreClassifier(k=RULES, max_points=POINTS).fit(X, y)
        return self

    def predict_proba(self, X):
        return self.model_.predict_proba(X)

    def variables(self):
        rules = self.model_.binarizer_.rules_
        return len({rules[j][0] for j in np.flatnonzero(self.model_.coef_)})


# Each with what it can learn from a value's being blank. By default, ours learn nothing.
PEERS = {
    "lasso-card": (LassoCard, "A blank takes the median, and so scores that value's points."),
    "ridge": (Ridge, "A blank takes the median, and has no flag."),
    "random-forest": (RandomForest, "A blank takes the median, whose spike a tree can pick out."),
    "xgboost": (XGBoost, "It learns from blanks: each split learns which way to send them."),
    "imodels": (Imodels, 'It learns from blanks: "is missing" is one of its rules.'),
}


class SurvivalPeer(Peer):
    def predict_risk(self, X, times):
        curves = self.model_.predict_survival_function(self._matrix(X), return_array=True)
        curves = np.column_stack([np.ones(len(X)), curves])
        return 1 - curves[:, np.searchsorted(self.times_, times, "right")]


class RandomSurvivalForest(SurvivalPeer):
    def _fit(self, matrix, y):
        from sksurv.ensemble import RandomSurvivalForest

        self.model_ = RandomSurvivalForest(200, min_samples_leaf=5, random_state=0).fit(matrix, y)
        self.times_ = self.model_.unique_times_


class RidgeCox(SurvivalPeer):
    """On every variable, standardised, with the penalty chosen by five-fold concordance."""

    def _fit(self, matrix, y):
        from sksurv.linear_model import CoxPHSurvivalAnalysis

        scaler = StandardScaler().fit(matrix)
        search = GridSearchCV(CoxPHSurvivalAnalysis(), {"alpha": [1.0, 10.0, 100.0]})
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of a fold that has no pair to compare
            best = search.fit(scaler.transform(matrix), y).best_estimator_
        self.model_, self.times_ = make_pipeline(scaler, best), best.unique_times_


SURVIVAL_PEERS = {"scikit-survival forest": RandomSurvivalForest, "scikit-survival Cox": RidgeCox}


def measured(protocol: dict, make, X, y, size: str, variables=None) -> dict:
    """The protocol's measures and, for a card, the mean of `variables` over its fits."""
    fitted = []

    def kept():
        fitted.append(make())
        return fitted[-1] if variables else fitted.pop()

    found = protocol["measure"](kept, X, y, size)
    return found | {"variables": np.mean([*map(variables, fitted)]) if variables else np.nan}
