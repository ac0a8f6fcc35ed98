import pytest

from engine.core.errors import Question
from engine.workflow.examples import example_files
from tests.helpers import batch, inspect

PARAMS = "{}\nGender:\tmale\nTumor Fraction:\t0.1\nPloidy:\t2\nGC-Map correction MAD:\t0.5\n"


def counts(methylated):
    return f"chr1\t5\t5\t{methylated}\t{methylated}\t{100 - methylated}\n"


@pytest.mark.parametrize("name", ["out", "aligned", "wgbs_hg19", "test"])
@pytest.mark.parametrize(("first", "second"), [("", ""), ("bismark/", "ichor/"), ("step_a/", "step_b/")])
def test_same_named_files_take_their_folders_names(name, first, second, write, tmp_path):
    for sample, methylated in (("U1", 10), ("U2", 20), ("U3", 20)):
        write(f"run/{sample}/{first}{name}.bismark.cov", counts(methylated))
        write(f"run/{sample}/{second}{name}.params.txt", PARAMS.format(name))
    found = inspect(tmp_path / "run")["samples"]
    assert [(each["id"], each["methylated"], each["mad"]) for each in found] == [
        ("U1", 10, 0.5),
        ("U2", 20, 0.5),
        ("U3", 20, 0.5),
    ]


@pytest.mark.parametrize("names", [["U1"], ["Ana", "Bo"]])
def test_a_sample_in_two_runs_is_a_retest(names, write, tmp_path):
    for name in names:
        write(f"runs/May/{name}.cov", counts(10))
        write(f"runs/June/{name}.cov", counts(20))
    with pytest.raises(Question, match=r"cov in .*(May|June) .*Which counts"):
        inspect(tmp_path / "runs")


def test_a_copy_in_another_folder_is_the_same_sample(write):
    (sample,) = inspect(write("a/U1.cov", counts(10)), write("b/U1.cov", counts(10)))["samples"]
    assert (sample["id"], sample["methylated"]) == ("U1", 10)


def test_a_control_is_listed_and_not_scored_unless_the_sheet_makes_it_a_patient(write):
    bins = next(path for path in example_files("cfdna") if path.name == "DEMO-C01.correctedDepth.txt").read_bytes()
    control = write("Positive_control.correctedDepth.txt", bins)
    scored = batch(control)
    assert not scored.results and [each.kind for each in scored.controls] == ["Positive control"]
    assert len(batch(control, write("s.csv", "sample,sex\nPositive_control,M\n")).results) == 1
