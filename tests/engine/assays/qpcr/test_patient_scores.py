import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from tests.helpers import trained


def test_each_held_out_sample_is_drawn_at_the_score_of_a_model_that_never_saw_it(tmp_path):
    samples, markers = pd.Index([f"S{n:02}" for n in range(40)], name="sample"), ["PCA3", "miR-17-3p"]
    cancer = pd.Series(np.arange(40) % 5 < 3, samples)
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), samples, markers).add(cancer * 1.5, axis=0)
    values.to_csv(tmp_path / "data.csv")
    cancer.map({True: "cancer", False: "benign"}).rename("diagnosis").to_csv(tmp_path / "sheet.csv")
    options = {"classifier": "bayes", "select": False, "repeats": 1}
    training = trained(*tmp_path.glob("*.csv"), answers={"values": "expression"}, **options)
    sections = {section.title: section for section in training.document.sections}
    section = sections["Scores of the 25% held out"]
    names, diagnoses, *panels = map(list, zip(*section.tables[0].rows, strict=True))

    assert diagnoses == ["benign"] * 4 + ["cancer"] * 6 and cancer[names].tolist() == [False] * 4 + [True] * 6
    for scores, chart, own in zip(panels, section.charts, (markers, ["PCA3"]), strict=True):
        model = GaussianNB(priors=[0.5, 0.5]).fit(values[own].drop(names), cancer.drop(names))
        expected = pytest.approx(model.predict_proba(values.loc[names, own])[:, 1], abs=0.03)  # the grid may smooth
        rings, dots = chart.points
        assert scores == expected and [*rings.y, *dots.y] == expected and len(rings.y) == 4
    assert "Optimistic" in section.text
    assert sections["Classifiers on single markers"].text.startswith("Not run")
