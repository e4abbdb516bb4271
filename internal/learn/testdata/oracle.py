"""Prints the figures of LightGBM and scikit-learn that the tests quote.

With the argument "time", it times them on the benchmarks' table instead.
"""

import sys
import time

import lightgbm
import numpy as np
from scipy.special import expit, logit
from sklearn import ensemble, linear_model, metrics, preprocessing, svm

TREES = {"learning_rate": 0.05, "num_leaves": 12, "max_depth": 6, "min_data_in_leaf": 30, "lambda_l2": 10,
         "feature_fraction": 0.3, "bagging_fraction": 0.8, "bagging_freq": 1, "verbose": -1, "seed": 1}


def table(rows: int, columns: int, missing: float) -> tuple[np.ndarray, ...]:
    """The same as newTable in data_test.go: inputs, classes, numbers and weights."""
    h = np.arange(rows * (2 * columns + 4), dtype=np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    h = (h ^ h >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    h = (h ^ h >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    u = (((h ^ h >> np.uint64(31)) >> np.uint64(11)) / 2**53).reshape(rows, -1)
    x = 2 * u[:, :columns] + u[:, [-4]] - 1.5
    truth = 2 * x[:, 0] - 1.5 * x[:, 1] + 2 * x[:, 2] * x[:, 3] + 2 * x[:, 4] ** 2 - 1.5
    x[:, ::3][u[:, columns:2 * columns:3] < missing] = np.nan
    return x, 1.0 * (u[:, -3] < expit(truth)), truth + logit(u[:, -2]) / 2, 0.5 + u[:, -1]


def figures() -> None:
    x, classes, numbers, weights = table(6000, 20, 0.3)
    for y, objective, loss in [
        (classes, {"objective": "binary"}, metrics.log_loss),
        (numbers, {"objective": "l2"}, lambda y, f: metrics.mean_squared_error(y, f) / 2),
        (numbers, {"objective": "quantile", "alpha": 0.9}, lambda y, f: metrics.mean_pinball_loss(y, f, alpha=0.9)),
    ]:
        model = lightgbm.train(TREES | objective, lightgbm.Dataset(x[:3000], y[:3000]), 300)
        print(objective, loss(y[3000:], model.predict(x[3000:])))
    forest = ensemble.RandomForestClassifier(min_samples_leaf=5, max_depth=16, max_features=5, random_state=1)
    print("forest", metrics.log_loss(classes[3000:], forest.fit(x[:3000], classes[:3000]).predict_proba(x[3000:])))

    x, classes, numbers, weights = table(500, 5, 0)
    z = preprocessing.scale(x)
    for model, y in [
        (linear_model.LogisticRegression(C=0.1, tol=1e-10), classes),
        (linear_model.Ridge(alpha=10), numbers),
        (linear_model.PoissonRegressor(alpha=10 / weights.sum(), tol=1e-10), classes),
        (svm.LinearSVC(C=0.1, tol=1e-10, intercept_scaling=1000), classes),
    ]:
        model.fit(z, y, sample_weight=weights)
        print(type(model).__name__, np.append(model.coef_, model.intercept_).round(4).tolist())


def times() -> None:
    x, y, _, _ = table(20000, 400, 0.3)
    binary, stop = TREES | {"objective": "binary"}, [lightgbm.early_stopping(30, verbose=False)]
    logistic = linear_model.LogisticRegressionCV(Cs=np.logspace(-4, 0, 7), scoring="neg_log_loss")
    for name, run in {
        "Boost": lambda: lightgbm.train(binary, lightgbm.Dataset(x, y), 300),
        "Boost, 63 bins": lambda: lightgbm.train(binary | {"max_bin": 63}, lightgbm.Dataset(x, y), 300),
        "CrossBoost": lambda: print(min(lightgbm.cv(binary, lightgbm.Dataset(x, y), 1000, callbacks=stop)["valid binary_logloss-mean"])),
        "CrossLinear": lambda: logistic.fit(np.nan_to_num(preprocessing.scale(x)), y),
    }.items():
        started = time.monotonic()
        run()
        print(f"{name}: {time.monotonic() - started:.2f} s")


if __name__ == "__main__":
    times() if sys.argv[1:] == ["time"] else figures()
