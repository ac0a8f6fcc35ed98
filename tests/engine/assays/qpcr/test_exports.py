"""One small file for each instrument's quirk. Each holds Cts of 24.5 and 30.25, and one non-detect."""

import pytest

from engine.assays.qpcr.editing import PLATE_TEMPLATE
from engine.core.errors import InputError
from tests.helpers import inspect, read, score, workbook, zipped

HEAD = [
    "Well",
    "Well Position",
    "Omit",
    "Sample Name",
    "Target Name",
    "Task",
    "Ct Threshold",
    "CRT",
    "Crt Mean",
    "Delta Crt",
]
ROWS = [
    [n, f"A{n}", False, "P1", f"G{n}", "UNKNOWN", 0.2, ct, 11.1, 3]
    for n, ct in ((1, 24.5), (2, 30.25), (3, "UNDETERMINED"))
]


def rdml(*runs, cycles=""):
    def run(name, target, reactions):
        wells = "".join(
            f'<react id="{well}"><sample id="P1"/><data><tar id="{target}"/>{cq}</data></react>'
            for well, cq in reactions
        )
        return f'<run id="{name}"><pcrFormat><columns>12</columns></pcrFormat>{wells}</run>'

    targets = '<target id="PCA3"><dyeId id="FAM"/></target><target id="ACTB"><dyeId>Cy5</dyeId></target>'
    return (
        f'<rdml xmlns="http://www.rdml.org">{targets}{cycles}<experiment '
        f'id="e">{"".join(run(*each) for each in runs)}</experiment></rdml>'
    )


FORTY = '<thermalCyclingConditions id="t"><step><loop><repeat>40</repeat></loop></step></thermalCyclingConditions>'
QUIRKS = {
    "mxpro padded with decimal commas.txt": "Well  \tAssay \tWell Type \tThreshold (dRn) \tCt (dRn) \t\n A1 \t SYBR \t "
    "Unknown \t 0,0044 \t 24,5 \t\n A2 "
    "\t SYBR \t Unknown \t 0,0044 \t 30,25 \t\n A3 \t SYBR \t Unknown \t 0,0044 \t No Ct \t\n",
    "mxpro dR in cp1252.txt": "Well\tWell Name\tWell Type\tCt "
    "(dR)\nA1\tSpringfrø\tUnknown\t24.5\nA2\tÅl\tUnknown\t30.25\nA3\tx\tNTC\tNo Ct\n".encode("cp1252"),
    "mxpro collective and not in use.txt": "Well\tWell Name\tWell Type\tCt "
    "(dRn)\n---\ta\tUnknown\t24.5\n---\tb\tNPC\t30.25\n---\tc\tNTC\tNo "
    "Ct\nH12\t---\tNot in Use\tNo Reference\n",
    "mxpro no well column.txt": "Well Name\tWell Type\tReplicate\tCt "
    "(dRn)\na\tUnknown\t1\t24.5\nb\tUnknown\t2\t30.25\nc\tNTC\t3\tNo Ct\n",
    "mxpro passive ROX.txt": "Well\tDye\tWell Type\tCt (dRn)\n"
    + "".join(
        f"A{n}\tROX\tUnknown\tNo Ct\nA{n}\tFAM\tUnknown\t{ct}\n" for n, ct in ((1, 24.5), (2, 30.25), (3, "No Ct"))
    ),
    "ariamx.xlsx": workbook(
        Plate_Setup=[["Well", "Dye", "Target"], ["A1", "FAM", "x"]],
        Tabular_Results=[
            ["Well", "Well Name", "Dye", "Target", "Cq (∆R)"],
            ["A1", 1303, "FAM", "x", 24.5],
            ["A1", 1303, "ROX", "y", 30.25],
            ["A1", 1303, "HEX", "z", "No Cq"],
        ],
    ),
    "quantstudio.xlsx": workbook(
        Sample_Setup=[HEAD[:5], ROWS[0][:5]],
        Amplification_Data=[["Well", "Cycle", "Rn"], [1, 1, 0.5]],
        Results=[["Block Type", "96"], [], HEAD, *ROWS, [], ["RQ Min/Max Confidence Level", 95]],
    ),
    "quantstudio sections.txt": "* Block Type = 96\n\n[Sample Setup]\nWell\tSample Name\tTarget "
    "Name\n1\tP1\tG1\n\n[Raw Data]\nWell\tCycle\tx1\n"
    + "1\t1\t1,748,809.500\n" * 200
    + "\n[Results]\n"
    + "".join("\t".join(map(str, row)) + "\n" for row in [HEAD, *ROWS])
    + "\n[Melt Curve]\nWell\tReading\n1\t4\n",
    "7500 cyrillic and bare CR.csv": "* Block Type = 96alum,,,\r[Results],,,\rWell,Sample Name,Task,Cт,Cт "
    "Mean,ΔCт,∆Ct\rA1,miR-125b,UNKNOWN,24.5,9,8,7\rA2,b,UNKNOWN,30.25,9,8,7\rA3,c,UNKNOWN,Undetermined,,,\r,,,\rEndogenous Control = GAPDH,,,\r",
    "7900ht.txt": "SDS 2.3\tAQ Results\t1.0\n\nWell\tSample Name\tDetector "
    "Name\tTask\tCt\n25\tB1\tG\tUnknown\t24.5\n26\tB2\tG\tUnknown\t30.25\n27\tB3\tG\tUnknown\tUndetermined\nSlope\t-3.3\tcycles\nY-Intercept\t38\n",
    "cfx.csv": ",Well,Fluor,Target,Content,Sample,Cq,Cq "
    "Mean\n,A01,FAM,,Unkn,a,24.5,24.5\n,A01,VIC,,Unkn,a,30.25,30.25\n,A02,FAM,,NTC,,NaN,0\n",
    "c1000.txt": "\tWell\tFluor\tContent\tThreshold Cycle ( C(t) )\tC(t) "
    "Mean\n\tA01\tSYBR\tUnkn-1\t24,5\t24,5\n\tA02\tSYBR\tStd\t30,25\t30,25\n\tA03\tSYBR\tNTC\tN/A\t0,00\n",
    "lc480 blank is dark.txt": "Experiment: x  Selected Filter: "
    "SYBR\nInclude\tColor\tPos\tName\tCp\tConcentration\nTrue\t255\tA1\ta\t24.5\t\nTrue\t255\tA2\tb\t30.25\t\nTrue\t65280\tA3\tSample 3\t\t\n",
    "lc96.csv": "\ufeffColor,Position,Sample Name,Gene Name,Cq,Excluded\n1;2;3;4,A1,Sample "
    "1,None,24.5,Unchecked\n1;2;3;4,A2,Sample 2,None,30.25,Unchecked\n1;2;3;4,A3,Sample 3,None,-,Unchecked\n",
    "rotor-gene.csv": '"Excel Analysed Data Export"\n\n"Quantitative analysis of Cycling A.FAM (Page '
    '1)"\n"No.";"Name";"Type";"Ct";"Rep. '
    'Ct"\n"I1";"a";"Unknown";"24,5";"1,5"\n"I2";"b";"Unknown";"30,25";""\n"I3";"c";"NTC";"";""\n',
    "rdes.tsv": "Well\tSample\tSample Type\tTarget\tTarget "
    "Type\tDye\tCq\t1\t2\nA1\t1\tunkn\tG\ttoi\tSYBR\t24.5\t6\t7\nA2\t2\tunkn\tG\ttoi\tSYBR\t30.25\t6\t7\nA3\t2\tntc\tG\ttoi\tSYBR\t-1.0\t6\t7\n",
    "cycle count is dark.rdml": zipped(
        {
            "rdml_data.xml": rdml(
                ("r", "PCA3", [("A1", "<cq>24.5</cq>"), ("A2", "<cq>30.25</cq>"), ("A3", "<cq>40.0</cq>")]),
                cycles=FORTY,
            )
        }
    ),
    "a run a dye.rdml": b"PK\x07\x08"
    + zipped(
        {
            "run.xml": rdml(
                ("r1", "PCA3", [(1, "<cq>24.5</cq>")]), ("r2", "ACTB", [(1, "<cq>30.25</cq>"), (2, "<cq>-1</cq>")])
            )
        }
    ),
    "plate view.csv": ',,1,2,3\nA,Content,Unkn,Unkn,Unkn\nA,Sample,,,\nA,Cq,"24,5","30,25",n. '
    "def.\nA,copy number,7,8,n. def.\n",
    "bare grid.csv": ",1,2\nA,24.5,30.25\nB,Undetermined,\n",
}


@pytest.mark.parametrize("name", QUIRKS)
def test_quirk(name, write):
    path = write(name, QUIRKS[name])
    wells = inspect(path)["wells"]
    assert [well["ct"] for well in wells if well["ct"]] == [24.5, 30.25]
    assert sum(well["state"] == "not_detected" for well in wells) == 1
    assert len(read(path)) == 1


def test_numbered_wells_on_24_columns_and_names_that_are_only_places(write):
    wells = inspect(write("t.txt", QUIRKS["7900ht.txt"]))["wells"]
    assert [(well["well"], well["sample"]) for well in wells] == [("B1", None), ("B2", None), ("B3", None)]


def test_a_dye_is_not_a_target(write):
    assert {
        well["target"] for well in inspect(write("t.txt", QUIRKS["mxpro padded with decimal commas.txt"]))["wells"]
    } == {None}


@pytest.mark.parametrize(
    "content",
    [
        "Sample,Target,Ct 1,Ct 2\nP1,ACTB,23.9,24.1\nP1,18S,16,16\nP1,PCA3,30.4,30.6\n",
        "Gene,P1,P2\nβ-actin,24,25\n18S rRNA,16,17\npca3,30.5,28\n",
        "No,Patient,Age,ACTB Ct,18S Ct,PCA3_1,PCA3_2,Notes\n1,P1,66,24,16,30.4,30.6,cloudy\n",
        "Well\tWell Name\tWell Type\tCt (dRn)\nA1\tP1_ACTB\tUnknown\t24\nA2\tP1 "
        "18S\tUnknown\t16\nA3\tPCA3_P1\tUnknown\t30.5\n",
        "Sample,1,2,3\nA,P1,P1,P1\n\nTarget,1,2,3\nA,ACTB,18S,PCA3\n\nCt,1,2,3\nA,24,16,30.5\n",
        workbook(
            Samples=[["", 1, 2, 3], ["A", "P1", "P1", "P1"]],
            Targets=[["", 1, 2, 3], ["A", "ACTB", "18S", "PCA3"]],
            Ct=[["", 1, 2, 3], ["A", 24, 16, 30.5]],
        ),
        workbook(
            One=[["Sample", "Target", "Ct"], ["P1", "ACTB", 24], ["P1", "18S", 16]],
            Two=[["Sample", "Target", "Ct"], ["P1", "PCA3", 30.5]],
        ),
    ],
)
def test_hand_made_shapes(content, write):
    assert score(write("t.dat", content))["P1"].features["PCA3"] == pytest.approx(-10.5)


def test_the_template_works_once_filled_in(tmp_path):
    import openpyxl

    with pytest.raises(InputError, match="nothing filled in"):
        read(PLATE_TEMPLATE)
    book = openpyxl.load_workbook(PLATE_TEMPLATE)
    for column, (target, ct) in zip("BCD", (("ACTB", 24), ("18S", 16), ("PCA3", 30.5)), strict=True):
        book.active[f"{column}5"], book.active[f"{column}15"], book.active[f"{column}25"] = "007", target, ct
    book.save(tmp_path / "t.xlsx")
    assert score(tmp_path / "t.xlsx")["007"].features == {"PCA3": -10.5}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Amplification Plots,,\n,Cycles,Fluorescence\nA1,1,0.03\n,2,0.04\n", "no Ct .*Export the results"),
        ("Well,Sample,Target,Ct\nA1,P1,ACTB,\nA2,P1,18S,\n", "no Ct values"),
        ("Well,Sample,Target,Ct\nA1,P1,ACTB,0\n", "cannot be a Ct"),
        ("Well,Sample,Target,Ct\nA1,P1,ACTB,2O.5\n", "line 2: .*not a Ct"),
        ("Well,Sample,Target,Ct\nA1,P1,ACTB,24\nA1,P2,ACTB,25\n", "listed twice"),
        ("Sample,Target,Ct\nP1,ACTB,24\n,18S,16\n", "sample ID is missing"),
        ("Pos\tName\tCp\nA1\tSample 1\t24.0\n", "layout"),
        ("Sample,ACTB,18S,PCA3\nP1,24,16,305\n", "cannot be a Ct"),
        ("Sample,PCA3,MALAT1\nP1,-5.5,-2\n", "--values expression"),
    ],
)
def test_refusal(content, cause, write):
    with pytest.raises(InputError, match=cause):
        score(write("t.csv", content))


@pytest.mark.parametrize(
    ("content", "state"),
    [
        (
            "Position,Sample Name,Gene Name,Cq,Call,Excluded\nA1,P1,18S,16,,\nA2,P1,PCA3,29.5,Negative,\n",
            "not_detected",
        ),
        ("No.,Name,Ct,Ct Comment,Rep. Ct\n1,P1,16,,\n2,P1,,NEG (Multi Ct),\n", "not_measured"),
    ],
)
def test_an_instruments_verdict_beats_the_ct_cell(content, state, write):
    assert inspect(write("t.csv", content))["wells"][1]["state"] == state
