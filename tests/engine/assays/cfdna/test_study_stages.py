import pytest
from scipy.stats import mannwhitneyu

from engine.assays.cfdna.study.stages import invasion
from engine.domain.sample_info import info_from
from tests.engine.assays.cfdna.cohort import edited, example, sheet

TITLE = "Global methylation by stage"
STAGES = {
    "NMIBC": "Ta|pTa|Tis|CIS|T1|pT1b|T1 G3|TaG2|T1+CIS|T1 grade 3|T1N0M0|NMIBC|Non-muscle-invasive|Stage I|0a|1",
    "MIBC": "T2|pT2a|ypT3b|cT4|T2N0M0|T2 N1 M0|≥T2|T2+CIS|MIBC|muscle invasive|Stage II|IIIA|3",
    "": "|Tx|T0|T1/T2|T1-2|<T2|high|invasive|G3",
}


@pytest.mark.parametrize(("stage", "group"), [(s, group) for group, own in STAGES.items() for s in own.split("|")])
def test_stages_are_pooled_by_whether_they_invade_the_muscle(stage, group):
    assert invasion(info_from({"sample": "S", "stage": stage})) == group


def expected(fluid, frame):
    levels = frame[frame["specimen"] == fluid.lower()]
    early, late = (levels["global methylation"][levels["stage"].isin(own)] for own in (["Ta", "T1"], ["T2"]))
    p = pytest.approx(mannwhitneyu(early, late).pvalue)
    return [(fluid, name, len(own), pytest.approx(own.median()), p) for name, own in (("NMIBC", early), ("MIBC", late))]


def test_global_methylation_is_compared_in_the_same_patients_in_both_fluids():
    frame = sheet()
    matched = frame[frame["patient"].isin(frame.query("specimen == 'plasma'")["patient"])]
    assert example()[TITLE].tables[0].rows == expected("Urine", matched) + expected("Plasma", matched)


def test_without_plasma_all_urine_is_used_and_without_stages_it_says_so(tmp_path):
    frame = sheet().query("specimen != 'plasma'")
    section = edited(frame, tmp_path)[TITLE]
    assert section.tables[0].rows == expected("Urine", frame) and "Needs" in dict(section.facts)["Plasma"]
    assert "column stage" in edited(frame.drop(columns="stage"), tmp_path)[TITLE].text
