import pytest
from scipy.stats import spearmanr
from sklearn.metrics import recall_score

from tests.engine.assays.cfdna.cohort import edited, example, held_out, sheet

COUNT, SAMPLES, CURVES = "Score and mutation count", "The test set, sample by sample", "Decision curves"


def test_score_against_count_is_spearmans_among_the_cancers():
    cancers = held_out().query("cancer")
    rho, p = spearmanr(cancers["mutation count"], cancers["score"])
    section = example()[COUNT]
    assert dict(section.facts)["Spearman correlation"] == f"{rho:.3f}, p = {p:.3f}"
    groups = cancers.groupby(cancers["mutation count"].clip(upper=5))["score"]
    assert [row[1:] for row in section.tables[0].rows] == [(len(s), pytest.approx(s.median())) for _, s in groups]


def test_each_sample_has_its_diagnosis_mutation_and_call_and_untested_is_not_negative(tmp_path):
    frame, whole = held_out().copy(), sheet()
    whole.loc[frame.index[:4], "mutation"] = frame.loc[frame.index[:4], "mutation"] = "not tested"
    section = edited(whole, tmp_path)[SAMPLES]
    rows = section.tables[0].rows
    assert sorted((*row[:3], row[4]) for row in rows) == [
        (name, own.diagnosis, own.mutation, "Demo positive" if own.positive else "Demo negative")
        for name, own in frame.iterrows()
    ]
    tiles = {(int(left), int(low)): bars.tone for bars in section.charts[0].bars for left, _, low, _ in bars.spans}
    tones = {"positive": "cancer", "negative": "benign", "not tested": "grid"}
    for at, (_, diagnosis, mutation, _, call) in enumerate(rows):
        assert [tiles[at, row] for row in (2, 1, 0)] == [diagnosis, tones[mutation], tones[call.split()[1]]]
    missed = frame.query("cancer and mutation == 'negative'")["positive"]
    assert section.facts[0][1] == f"{len(missed)}, of which the ensemble calls {missed.sum()} positive"


def test_ensemble_and_mutation_are_compared_on_the_test_set_alone():
    frame, section = held_out(), example()[CURVES]
    mutation = frame["mutation"] == "positive"
    calls = (frame["positive"], mutation, frame["positive"] | mutation)
    for row, bars, called in zip(section.tables[0].rows, section.charts[0].bars, calls, strict=True):
        expected = pytest.approx([recall_score(frame["cancer"], called, pos_label=side) for side in (True, False)])
        assert list(row[1:]) == expected and [span[1] for span in bars.spans] == expected


def test_each_names_the_column_that_it_lacks(tmp_path):
    sections = edited(sheet().drop(columns=["mutation", "mutation count"]), tmp_path)
    assert "(column mutation count)" in sections[COUNT].text
    assert all("(column mutation)" in sections[title].text for title in (SAMPLES, CURVES))
