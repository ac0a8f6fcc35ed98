from datetime import date

import numpy as np
import pytest

from engine.domain.letterhead import Letterhead
from engine.records.saving import save_batch
from engine.workflow.examples import example_study
from engine.workflow.settings_file import load_settings
from tests.helpers import PORPHYROMONAS, batch, pdf_pages, plate, table


def counts(samples, cancer_reads):
    """Scores rise by PORPHYROMONAS / 10,000 with each read, and cross 0 at 676."""
    rows = [("Genus", *samples), ("Porphyromonas", *cancer_reads), ("Sphingomonas", *[1000] * len(samples))]
    return table([*rows, ("Escherichia", *(9000 - reads for reads in cancer_reads))])


def open_study(user, tab, test=1):
    user.click("Quality")
    user.window.quality.tabs.setCurrentIndex(tab)
    user.window.quality.test.setCurrentIndex(test)


@pytest.mark.parametrize("tab, words", list(enumerate(["Drift", "Inconclusive band", "Verdict", "Efficiency"])))
def test_each_example_runs_in_one_click_and_exports(tab, words, user):
    open_study(user, tab)
    user.click("Try the synthetic example")
    user.click("Export PDF")
    user.click("Export Excel")
    text = " ".join(pdf_pages(user.report(".pdf")))
    assert words in user.sees() and "synthetic data" in user.sees() and "SIMULATED" in text and "Signature" in text


def test_measured_precision_sets_the_band_in_which_a_result_is_inconclusive(user, write):
    for run in range(3):
        names = [f"R{run}-{n}" for n in range(5)]
        sheet = table([("sample", "patient", "sex", "age"), *((name, "POOL-1", "M", 70) for name in names)])
        files = write(f"{run}.csv", counts(names, [800, 900, 1000, 1100, 1200])), write(f"s{run}.csv", sheet)
        save_batch(batch(*files), Letterhead())
    open_study(user, 1)
    user.click("Run the study")
    user.click("Use this band…")
    user.give_reason()
    assert load_settings().bands["wci-genus"] == pytest.approx(1.645 * 158.11 * PORPHYROMONAS / 10_000, rel=0.01)
    user.click("Results")
    user.drop(write("new.csv", counts(["N1", "N2"], [900, 1000])))
    assert user.rows() == [("N1", "No call"), ("N2", "Positive")] and "this lab's repeats disagree" in user.sees()


def test_two_lots_are_compared_from_the_record(user, write):
    names = [f"S{n}" for n in range(10)]
    for lot, more in (("L1", 0), ("L2", 100)):
        save_batch(
            batch(write(f"{lot}.csv", counts(names, [1500 + 200 * n + more for n in range(10)])), lot=lot), Letterhead()
        )
    open_study(user, 2)
    user.click("Run the study")
    assert "The record has L2, L1" in user.sees().replace(" and ", ", ")
    user.type("Lot or instrument in use", "L1")
    user.type("New lot", "L2")
    user.click("Run the study")
    assert user.window.quality.shown.figures["bias"]["Score"].mean.value == pytest.approx(PORPHYROMONAS / 100)


def test_a_broken_rule_names_its_run_and_samples_and_the_review_is_signed(user, write):
    user.drop(write("p.csv", plate(extra=[("Positive control", "PCA3", "Undetermined")])))
    open_study(user, 0)
    user.type("From", str(date.today()))
    user.click("Run the study")
    assert "Rejected" in user.sees() and "P1" in user.sees() and "1 of 1: 100.0%" in user.sees()
    for words, question, answer in (("Corrective action…", "Which run", "New aliquot"), ("Sign off…", "Conc", "Sound")):
        user.click(words)
        user.type(question, answer, enter=False)
        user.type("Your name", "Director")
    user.click("Export PDF")
    assert all(words in pdf_pages(user.report(".pdf"))[-1] for words in ("New aliquot", "Quality review signed"))


def test_results_says_when_the_scores_have_drifted(user, write):
    reads = np.random.default_rng(0).integers(1000, 3000, 160)
    save_batch(batch(write("a.csv", counts([f"A{n}" for n in range(100)], reads[:100]))), Letterhead())
    user.drop(write("b.csv", counts([f"B{n}" for n in range(60)], reads[100:] + 1500)))
    assert "The last 60 patients score higher than the first 100" in user.sees()


def test_a_standard_curve_gives_a_marker_its_own_limit_until_it_is_taken_back(user, write):
    user.click("Quality")
    user.drop(write("series.csv", example_study("curve")[0].read_text()))
    user.click("Use these detection limits…")
    user.give_reason()
    # R's line at R's 2.568 copies.
    assert load_settings().options_of("qpcr")["detection_limit:PCA3"] == round(37.98 - 3.3537 * np.log10(2.568), 1)
    user.click("Settings")
    for _ in range(2):
        user.click("Forget")
        user.give_reason()
    assert load_settings().options_of("qpcr") == {}
