import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from engine.assays.cfdna import genome
from engine.assays.cfdna.readers.annotations import read_marker_list
from engine.assays.cfdna.study.analysis import Study
from engine.assays.cfdna.study.run import run_study
from engine.assays.cfdna.tracks import SpillFile, make_track
from engine.assays.cfdna.training.discovery import discover, write_bed
from engine.core.jobs import UNWATCHED
from engine.core.options import Choices
from engine.domain.context import Context
from engine.workflow.examples import example_cohort
from engine.workflow.models.library import find_model
from tests.helpers import pool, write_noise_genomes


def study(*paths, **options):
    document, found = run_study(pool(*paths), find_model("cfdna-demo"), Choices(options), Context(), UNWATCHED)
    return document, found, {section.title: section for section in document.sections}


@pytest.mark.parametrize("fdr", [1e-5, 0.01])
def test_markers_equal_scipys_welch_and_benjamini_hochberg_with_missing_values(fdr, tmp_path):
    random = np.random.default_rng(1)
    values = random.normal(0.5, 0.05, (28, 1500))
    values[:14, :300] += np.linspace(-0.4, 0.4, 300)
    values[random.random(values.shape) < np.r_[[0.4] * 14, [0.08] * 14][:, None]] = np.nan
    values = values.astype(np.float32)
    keys = genome.make_keys(np.arange(1500) // 100, np.arange(1500) % 100 * 1500)
    tracks = [make_track(SpillFile(), keys, row, [0] * 24, np.empty(0)) for row in values]
    found = discover(tracks[:14], tracks[14:], [(keys[0], keys[9])], Choices({"max_fdr": fdr}), UNWATCHED)

    tested = ((~np.isnan(values[:14])).sum(0) >= 4) & ((~np.isnan(values[14:])).sum(0) >= 12) & (np.arange(1500) > 9)
    tumour, healthy = values[:14, tested].astype(float), values[14:, tested].astype(float)
    adjusted = stats.false_discovery_control(
        stats.ttest_ind(tumour, healthy, equal_var=False, nan_policy="omit").pvalue
    )
    passing = (adjusted < fdr) & (abs(np.nanmean(tumour, 0) - np.nanmean(healthy, 0)) > 0.25)
    assert passing.sum() > 20 and found.markers.keys.tolist() == keys[tested][passing].tolist()
    assert found.fdr == pytest.approx(adjusted[passing], rel=1e-6)
    write_bed(found, tmp_path / "m.bed")
    assert read_marker_list(str(tmp_path / "m.bed")).tolist() == found.markers.keys.tolist()


def test_each_analysis_recovers_what_was_planted():
    document, found, sections = study(*example_cohort("cfdna"), **Study.example_options)
    assert found.hyper + found.hypo == 400  # the bundled model's windows, and none of the 800 others
    assert not any(section.text.startswith("Not run") for section in sections.values())
    fraction, _, similarity = sections["Urine against plasma"].tables[0].rows
    assert all(urine > plasma and p < 0.01 for _, _, urine, plasma, p in (fraction, similarity))
    markers, background = sections["Tissue-urine concordance"].tables[0].rows
    assert markers[3] > 0.95 and background[3] < 0.7
    _, p, patients = re.split("p = |, over ", dict(sections["Tissue-urine concordance"].facts)["Markers above 0"])
    assert float(p.replace("−", "-")) < 0.01 and patients == "14 patients"
    same, different = sections["Within and between patients"].tables[0].rows
    assert same[2] > different[2] + 0.2
    components = pd.DataFrame(sections["Copy number across the cohort"].tables[0].rows).groupby(1)[2].std()
    assert components["cancer"] > 10 * components["benign"]
    assert [row[0] for row in sections["Gene-set enrichment"].tables[0].rows if row[5] < 0.05] == [
        "Planted set (synthetic)"
    ]
    levels = [row[2] for row in sections["One gene by stage"].tables[0].rows]
    assert levels in (sorted(levels), sorted(levels, reverse=True))
    p = {row[0]: row[4] for row in sections["Scores by group"].tables[0].rows}
    assert p["Cancer, by stage"] < 0.05 and p["Cancer, by sex"] > 0.05
    assert min(min(row[1:]) for row in sections["Correlation of the parts"].tables[0].rows) > 0.4
    ensemble, mutation, either = sections["Decision curves"].tables[0].rows
    assert either[1] >= max(ensemble[1], mutation[1]) > 0.6
    assert document.simulated


def test_a_null_cohort_finds_nothing(tmp_path):
    rows = [
        {
            "sample": f"P{n}{specimen}",
            "patient": n,
            "specimen": specimen,
            "diagnosis": "cancer" if n < 14 else "benign",
            "stage": f"T{n % 3}",
            "tumour fraction": (n * 7 + len(specimen) * 5 * (n % 2 * 2 - 1)) % 13 / 100,
        }
        for n in range(28)
        for specimen in (("urine", "plasma", "tissue") if n < 14 else ("urine",))
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "sheet.csv", index=False)
    _, found, sections = study(tmp_path / "sheet.csv", write_noise_genomes(tmp_path, [row["sample"] for row in rows]))
    assert found.hyper == found.hypo == 0
    assert all(row[4] > 0.05 for row in sections["Urine against plasma"].tables[0].rows)
    assert abs(sections["Within and between patients"].tables[0].rows[0][2]) < 0.1
    assert [row[0] for row in sections["Tissue-urine concordance"].tables[0].rows] == ["Background"]
    assert sections["Gene-set enrichment"].text == "Not run. Needs a gene table."
