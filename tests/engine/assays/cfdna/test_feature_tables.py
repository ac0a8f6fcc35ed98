import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.assays.cfdna.feature_export import save_features
from engine.assays.cfdna.readers import large_table
from engine.core.errors import InputError
from engine.core.folders import EXAMPLES
from engine.files.account import ONE_SAMPLE, Unconfirmed
from engine.files.column_mapping import KEEP, ColumnMapping
from tests.helpers import opened, read, table

SAMPLES = ["U1", "U2", "007"]
VALUES = np.random.default_rng(3).integers(5, 95, (12, 3)) / 100
STARTS = np.arange(12) * 300
REGIONS = [f"chr1:{start}-{start + 300}" for start in STARTS]
EXPECTED = {sample: pytest.approx(VALUES[:, at].tolist()) for at, sample in enumerate(SAMPLES)}
KINDS = st.sampled_from(["small", "large", "parquet"])
EXTRA_NAMES = st.sampled_from(
    [
        "mean",
        "GC",
        "value",
        "n_cpg",
        "Cohort Mean",
        "gc_hg19",
        "q75",
        "Wobble",
        "ZZ",
        "replication timing",
        "Unnamed: 0",
    ]
) | st.from_regex(r"[a-z]{3,9}", fullmatch=True)
EXTRA_VALUES = st.sampled_from([VALUES.mean(axis=1), VALUES.max(axis=1), np.linspace(0.3, 0.6, 12), np.arange(12)])


def values_in(path, **settings):
    (reading,) = read(path, **settings)
    return {entry.sample: (entry.windows or entry.bins).values.read().tolist() for entry in reading.entries}


def down(place=("chr", "start", "end")):
    frame = pd.DataFrame({"chr": "chr1", "start": STARTS, "end": STARTS + 300, "region": REGIONS})[list(place)]
    return frame.join(pd.DataFrame(VALUES, columns=SAMPLES))


def across():
    return pd.DataFrame(VALUES.T, pd.Index(SAMPLES, name="sample"), REGIONS).reset_index()


@pytest.fixture
def saved(write, monkeypatch):
    def save(frame, kind):
        monkeypatch.setattr(large_table, "LARGE_TABLE_BYTES", 0 if kind == "large" else 10**9)
        monkeypatch.setattr(large_table, "_ASKING_BYTES", 0)
        return (
            write("t.parquet", frame.to_parquet()) if kind == "parquet" else write("t.csv", frame.to_csv(index=False))
        )

    return save


@given(KINDS, st.sampled_from([down(), down(["region"]), across()]), st.data())
def test_the_order_of_columns_changes_nothing(saved, kind, frame, data):
    assert values_in(saved(frame[data.draw(st.permutations(list(frame)))], kind)) == EXPECTED


@given(KINDS, st.sampled_from([down(), down(["region"])]), EXTRA_NAMES, EXTRA_VALUES, st.integers(0, 4))
def test_an_added_column_is_left_out_or_questioned(saved, kind, frame, name, values, at):
    frame = frame.copy()
    frame.insert(at, name, values)
    try:
        assert values_in(saved(frame, kind)) == EXPECTED
    except InputError as problem:
        assert f"“{name}”" in str(problem) and (kind != "small" or isinstance(problem, Unconfirmed))


@given(KINDS, EXTRA_NAMES, st.sampled_from([[0.1, 0.2, 0.3], [0, 1, 2], ["a", "b", "c"]]), st.integers(0, 13))
def test_a_column_added_beside_rows_of_samples_changes_nothing(saved, kind, name, values, at):
    frame = across()
    frame.insert(at, name, values)
    assert values_in(saved(frame, kind)) == EXPECTED


@given(KINDS, EXTRA_NAMES, EXTRA_VALUES)
def test_an_added_row_is_left_out_or_questioned(saved, kind, name, values):
    frame = across()
    frame.loc[3] = [name, *values]
    try:
        assert values_in(saved(frame, kind)) == EXPECTED
    except InputError as problem:
        assert f"“{name}”" in str(problem)


@pytest.mark.parametrize("summary", [np.mean, np.median, np.sum, np.min, np.max, np.std])
def test_a_summary_named_like_a_sample_is_known_by_its_values(summary, saved):
    with pytest.raises(Unconfirmed, match="“X9” holds the"):
        read(saved(down().assign(X9=summary(VALUES, axis=1).round(2)), "small"))


@pytest.mark.parametrize("names", [["A", "B", "C"], ["GC-01", "BC7", "Blank"], ["s1", "s2", "s3"], ["Ana", "Bo", "Cy"]])
def test_a_plain_table_needs_no_question(names, saved):
    assert list(values_in(saved(down().rename(columns=dict(zip(SAMPLES, names, strict=True))), "small"))) == names


@pytest.mark.parametrize("kind", ["small", "large", "parquet"])
def test_the_account_shows_what_was_not_used(kind, saved):
    (reading,) = read(saved(down().assign(gc=0.4, remark="ok"), kind))
    assert reading.account.unused_columns == ["gc", "remark"]
    assert list(reading.account.uses.values()) == ["Chr", "Start", "End", *[ONE_SAMPLE] * 3]


@pytest.mark.parametrize("size", [0, 10**9])
def test_a_table_is_read_as_the_user_answered(size, write, monkeypatch):
    monkeypatch.setattr(large_table, "LARGE_TABLE_BYTES", size)
    frame = down().assign(pool=0.5)
    path = write("t.csv", frame.to_csv(index=False))

    def answered(*words):
        mapping = ColumnMapping("cfdna", tuple(frame), ("Chr", "Start", "End", *words))
        return values_in(path, column_mappings=(mapping,))

    assert answered(KEEP, KEEP, KEEP, "") == EXPECTED
    assert answered(KEEP, KEEP, KEEP, KEEP) == EXPECTED | {"pool": [0.5] * 12}
    assert answered("", "", "", "Value") == {"t": [0.5] * 12}


@pytest.mark.parametrize(
    "frame",
    [
        down().set_axis(np.arange(12) % 2),
        down().set_axis(pd.Index(np.arange(12) % 2, name="K7")),
        down().set_index(["chr", "start", "end"]),
        down(["region"]).set_index("region"),
        across().set_index("sample").rename_axis(None).assign(batch=["x", "y", "z"], age=[61, 62, 63]),
        across().set_axis([0, 2, 5]).rename(columns={"sample": "tube"}),
    ],
)
def test_a_parquet_index_is_no_sample(frame, saved):
    assert values_in(saved(frame, "parquet")) == EXPECTED


def test_row_numbers_are_not_ids(write):
    frame = across().rename(columns={"sample": "tube"})
    assert values_in(write("t.csv", frame.to_csv())) == EXPECTED
    for doubtful in (frame.drop(columns="tube").to_csv(), frame.assign(rack=["a", "b", "c"]).to_csv(index=False)):
        with pytest.raises(Unconfirmed, match="which column holds"):
            read(write("t.csv", doubtful))


def test_saved_features_keep_samples_of_any_name(write, tmp_path):
    files = [write(f"{name}.cov", "chr1\t5\t5\t25\t10\t30\n") for name in ("S1", "Max", "pool")]
    save_features(read(*files), {}, tmp_path / "t.parquet")
    assert values_in(tmp_path / "t.parquet") == {"S1": [0.25], "Max": [0.25], "pool": [0.25]}


@pytest.mark.parametrize("kind", ["small", "large"])
def test_a_percent_sign_concerns_its_own_cell_or_column(kind, saved):
    late = [0.5] * 29 + ["0.8%"]
    frame = pd.DataFrame({"region": [f"chr1:{300 * n}-{300 * n + 300}" for n in range(30)], "S1": "35%", "S2": late})
    assert values_in(saved(frame.assign(**{"S3 (%)": 0.5}), kind)) == {
        "S1": pytest.approx([0.35] * 30),
        "S2": pytest.approx([0.5] * 29 + [0.008]),
        "S3": pytest.approx([0.005] * 30),
    }


@pytest.mark.parametrize(
    "row", ["13.03.1952", "01.01.2000", "13_03_1952", "21.104.5531", "13.03.1952;14.04.2026", "chr5:1295200-1295300"]
)
def test_a_sample_sheet_is_not_claimed_for_a_cell_shaped_like_a_region(row, write):
    header = ["Sample", "Sex", *(f"Entry {n}" for n in range(row.count(";") + 1))]
    sheet = write("sheet.csv", table([header, (1, "F", row), (2, "M", row)], ";"))
    assert [reading.assay for reading in opened(sheet).readings] == ["samples"]


@pytest.mark.parametrize("region", ["1:{}-{}", "1_{}_{}", "chr1.{}.{}"])
@pytest.mark.parametrize("first_base", [0, 1])
def test_ways_to_write_a_region(region, first_base, write):
    rows = [(region.format(start + first_base, start + 300), 0.5) for start in (300, 600)]
    assert values_in(write("t.csv", table([("bin", "S1"), *rows]))) == {"S1": [0.5, 0.5]}


def test_initials_that_spell_an_annotation_are_questioned(saved):
    with pytest.raises(Unconfirmed, match="“SD” is left out"):
        read(saved(down().rename(columns=dict(zip(SAMPLES, ["AB", "SD", "JK"], strict=True))), "small"))


@pytest.mark.parametrize("header", ["Beta value", "AMF", "Meth"])
def test_a_column_headed_by_its_measure_takes_the_files_name(header, write):
    assert values_in(write("S1.csv", f"region,{header}\nchr1:0-300,0.5\n")) == {"S1": [0.5]}


def test_a_title_above_a_header_of_regions_is_not_the_header(write):
    assert values_in(write("t.csv", "Run 7,May\n" + across().to_csv(index=False))) == EXPECTED


def test_features_are_not_saved_without_what_made_their_sample_invalid(write, tmp_path):
    rows = "".join(f"chr1,{n * 500_000},{(n + 1) * 500_000},0.01\n" for n in range(40))
    readings = read(EXAMPLES / "cfdna" / "DEMO-C01_CpG.bedGraph", write("bins.csv", f"chr,start,end,DEMO-C01\n{rows}"))
    with pytest.raises(InputError, match="DEMO-C01: some regions are neither"):
        save_features(readings, {}, tmp_path / "features.parquet")
