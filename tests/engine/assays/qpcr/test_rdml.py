"""RDML by its schema, and as Bio-Rad and the LightCycler 96 write it."""

import pytest

from tests.helpers import inspect, read, zipped

CURVE = "<adp><cyc>45</cyc><fluor>1</fluor></adp>"
BIO_RAD = "<id><publisher>Bio-Rad Laboratories, Inc.</publisher></id>"
GUID = "0a1b2c3d-0000-4000-8000-0123456789ab"


def rdml(reactions, head="", columns=12):
    body = "".join(
        f'<react id="{well}"><sample id="{sample}"/><data><tar id="{target}"/>{data}</data></react>'
        for well, sample, target, data in reactions
    )
    run = f'<run id="r"><pcrFormat><columns>{columns}</columns></pcrFormat>{body}</run>'
    return f'<rdml xmlns="http://www.rdml.org">{head}<experiment id="e">{run}</experiment></rdml>'


def column(path, name):
    return [well[name] for well in inspect(path)["wells"]]


@pytest.mark.parametrize(
    ("head", "target", "data", "state"),
    [
        ("", "PCA3", "", "not_measured"),
        ("", "PCA3", "<cq/>", "not_measured"),
        ("", "PCA3", CURVE, "not_measured"),
        ("", "PCA3", "<cq>-1.0</cq>", "not_detected"),
        (BIO_RAD, "PCA3", CURVE, "not_detected"),
        (BIO_RAD, "PCA3", "", "not_measured"),
    ],
)
def test_a_missing_cq(head, target, data, state, write):
    path = write("r.xml", rdml([(1, "P1", "PCA3", "<cq>30</cq>"), (2, "P2", target, data)], head))
    assert column(path, "state") == ["detected", state]


def test_a_sample_has_a_type_for_each_target(write):
    head = '<sample id="Mix"><type targetId="PCA3">pos</type><type>ntc</type><type targetId="18S">std</type></sample>'
    reactions = [(n, "Mix", target, "<cq>30</cq>") for n, target in enumerate(("ACTB", "PCA3", "18S"), start=1)]
    roles = column(write("r.xml", rdml(reactions, head)), "role")
    assert roles == ["No-template control", "Positive control", "Standard or other control"]


def test_a_rotor_has_one_column(write):
    assert column(write("r.xml", rdml([(13, "P1", "PCA3", "<cq>30</cq>")], columns=1)), "well") == ["13"]


def test_lightcycler_96(write):
    def member(graphs, analysis=""):
        body = "".join(
            f'<react id="{n}"><factGraph id="g{n}" targetId="FAM@PCA3"{rest}</factGraph></react>' for n, rest in graphs
        )
        return f'<roche xmlns="urn:x"><experiment id="e"><run id="r">{body}{analysis}</run></experiment></roche>'

    head = f'<sample id="{GUID}"><description>P1</description></sample><target id="FAM@PCA3"><dyeId id="FAM"/></target>'
    calls = ["Positive", "Negative", "Invalid", "Positive", "Positive"]
    edited = "<absQuantDataSource><graphId>g5</graphId><call>Negative</call></absQuantDataSource>"
    members = {
        "rdml_data.xml": rdml([(n, GUID, "FAM@PCA3", "<cq>29.5</cq>") for n in range(1, 6)], head),
        "app_data.xml": member([(1, ' isExcluded="false">'), (4, ' isExcluded="true">')]),
        "calculated_data.xml": member([(n, f"><call>{call}</call>") for n, call in enumerate(calls, start=1)], edited),
    }
    path = write("run.lc96p", zipped(members))
    assert column(path, "state") == ["detected", "not_detected", "not_measured", "omitted", "not_detected"]
    assert column(path, "ct") == [29.5, None, None, None, None]
    assert {(well.sample, well.target) for well in read(path)[0].wells} == {("P1", "PCA3")}
