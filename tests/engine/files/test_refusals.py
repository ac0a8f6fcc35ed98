import gzip
import io

import h5py
import openpyxl
import pytest

from engine.core.errors import InputError
from engine.domain.settings import Settings
from engine.files import sizes
from engine.files.column_mapping import KEEP, ColumnMapping, UnknownColumns
from engine.files.stored import replacing
from engine.workflow.settings_file import load_settings, save_settings
from tests.helpers import opened, read, score, unzipped, workbook, zipped

TABLE = "Genus,A,B,C\n" + "Porphyromonas,900,900,900\n" * 200


@pytest.mark.parametrize(("limit", "value"), [("TABLE_BYTES", 100), ("ROWS", 100), ("CELLS", 100), ("SAMPLES", 2)])
def test_each_limit_refuses(limit, value, write, monkeypatch):
    monkeypatch.setattr(sizes, limit, value)
    with pytest.raises(InputError, match="too large"):
        read(write("t.csv", TABLE))


@pytest.mark.parametrize(
    ("name", "pack"), [("t.csv.gz", gzip.compress), ("t.xlsx", lambda data: zipped({"xl/workbook.xml": data}))]
)
def test_a_small_file_that_unpacks_large_is_refused(name, pack, write, monkeypatch):
    for limit in ("TABLE_BYTES", "UNPACKED_BYTES"):
        monkeypatch.setattr(sizes, limit, 5_000_000)
    with pytest.raises(InputError, match="unpacked, is too large"):
        read(write(name, pack(b"a,b\n" * 3_000_000)))


def test_one_far_cell_does_not_fill_memory(write):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "Genus", 1
    book.save(content)
    with pytest.raises(InputError, match="too large"):
        read(write("t.xlsx", content.getvalue()))


def test_xml_cannot_declare_entities(write):
    secret = write("secret.txt", "P1")
    xml = f'<?xml version="1.0"?><!DOCTYPE rdml [<!ENTITY x SYSTEM "{secret.as_uri()}">]><rdml>&x;</rdml>'
    with pytest.raises(InputError, match="not plain RDML"):
        read(write("t.rdml", zipped({"rdml_data.xml": xml})))


def test_hdf5_cannot_link_to_another_file(tmp_path):
    with h5py.File(tmp_path / "other.h5", "w") as other:
        other["sample/ids"] = ["S1"]
    with h5py.File(tmp_path / "t.biom", "w") as table:
        table["sample"] = h5py.ExternalLink(str(tmp_path / "other.h5"), "sample")
    with pytest.raises(InputError, match="not a BIOM table"):
        read(tmp_path / "t.biom")


def test_a_damaged_workbook_says_what_to_do(write):
    with pytest.raises(InputError, match=r"damaged.*Export it again"):
        read(write("t.xlsx", workbook(Data=[["Genus", "A"]])[:-200]))


def test_a_password_protected_workbook_says_what_to_do(write):
    import xlwt

    book, content = xlwt.Workbook(), io.BytesIO()
    book.add_sheet("Data").write(0, 0, "Well")
    book.save(content)
    interface_header, file_pass = b"\xe1\x00\x02\x00\xb0\x04", b"\x2f\x00\x02\x00\x01\x00"
    with pytest.raises(InputError, match=r"password\. Save a copy"):
        read(write("t.xls", content.getvalue().replace(interface_header, file_pass)))


def test_a_workbook_with_backslashes_in_its_zip_is_read(write):
    members = unzipped(workbook(Data=[["Genus", "A"], ["Porphyromonas", 5000]]))
    assert list(
        score(write("t.xlsx", zipped({name.lower().replace("/", "\\"): data for name, data in members.items()})))
    ) == ["A"]


def test_other_files_are_skipped_in_a_folder_but_refused_alone(write):
    write("run/t.csv", TABLE)
    notes = write("run/notes.txt", "Remember to order tips")
    write("run/reads.bam", b"\x1f\x8b")
    batch = opened(notes.parent)
    assert (len(batch.readings), [path.name for path in batch.skipped]) == (1, ["notes.txt", "reads.bam"])
    with pytest.raises(InputError, match=r"notes\.txt"):
        read(notes)


def test_pointed_columns_are_read_and_remembered_by_their_header(write):
    path = write("t.csv", "Probe,Gen,Zyklus,Menge\nP1,ACTB,24,1\nP1,18S,16,2\nP1,PCA3,30,3\n")
    with pytest.raises(UnknownColumns):
        read(path)
    pointing = ColumnMapping("qpcr", ("Probe", "Gen", "Zyklus", "Menge"), ("Sample", "Target", "Ct", ""))
    assert score(path, column_mappings=(pointing,))["P1"].features == {"PCA3": -10}
    other = write("o.csv", "Wer,A\nAbcdef,3000\nPorphyromonas,1000\nGhijk,0\nLmnop,0\nQrst,0\nUvw,0\n")
    assert (
        score(other, column_mappings=(ColumnMapping("urobiome", ("Wer", "A"), ("Genus", KEEP)),))["A"].features[
            "Porphyromonas"
        ]
        == 0.25
    )


def test_a_failed_write_leaves_the_older_file_and_no_litter(write):
    path = write("out/report.pdf", "older")
    with pytest.raises(InputError, match=r"No space left.*unchanged"), replacing(path) as scratch:
        scratch.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(each.name, each.read_text()) for each in path.parent.iterdir()] == [("report.pdf", "older")]


@pytest.mark.parametrize(
    ("content", "cause"), [('{"format": 99, "content": {}}', "newer"), ("{oops", "cannot be read")]
)
def test_unreadable_settings_are_never_written_over(content, cause, write):
    path = write("home/settings.json", content)
    for action in (load_settings, lambda: save_settings(Settings())):
        with pytest.raises(InputError, match=cause):
            action()
    assert path.read_text() == content
