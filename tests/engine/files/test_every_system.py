"""Where Windows differs. `make test-windows` runs these there."""

import ctypes
import os
import shutil
import subprocess
import sys
import threading

import pytest

from engine.assays.cfdna.feature_export import save_features
from engine.core.errors import InputError
from engine.core.folders import EXAMPLES, ROOT, private_home
from engine.files.names import as_file_name
from engine.files.stored import refuse_protected, replacing, write_whole
from engine.workflow.models.library import add_model, find_model, retitled
from tests.helpers import adopted, opened, plate, read, score, workbook

on_windows = pytest.mark.skipif(os.name != "nt", reason="only Windows locks open files and has access lists")


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet"])
def test_saved_features_leave_nothing_open_or_half_written(tmp_path, suffix):
    save_features(read(EXAMPLES / "cfdna"), {}, path := tmp_path / f"features{suffix}")
    assert not list(tmp_path.rglob("*.part"))
    batch = opened(path, answers={"build": "hg19"})
    assert path.rename(tmp_path / "moved").exists() and batch.readings


def test_files_that_have_been_scored_are_not_held_open(tmp_path):
    for test in ("qpcr", "urobiome", "cfdna"):
        shutil.copytree(EXAMPLES / test, tmp_path / test)
    (tmp_path / "qpcr" / "book.xlsx").write_bytes(workbook(Results=[row.split(",") for row in plate().split()]))
    batch = opened(*(tmp_path / test for test in ("qpcr", "urobiome", "cfdna")))
    assert batch.score().results
    for place in batch.files:
        place.unlink()


@on_windows
def test_a_file_open_in_excel_is_read_but_not_replaced(write):
    path = write("plate.csv", plate())
    with path.open("rb"):
        assert list(score(path)) == ["P1"]
        with pytest.raises(InputError, match="Close it in any other program"):
            write_whole(path, b"new")
    assert path.read_text() == plate() and not list(path.parent.rglob("*.part"))


def test_a_file_that_is_open_for_a_moment_is_replaced(write):
    held = (path := write("settings.json", "old")).open("rb")
    threading.Timer(0.05, held.close).start()
    write_whole(path, b"new", private=True)
    assert path.read_text() == "new" and not list(path.parent.rglob("*.part"))


def access_list(path):
    descriptor, text, security = ctypes.create_string_buffer(4096), ctypes.c_wchar_p(), ctypes.windll.advapi32
    assert security.GetFileSecurityW(str(path), 4, descriptor, 4096, ctypes.byref(ctypes.c_ulong()))
    assert security.ConvertSecurityDescriptorToStringSecurityDescriptorW(descriptor, 1, 4, ctypes.byref(text), None)
    return text.value


@on_windows
def test_private_files_are_made_in_a_folder_that_other_users_cannot_open(tmp_path):
    with replacing(tmp_path / "backup.zip", private=True) as scratch:
        lists = [access_list(scratch.parent), access_list(private_home())]
    # Everyone, Users and Authenticated Users.
    assert not [group for each in lists for group in (";WD)", ";BU)", ";AU)") if group in each]


def test_an_input_is_safe_under_any_name_that_the_system_gives_it(write, tmp_path):
    path, other = write("plate.csv", plate()), tmp_path / "PLATE.CSV"
    if not other.exists():  # where case counts, a second name stands in for it
        other.hardlink_to(path)
    with pytest.raises(InputError, match="one of the input files"):
        refuse_protected(other, [path])
    table = tmp_path / "features.csv"
    save_features(read(EXAMPLES / "cfdna"), {}, table)
    if not (other := tmp_path / "FEATURES.csv").exists():
        other.hardlink_to(table)
    with pytest.raises(InputError, match="one of the input files"):
        save_features(read(table), {"build": "hg19"}, other)


@pytest.mark.parametrize("title", ["Aux", "CON", "com1", "Nul."])
def test_a_model_may_be_called_as_a_device_is(title):
    name = add_model(retitled(adopted("wci-genus"), title)).card.name
    assert name == f"{title.lower().strip('.')}-model" and find_model(name).card.title == title


@pytest.mark.parametrize(("text", "name"), [("Aux", "_Aux"), ("con.1", "_con.1"), ("Con-1", "Con-1"), ("a:b?", "a_b_")])
def test_file_names(text, name):
    assert as_file_name(text) == name


def test_windows_1252_is_read_where_utf_8_is_the_system_code_page():
    program = (
        "import locale; locale.getencoding = lambda: 'cp65001'; from engine.files.text import decode; "
        "print(ascii(decode(b'Sample,Name\\nS1,Jos\\xe9 M\\xfcller')))"
    )
    printed = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True).stdout
    assert printed.strip() == ascii("Sample,Name\nS1,José Müller")
