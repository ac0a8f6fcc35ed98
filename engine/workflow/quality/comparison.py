"""A new lot or instrument against the one in use, on the same samples."""

from collections.abc import Sequence

from engine.charts import build
from engine.charts.shapes import Chart, Line, Points
from engine.core.errors import InputError, listed
from engine.core.options import Choices, Option
from engine.domain.assay import Analysed
from engine.domain.document import Document, Section, Table, Value
from engine.domain.observation import Observation
from engine.stats.agreement import Bias, bias
from engine.workflow.quality.precision import values_table

OLD = Option("old", "Lot or instrument in use", "", "As in its runs")
NEW = Option("new", "New lot or instrument", "", "As in its runs")
SCORE_LIMIT = Option("score_limit", "Largest bias of the score", 0.05, "Set it before the samples are run.")
VALUE_LIMIT = Option("value_limit", "Largest bias of a marker", 0.5, "In the marker's own unit.")
CALL_LIMIT = Option("call_limit", "Most calls that may change", 1, "A change to or from no call counts.")
OPTIONS = (OLD, NEW, SCORE_LIMIT, VALUE_LIMIT, CALL_LIMIT)
FEWEST_PAIRS = 10
_HEADER = ("Measured", "Pairs", "Bias", "95% CI from", "to", "Limit", "Finding")


def _pairs(observations: Sequence[Observation], old: str, new: str) -> list[tuple[Observation, Observation]]:
    """The latest result of each sample on each side. Sample IDs recur, so the patient and the date must agree too."""

    def on(name: str) -> dict[tuple[str, ...], Observation]:
        own = (e for e in observations if name.casefold() in (e.lot.casefold(), e.instrument.casefold()))
        return {(each.sample, each.patient.casefold(), each.collected, each.model): each for each in own}

    if not old or not new or old.casefold() == new.casefold():
        known = dict.fromkeys(name for e in reversed(observations) for name in (e.lot, e.instrument) if name)
        raise InputError(f"Name two lots, or two instruments. The record has {listed(known, 8) or 'none'}.")
    before, after = on(old), on(new)
    pairs = [(before[key], each) for key, each in after.items() if key in before and before[key] is not each]
    pairs = [pair for pair in pairs if pair[1].model == pairs[-1][1].model]
    if len(pairs) < FEWEST_PAIRS:
        raise InputError(
            f"{old} and {new} share {len(pairs)} samples. Run {FEWEST_PAIRS - len(pairs)} more on both, each time as "
            "a run of its own, with the same sample IDs, patients and model."
        )
    return pairs


def _finding(found: Bias, limit: float) -> str:
    if max(abs(found.mean.low), abs(found.mean.high)) <= limit:
        return "Within"
    return "Beyond" if abs(found.mean.value) > limit else "Unsure: add samples"


def comparison_study(observations: Sequence[Observation], choices: Choices, is_example: bool) -> Analysed:
    old, new = choices.text(OLD).strip(), choices.text(NEW).strip()
    pairs = _pairs(observations, old, new)
    before, after = (values_table(side).reset_index(drop=True) for side in zip(*pairs, strict=True))
    differences = (after - before)[[name for name in after if name in before]]
    rows: list[tuple[Value, ...]] = []
    biases = {}
    for name, own in ((str(name), values.dropna()) for name, values in differences.items()):
        limit = choices.number(SCORE_LIMIT if name == "Score" else VALUE_LIMIT)
        if len(own) < FEWEST_PAIRS:
            rows.append((name, len(own), None, None, None, limit, "Unsure: add samples"))
            continue
        found = biases[name] = bias(own)
        rows.append((name, len(own), found.mean.value, found.mean.low, found.mean.high, limit, _finding(found, limit)))
    changed = [(a.sample, a.call.word, a.score, b.call.word, b.score) for a, b in pairs if a.call is not b.call]
    faults = [str(row[0]) for row in rows if row[-1] != "Within"]
    faults += ["too many calls change"] * (len(changed) > choices.whole(CALL_LIMIT))
    facts = [
        ("Verdict", f"Not accepted: {listed(faults, 6)}" if faults else "Accepted: every limit is met"),
        ("Calls that change", f"{len(changed)} of {len(pairs)}; at most {choices.whole(CALL_LIMIT)} may"),
        ("Model", pairs[0][0].model),
    ]
    scores = ((before["Score"] + after["Score"]) / 2).dropna(), differences["Score"].dropna()
    charts = [_bland_altman(list(scores[0]), list(scores[1]), biases["Score"])] if "Score" in biases else []
    tables = [Table("Bias", _HEADER, rows), Table("Calls that change", ("Sample", old, "Score", new, "Score"), changed)]
    text = f"Bias is {new} minus {old}. It meets a limit if its whole 95% interval lies within it."
    document = Document(
        "Comparison", f"{new} against {old}", [Section("Summary", text, facts, charts, tables)], is_example, True
    )
    figures = {"accepted": not faults, "pairs": len(pairs), "changed": [row[0] for row in changed], "bias": biases}
    return Analysed(document, figures, {})


def _bland_altman(means: list[float], differences: list[float], found: Bias) -> Chart:
    x, y = (
        build.number_axis("Mean of both scores", means),
        build.number_axis("Difference", [0, *differences, *found.agreement]),
    )
    lines = [build.level(edge, x, "Limits of agreement") for edge in found.agreement]
    lines.append(Line((x.low, x.high), (found.mean.value,) * 2, "ink", "Bias", width=1))
    points = Points(build.series(means), build.series(differences), "accent", size=7)
    return Chart("Bland–Altman chart of the score", x, y, lines=tuple(lines), points=(points,), wide=True)
