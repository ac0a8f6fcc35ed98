"""A data folder that UroCall 1.0.0 wrote, of synthetic samples, and the report that it printed from it.

Records 6 to 16 are eleven plates of lot L1. Ten have their positive control at Ct 24.9 or 25.1, and the last at 34.
"""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from engine.assays.qpcr.editing import saved_layouts
from engine.core.errors import InputError
from engine.domain.letterhead import Letterhead
from engine.records import queries
from engine.records.reopening import reopen
from engine.records.review import reasons_to_hold
from engine.records.saving import save_batch
from engine.records.view import LabRecord
from engine.reports.export import export_report, export_worksheet
from engine.workflow.open_batch import OpenBatch
from engine.workflow.settings_file import load_settings, save_settings
from tests.helpers import PORPHYROMONAS, batch, pdf_pages, release

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture(autouse=True)
def old_folder(home):
    shutil.copytree(FIXTURES / "version-1", home)


def score_again(record, folder):
    """From the record's own copies of its files."""
    (entry,) = queries.entries([record])
    files = (*entry.result.sources, *entry.result.companions)
    for file in files:
        queries.save_stored_copy(file, folder / file.name)
    paths = [folder / file.name for file in files]
    return entry, batch(*paths, model=entry.result.card.name, lot="L1", options=load_settings().options)


def test_the_record_opens_whole():
    found = [(entry.result.sample, entry.result.call, entry.signoff.word) for entry in queries.entries([1, 2, 3, 4, 5])]
    assert found == [
        ("U-1", "positive", "Superseded"),
        ("U-2", "negative", "Draft"),
        ("P1", "demo_positive", "Draft"),
        ("C1", "demo_positive", "Draft"),
        ("U-1", "positive", "Amended"),
    ]
    assert queries.entries([5])[0].result.score == pytest.approx(PORPHYROMONAS / 4)
    assert len(queries.search(queries.Search(state="all"))) == 18


@pytest.mark.parametrize("page, record", [(1, 5), (2, 6), (3, 17), (4, 18)])
def test_it_prints_the_same_facts(page, record, tmp_path):
    export_report(queries.stored_report([record]), "pdf", tmp_path / "r.pdf")
    export_worksheet(queries.stored_report([record]), tmp_path / "w.pdf")
    now = " ".join(pdf_pages(tmp_path / "r.pdf") + pdf_pages(tmp_path / "w.pdf"))
    then = (FIXTURES / "version-1-printed.txt").read_text("utf-8").splitlines()[page]
    patterns = (
        r"Sample \S+ Patient (\S+)",
        r"((?:Demo p|P)ositive Score [\d.]+)",
        r"(Record \d+, version \d+)",
        r"(Operator .*?\d\d:\d\d)",
        r"(Approver (?:Not released|.*?\d\d:\d\d))",
        r"(SHA-256 \w+)",
        r"(\S+ −\d+\.\d\d Ct [\d.]+ in \w+)",
        r"(Model .*?version \d\))",
    )
    facts = [fact for pattern in patterns for fact in re.findall(pattern, then)]
    assert len(facts) > 5 and [fact for fact in facts if fact not in now] == []


def test_settings_and_layouts_open_whole_and_survive_saving():
    settings = load_settings()
    assert (settings.lab_name, settings.prevalence) == ("Fixture lab", {"urobiome": 0.1})
    assert (settings.options, settings.aliases) == ({"urobiome": {"min_reads": 2000}}, {"mix7": "PCA3"})
    assert [(each.kind, each.header, each.words) for each in settings.column_mappings] == [
        ("qpcr", ("a", "b"), ("Sample", "Ct"))
    ]
    save_settings(replace(settings, operator="Operator 2"))
    assert load_settings() == replace(settings, operator="Operator 2")
    assert saved_layouts()[0].name == "Panel"


@pytest.mark.parametrize("record", [6, 17, 18])
def test_its_models_give_the_same_scores_and_only_a_draft_gets_a_new_version(record, tmp_path):
    stored, scored = score_again(record, tmp_path)
    assert scored.results[0].score == pytest.approx(stored.result.score, abs=1e-12)
    signoff = save_batch(scored, Letterhead()).entries[0].signoff
    assert (signoff.record == record) == (stored.signoff.word == "Released") and not signoff.is_outdated


def test_its_own_models_stay_releasable_and_their_drafts_are_held_until_scored_again():
    released, draft, published = queries.entries([6, 15, 2])
    assert (released.result.model_state, draft.result.model_state) == ("verified", "verified")
    assert published.result.model_state == "unverified"
    assert "Scored before the upgrade, so open its run again" in reasons_to_hold(draft)


def test_controls_get_their_verdicts_and_a_rejected_runs_draft_is_not_released(tmp_path):
    release([15], Letterhead())
    with pytest.raises(InputError, match="rejects the run"):
        release([16], Letterhead())
    assert score_again(16, tmp_path)[1].results[0].call == "invalid"


def test_results_are_grouped_into_runs_that_open_again():
    run_of = {entry.signoff.record: entry.signoff.run for entry in queries.entries(list(range(1, 19)))}
    assert run_of[1] == run_of[2] == run_of[5] and len({run_of[record] for record in range(6, 17)}) == 11
    again = reopen(run_of[2], OpenBatch(load_settings(), LabRecord())).score()
    assert [(result.sample, result.info.patient.id) for result in again.results] == [("U-1", "A"), ("U-2", "B")]
