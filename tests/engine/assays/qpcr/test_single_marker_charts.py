import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from engine.assays.qpcr.training.selection import Data
from engine.assays.qpcr.training.single_markers import classifier_section
from engine.core.jobs import UNWATCHED


def test_each_marker_and_classifier_has_a_curve_an_auc_and_an_accuracy():
    cancer = np.arange(48) < 30
    values = np.random.default_rng(1).normal(size=(48, 4)) + np.outer(cancer, [0.8, -3, 0, 1.6])
    data = Data(list("ABCD"), values, cancer, np.arange(48).astype(str))
    *curves, areas, accuracies = classifier_section(data, 1, UNWATCHED).charts
    names = [name for _, name in areas.y.ticks]
    assert names == list("BDAC") and areas.x.ticks[-1][1] == "Logistic"
    assert [sum(not line.dashed for line in chart.lines) for chart in curves] == [4] * 6

    for row, name in enumerate(names):
        x = values[:, ["ABCD".index(name)]]

        def chances(known, unseen, x=x):
            model = make_pipeline(MinMaxScaler(), LogisticRegression(class_weight="balanced"))
            return model.fit(x[known], cancer[known]).predict_proba(x[unseen])[:, 1]

        known, test = data.folds(4, 1)[0]
        area = roc_auc_score(cancer[test], chances(known, test))
        right = sum(((chances(*split) >= 0.5) == cancer[split[1]]).sum() for split in data.folds(5, 1))
        assert (areas.heat.rows[row][-1], accuracies.heat.rows[row][-1]) == pytest.approx((area, right / 48), abs=1e-3)
        if row < 3:
            assert f"{name} {area:.2f}" in [line.label for line in curves[-1].lines]
