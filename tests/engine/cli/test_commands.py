import json
import subprocess
import sys

import pytest

from engine.cli.arguments import parse
from engine.cli.commands import run
from engine.core.folders import EXAMPLES, ROOT
from engine.workflow.assays import ASSAYS
from engine.workflow.examples import example_references
from tests.helpers import POSITIVE_INDEX, as_own, plate, sheet_rows

COUNTS = "Genus,S1\nPorphyromonas,1000\nSphingomonas,100\nEscherichia,2900\n"


@pytest.fixture
def urocall(capsys):
    def command(*words):
        status = run(parse([*map(str, words), "--json"]))
        out, err = capsys.readouterr()
        return json.loads(out) if status == 0 else (status, err)

    return command


def test_the_self_test_passes_and_uses_every_reader(urocall, monkeypatch, home):
    readers, used = [reader for assay in ASSAYS for reader in (*assay.file_readers, *assay.sheet_readers)], set()

    def watched(reader, read):
        return lambda *given: used.add(id(reader)) or read(*given)

    for reader in readers:
        monkeypatch.setitem(vars(reader), "read", watched(reader, reader.read))
    assert urocall("self-test")["passed"] and not (home / "records.sqlite").exists()
    assert [reader.sniff.__module__ for reader in readers if id(reader) not in used] == []


def test_inspect_each_kind(urocall, write):
    assert urocall("inspect", write("t.csv", COUNTS))["samples"] == [
        {"id": "S1", "total": 4000, "genera": {"Escherichia": 2900, "Porphyromonas": 1000, "Sphingomonas": 100}}
    ]
    well = urocall("inspect", write("p.txt", "Pos\tName\tCp\nA1\tSample 1\t24.0\n"))["wells"][0]
    assert [well[key] for key in ("well", "sample", "target", "ct", "state")] == ["A1", None, None, 24, "detected"]
    assert urocall("inspect", EXAMPLES / "cfdna" / "DEMO-C01.params.txt")["samples"][0]["tumour_fraction"] == 0.28


def test_score_writes_to_the_record_only_with_save(urocall, write, home):
    path = write("t.csv", COUNTS)
    (result,) = urocall("score", path)["results"]
    assert [result[key] for key in ("sample", "model", "evidence", "call", "score", "cutoff")] == [
        "S1",
        "wci-genus",
        "published",
        "positive",
        pytest.approx(POSITIVE_INDEX),
        0,
    ]
    assert not home.exists()
    urocall("score", path, "--save", "--lot", "L1")
    (stored,) = urocall("history")["results"]
    assert stored.items() >= result.items() and (stored["lot"], stored["status"]) == ("L1", "draft")


def test_layout_values_and_model_options(urocall, write):
    run_file, layout = (
        write("r.txt", "Pos\tCp\nA1\t24\nA2\t16\nA3\t30\n"),
        write("l.csv", "well,sample,target\nA1,P,ACTB\nA2,P,18S\nA3,P,PCA3\n"),
    )
    assert urocall("score", run_file, "--layout", layout)["results"][0]["features"] == {"PCA3": -10}
    normalised = write("e.csv", "sample,PCA3,MALAT1,T2-ERG\nP,-9,-4,-14\n")
    assert (
        urocall("score", normalised, "--values", "expression", "--model", "prostate-baseline-demo")["results"][0][
            "call"
        ]
        == "demo_positive"
    )


def test_validate_train_and_study(urocall, tmp_path):
    cohort = EXAMPLES / "cohorts" / "urobiome"
    validated = urocall("validate", cohort / "otu-table.tsv", "--samples", cohort / "diagnoses.csv")
    assert (validated["cases"], validated["controls"], validated["cutoff"], set(validated["auc"])) == (
        27,
        24,
        0,
        {"value", "low", "high"},
    )
    trained = urocall("train", cohort, "--out", tmp_path / "m.urocall", "--set", "repeats=1")
    assert trained["saved"] and "Sphingomonas" in trained["features"]
    assert urocall("score", cohort, "--model", tmp_path / "m.urocall")["results"][0]["evidence"] == "simulated"
    assert sum(urocall("study", EXAMPLES / "cohorts" / "cfdna")["markers"].values()) == 400


def test_refusals_exit_2_with_one_message(urocall, write):
    counts = write("t.csv", COUNTS)
    for words, cause in (
        (["score", "nowhere.csv"], "does not exist"),
        (["score", write("a.csv", plate()), write("b.csv", plate({"PCA3": 31}))], "a.csv and in b.csv"),
        (["score", counts, "--model", "prostate-demo"], "another test"),
        (["score", counts, "--xlsx", counts], "input files"),
        (["score", counts, "--samples", write("x.csv", "a,b\n1,2\n")], "no “sample” column"),
        (["train", EXAMPLES / "cohorts" / "urobiome", "--out", "m", "--set", "trees=many"], "must be a number"),
    ):
        status, message = urocall(*words)
        assert status == 2 and cause in message and message.count("\n") == 1


def test_a_bug_is_logged_without_patient_data(urocall, write, home, monkeypatch):
    monkeypatch.setattr("engine.assays.urobiome.scoring.findings.assess", lambda profile, *rest: {}[profile.id])
    status, message = urocall("score", write("Quill.csv", COUNTS.replace("S1", "MRN-771")))
    log = (home / "urocall.log").read_text()
    assert (
        status == 1
        and "unexpected error" in message
        and "KeyError" in log
        and "MRN-771" not in log
        and "Quill" not in log
    )


def test_scoring_imports_neither_qt_nor_the_training_libraries():
    script = (
        "import sys, main; main.main(); print(*{'PySide6', 'sklearn', 'xgboost', 'scipy', 'pandas'} "
        "& set(sys.modules), file=sys.stderr)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "score", *(EXAMPLES / key for key in ("qpcr", "urobiome", "cfdna"))],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert "DEMO-C01" in done.stdout and done.stderr.strip() == ""


def test_calibrate_from_files_and_from_history(urocall, tmp_path):
    files = as_own(example_references("urobiome"), tmp_path / "own")
    from_files = urocall("calibrate", files, "--out", tmp_path / "a.urocall", "--set", "specificity=0.9")
    assert [from_files[key] for key in ("controls", "cases", "specificity", "saved")] == [24, 20, 23 / 25, True]

    sheet = (files / "diagnoses.csv").read_text()
    (tmp_path / "later.csv").write_text(sheet)
    (files / "diagnoses.csv").write_text(sheet.replace("benign", ""))
    urocall("score", files, "--save")
    assert urocall("history", "--diagnoses", tmp_path / "later.csv", "--operator", "Operator 1")["entered"] == 24
    stored = urocall("calibrate", "--history", "urobiome", "--out", tmp_path / "b.urocall", "--set", "specificity=0.9")
    assert stored["cutoff"] == pytest.approx(from_files["cutoff"])


def test_wildcards_are_expanded_where_the_shell_leaves_them(urocall, write, tmp_path):
    for name, sample in (("a.csv", "S1"), ("b.csv", "S2"), ("~$b.csv", "S3"), ("c.txt", "S4")):
        write(f"week [1]/{name}", COUNTS.replace("S1", sample))
    assert [each["sample"] for each in urocall("score", tmp_path / "week [1]" / "*.csv")["results"]] == ["S1", "S2"]
    status, message = urocall("score", tmp_path / "*.tsv")
    assert status == 2 and "*.tsv does not exist" in message


def test_a_reader_that_stops_early_is_no_error(write, home):
    command = [sys.executable, ROOT / "main.py", "score", write("t.csv", COUNTS)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"rror" not in process.stderr.read()
    assert process.returncode == 0 and not (home / "urocall.log").exists()


def test_help_under_a_code_page_that_lacks_its_letters(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp437")
    done = subprocess.run([sys.executable, ROOT / "main.py", "score", "--help"], capture_output=True)
    assert done.returncode == 0 and "×" in done.stdout.decode("utf-8")


def test_no_output_replaces_a_file_read_from_a_folder_or_another_output(urocall, write, tmp_path):
    table = write("day/t.csv", COUNTS)
    status, message = urocall("calibrate", table.parent, "--out", table)
    assert status == 2 and "one of the input files" in message and table.read_text() == COUNTS
    status, message = urocall("score", table, "--pdf", tmp_path / "r.pdf", "--worksheet", tmp_path / "R.pdf")
    assert status == 2 and "Two outputs" in message


def test_options_that_would_do_nothing_are_refused(urocall, tmp_path):
    assert urocall("history", "--csv", tmp_path / "x.csv", "--search", "S1")[0] == 2
    assert urocall("quality", "curve", "--example", "--set", "bogus=1")[0] == 2


def test_a_study_prints_its_tables_and_its_workbook_says_that_it_is_simulated(capsys, tmp_path):
    assert run(parse(["quality", "precision", "--example", "--xlsx", str(tmp_path / "p.xlsx")])) == 0
    assert "Repeatability" in capsys.readouterr().out
    assert "Simulated. It says nothing about this lab." in [
        row["Value"] for row in sheet_rows(tmp_path / "p.xlsx", "Summary")
    ]
