"""Scoring one microbiome profile with an index, under its quality rules."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.assays.urobiome.hidden_depth import hidden_depth
from engine.assays.urobiome.index import Index
from engine.assays.urobiome.lineage import display_name
from engine.assays.urobiome.profiles import MicrobiomeSample, Rank
from engine.assays.urobiome.readings import KEY
from engine.assays.urobiome.scoring.doubts import Doubts
from engine.charts import build
from engine.charts.shapes import Bars, Chart
from engine.core.arrays import Floats
from engine.core.errors import listed
from engine.domain.finding import Check, Control, Effect, Finding, Flag, Status
from engine.domain.model import Evidence, Model

_LEAST_COVERED = 0.2
_LEAST_HEALTHY_SIDE = 0.001
_LEAST_IF_MOSTLY_SEEN = 0.0008  # the paper's own mean cancer profile has this much, of three of the four genera


def depth_rule(profile: MicrobiomeSample, fewest: int) -> tuple[list[Flag], Check]:
    reads = float(profile.amounts[profile.taxa.counted].sum())
    limit = f"At least {fewest:,}"
    if reads == 0 or (reads < fewest and not profile.is_proportions):
        message = f"Only {reads:,.0f} usable reads; at least {fewest:,} are needed. Sequence the sample again."
        return [Flag("low_depth", message, Effect.INVALID)], Check("Read depth", f"{reads:,.0f}", limit, Status.FAILED)
    if profile.rounding and (depth := hidden_depth(profile.amounts, profile.rounding, fewest)):
        message = (
            f"Every share is a multiple of 1/{depth}, so the sample had {depth} reads; at least {fewest:,} are needed. "
            "Sequence the sample again."
        )
        check = Check("Read depth", f"{depth}, by its shares", limit, Status.FAILED)
        return [Flag("low_depth", message, Effect.INVALID)], check
    if not profile.has_depth:
        message = "The table holds proportions or normalised values, so read depth was not checked. Counts allow it."
        return [Flag("depth_unknown", message)], Check(
            "Read depth", "No counts in the table", limit, Status.NOT_ASSESSED
        )
    return [], Check("Read depth", f"{reads:,.0f}", limit, Status.PASSED)


def control_state(blank: MicrobiomeSample, index: Index) -> Control:
    amounts = blank.by_name(index.level)
    found = ", ".join(f"{m.name} {amounts[m.key]:g}" for m in index.members if m.key in amounts)
    status = Status.WARNING if found else Status.PASSED
    return Control(KEY, blank.sources[0], "", "Negative control", blank.id, found or "No signature taxa", status)


@dataclass(frozen=True)
class Blanks:
    """The negative controls of one run."""

    profiles: Sequence[MicrobiomeSample] = ()
    states: Sequence[Control] = ()


def blanks_of(profiles: Sequence[MicrobiomeSample], index: Index) -> Blanks:
    return Blanks(profiles, [control_state(each, index) for each in profiles])


def assess(profile: MicrobiomeSample, model: Model, fewest_reads: int, blanks: Blanks) -> Finding:
    index, controls = model.typed(Index), blanks.states
    amounts = profile.by_name(index.level)
    total = index.total(amounts)
    shares = index.shares(amounts)
    names = [member.name for member in index.members]
    found = int(np.count_nonzero(shares))
    flags, depth = depth_rule(profile, fewest_reads)

    sides = Check(
        "Signature taxa found", f"{found} of {len(names)}", "At least 1", Status.PASSED if found else Status.FAILED
    )
    if not any(flag.effect.blocks for flag in flags):
        if index.level == "species" and not any(amounts):
            message = "The table names no species. Export it at species level, or use a genus index."
            flags.append(Flag("no_signature", message, Effect.NO_CALL))
        elif not found:
            message = "None of the index's taxa was found, so it says nothing either way."
            flags.append(Flag("no_signature", message, Effect.NO_CALL))
        elif total < _LEAST_COVERED * sum(amounts.values()):
            message = (
                f"Only {total / sum(amounts.values()):.0%} of the reads belong to taxa that the model was trained on. "
                "Check that the table comes from the same database."
            )
            flags.append(Flag("unfamiliar_taxa", message))
        if found and (index.healthy_side or model.card.evidence is Evidence.PUBLISHED):
            absent, sides = _healthy_side_rule(shares, index)
            flags += absent
    flags += _empty_cell_flags(profile, index)
    doubts = Doubts(profile, amounts, index)
    doubts.add_lookalikes()
    if not any(flag.effect.blocks for flag in flags):  # else only a name can explain why there is no call
        doubts.add_counting_noise(fewest_reads)
        doubts.add_blanks(blanks.profiles)
        doubts.add_unusual_healthy_side()
    flags += doubts.notes
    contaminated = [f"{control.target}: {control.found}" for control in controls if control.status is Status.WARNING]
    if contaminated:
        flags.append(Flag("control_contaminated", f"Signature taxa in a negative control. {listed(contaminated, 3)}."))
    control_status = Status.WARNING if contaminated else Status.PASSED if controls else Status.NOT_ASSESSED
    control_found = listed(contaminated, 2) or ("No signature taxa" if controls else "None in this run")

    return Finding(
        sample=profile.id,
        sources=profile.sources,
        companions=profile.companions,
        score=float(shares @ index.weights),
        flags=tuple(flags),
        doubts=doubts.with_joint(),
        checks=(depth, sides, Check("Negative control", control_found, "No signature taxa", control_status)),
        features=dict(zip(names, shares.tolist(), strict=True)) if total else {},
        unit="Relative abundance",
        remarks={member.name: _found_as(profile, index.level, member.key) for member in index.members},
        contributions=dict(zip(names, (shares * index.weights).tolist(), strict=True)),
        baseline="Weight × relative abundance. The bars add up to the score.",
        pictures=(_taxa_chart(amounts, index),) if any(amounts) else (),
    )


def _healthy_side_rule(shares: Floats, index: Index) -> tuple[list[Flag], Check]:
    """The healthy-side taxa are common reagent organisms. Many labs hardly see them, and then everyone is positive."""
    healthy = shares[index.weights < 0]
    share = float(healthy.sum())
    least = _LEAST_IF_MOSTLY_SEEN if 2 * np.count_nonzero(healthy) > len(healthy) else _LEAST_HEALTHY_SIDE
    if index.healthy_side:
        least = min(least, round(index.healthy_side[0] / 2, 6))
    status = Status.PASSED if share >= least - 1e-12 else Status.FAILED
    check = Check(
        "Healthy-side taxa",
        f"{share:.3%} of the reads",
        f"At least {100 * least:g}%" if least else "None in this lab",
        status,
    )
    message = (
        f"The index's healthy-side taxa make up {share:.3%} of the reads. Under {100 * least:g}%, any trace "
        "of a cancer-side taxon makes it positive, with cancer or without. "
    )
    if index.healthy_side:
        message += "This lab's own samples all had more. If the reagents have changed, calibrate again."
    else:
        message += "Many labs hardly see these taxa; such a lab needs to calibrate the test on its own samples."
    return [Flag("healthy_side_absent", message, Effect.NO_CALL)] if status is Status.FAILED else [], check


def _empty_cell_flags(profile: MicrobiomeSample, index: Index) -> list[Flag]:
    if not profile.blanks.size:
        return []
    blank = {getattr(profile.taxa.each[at], index.level) for at in profile.blanks.tolist()}
    missing = [member.name for member in index.members if member.key in blank]
    if missing and profile.has_gaps:
        message = f"The table has no value for {listed(missing)}. Fill in the count, or 0."
        return [Flag("value_missing", message, Effect.INVALID)]
    return [Flag("blank_cells", f"Blank cells ({profile.blanks.size:,}) were read as no reads.")]


def _found_as(profile: MicrobiomeSample, level: Rank, key: str) -> str:
    features = profile.taxa.features_named(level, key)
    written = {profile.taxa.each[at].written for at in features[profile.amounts[features] > 0].tolist()}
    return listed(sorted(written), 3) if written else "Not found"


def _taxa_chart(amounts: dict[str, float], index: Index) -> Chart:
    total = sum(amounts.values())
    commonest = sorted(amounts, key=amounts.__getitem__, reverse=True)[:8]  # ties keep their order, which is by name
    rows = build.row_axis([display_name(name) or f"No {index.level} name" for name in commonest])
    side = {member.key: "cancer" if member.in_cancer else "benign" for member in index.members}
    bars = []
    for tone, label in (("cancer", "Cancer taxon"), ("benign", "Healthy taxon"), ("muted", "Not in the index")):
        places = [
            (at, name) for (at, _), name in zip(rows.ticks, commonest, strict=True) if side.get(name, "muted") == tone
        ]
        if places:
            spans = tuple((0.0, round(100 * amounts[name] / total, 2), at - 0.32, at + 0.32) for at, name in places)
            bars.append(Bars(spans, tone, label, 0.5 if tone == "muted" else 1))
    axis = build.number_axis("Share of reads (%)", [0, 100 * amounts[commonest[0]] / total], pad=0.02)
    return Chart("Commonest taxa", axis, rows, tuple(bars), height=build.rows_height(len(commonest)))
