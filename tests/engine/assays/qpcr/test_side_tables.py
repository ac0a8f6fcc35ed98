"""Exports of several tables: the results count once, and the rest not at all."""

import pytest

from engine.core.errors import InputError
from tests.helpers import inspect, opened, read, score, table, workbook

WELLS = [("A1", "ACTB", 24), ("A2", "18S", 16), ("A3", "PCA3", 30.5)]
RESULTS = [
    ("Well Position", "Sample", "Target", "Task", "Reporter", "Cq"),
    *((w, "P1", t, "UNKNOWN", "FAM", ct) for w, t, ct in WELLS),
]
CALLS = [
    ("Well", "Sample", "Target", "Task", "Call", "Cq"),
    *((w, "P1", t, "UNKNOWN", "Presence", ct) for w, t, ct in WELLS),
]
MEANS = [("Sample", "Target", "Number of Replicates", "Cq Mean"), *(("P1", t, 1, ct) for _, t, ct in WELLS)]


@pytest.mark.parametrize(
    "content",
    [
        workbook(Target_Call=CALLS, Results=RESULTS, Replicate_Group_Result=MEANS),
        workbook(Zorblat=[CALLS[0], CALLS[3]], Results=RESULTS),
        table([("[Results]",), *RESULTS, (), ("[Target Call]",), *CALLS]),
    ],
)
def test_a_repeat_of_the_results_is_no_retest(content, write):
    assert score(write("run.dat", content))["P1"].features == {"PCA3": -10.5}


def test_side_sheets_are_listed(write):
    (plate,) = read(write("run.xlsx", workbook(Results=RESULTS, Target_Call=CALLS)))
    assert "Target Call" in plate.left_out[0]


def test_a_second_sheet_with_another_ct_is_a_retest(write):
    with pytest.raises(InputError, match="Which counts"):
        score(write("run.xlsx", workbook(Results=RESULTS, Again=[*RESULTS[:3], (*RESULTS[3][:-1], 31)])))


def test_side_files_in_a_folder_are_skipped(tmp_path):
    files = {
        "Results": RESULTS,
        "Target Call": CALLS,
        "Replicate Group Result": MEANS,
        "Sample Call": [("Sample", "Sample Type", "Call"), ("P1", "Unknown", "Presence")],
        "Amplification Data": [("Well", "Cycle Number", "Target", "Rn", "Sample"), (1, 1, "ACTB", 0.5, "P1")],
        "tm": [("Well", "Sample", "Sample Type", "Target", "Tm"), ("A1", "P1", "unkn", "ACTB", 82.5)],
    }
    folder = tmp_path / "run"
    folder.mkdir()
    for name, rows in files.items():
        (folder / f"run_{name}_2026.csv").write_text(table(rows))
    assert len(opened(folder).skipped) == len(files) - 1
    assert score(folder)["P1"].features == {"PCA3": -10.5}


def test_results_are_read_whatever_their_file_is_called(write):
    assert score(write("raw data and standard curve.csv", table(RESULTS)))["P1"].features == {"PCA3": -10.5}


def mic_results(*rows):
    return [
        ("Threshold", 0.1),
        ("Results",),
        ("Well", "Sample Name", "Cq", "Efficiency", "R²", "Result"),
        *((*row, 0.9, 0.99, "") for row in rows),
    ]


MIC = {
    "General Information": [("Run name", "x")],
    "Samples": [("Well", "Name", "Type"), (1, "P1", "Unknown"), (2, "P1", "Unknown"), (48, "Mix", "NTC")],
    "Cycling ACTB Result": mic_results((1, "P1", 24)),
    "Cycling 18S Result": mic_results((1, "P1", 16)),
    "Cycling PCA3 Data": [("Cycle", "P1", "Mix"), (1, 0.1, 0.1)],
    "Cycling PCA3 Result": mic_results((2, "P1", 30.5), (48, "Mix", "")),
    "Absolute PCA3 Result": mic_results((2, "P1", 30.5)),
}


def mic_text(worksheets):
    def section(title, rows):
        start = f"Start Worksheet - {'Analysis - ' * title.endswith(('Result', 'Data'))}{title}"
        return table([(start,), *rows, ("End Worksheet",), ()])

    return "".join(section(*each) for each in worksheets)


@pytest.mark.parametrize("content", [workbook(**MIC), mic_text(MIC.items())], ids=["workbook", "text"])
def test_mic_names_targets_in_titles_and_controls_among_samples(content, write):
    path = write("mic.dat", content)
    assert {sample: result.features for sample, result in score(path).items()} == {"P1": {"PCA3": -10.5}}
    last = inspect(path)["wells"][-1]
    assert (last["well"], last["role"], last["state"]) == ("48", "No-template control", "not_detected")
    assert "Absolute PCA3 Result" in read(path)[0].left_out[0]


def test_two_mic_analyses_of_one_target_are_not_averaged(write):
    with pytest.raises(InputError, match="two Cycling analyses"):
        read(write("mic.csv", mic_text([*MIC.items(), ("Cycling ACTB Result", mic_results((1, "P1", 25)))])))


@pytest.mark.parametrize("column", ["Assay", "Temperature"])
def test_a_numbered_sample_sheet_is_no_layout_and_no_side_table(column, write):
    (reading,) = read(write("raw data.csv", f"No,Sample,Sex,{column}\n1,P1,M,x\n"))
    assert reading.assay == "samples"
