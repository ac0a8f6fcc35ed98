"""The Weighted Composite Index of a profile, with its quality rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats
from engine.charts import build
from engine.charts.shapes import Bars, Chart
from engine.errors import listed
from engine.options import Option
from engine.results import Check, Control, Effect, Finding, Flag, Status
from engine.urobiome.lineage import display_name
from engine.urobiome.profiles import Level, Profile
from engine.urobiome.readings import KEY

MIN_READS = Option("min_reads", "Fewest reads", 1000, "A sample with fewer prokaryote reads is invalid.", low=1)
_LEAST_COVERED = 0.2


@dataclass(frozen=True)
class Member:
    key: str
    name: str
    mda: float
    in_cancer: bool


@dataclass(frozen=True)
class Index:
    level: Level
    members: tuple[Member, ...]
    denominator: tuple[str, ...] | None = None  # a trained index keeps the taxa that passed its filters

    @cached_property
    def weights(self) -> Floats:
        total = sum(member.mda for member in self.members)
        return np.array([member.mda / total * (1 if member.in_cancer else -1) for member in self.members])

    @cached_property
    def _kept(self) -> frozenset[str]:
        return frozenset(self.denominator or ())

    @cached_property
    def lookalikes(self) -> frozenset[str]:
        genera = [member.key for member in self.members if self.level == "genus"]
        return frozenset(name for key in genera for name in (key[0], f"{key} 1")) - self._kept

    def total(self, amounts: dict[str, float]) -> float:
        return sum(amount for name, amount in amounts.items() if self.denominator is None or name in self._kept)


def depth_rule(profile: Profile, fewest: int) -> tuple[list[Flag], Check]:
    reads = float(profile.amounts[profile.taxa.counted].sum())
    limit = f"At least {fewest:,}"
    # Fractional amounts that add up to more than percentages can are estimated counts, which can still be too few.
    proportions = not profile.has_depth and profile.amounts.sum() <= 101
    if reads == 0 or (reads < fewest and not proportions):
        message = f"Only {reads:,.0f} usable reads; at least {fewest:,} are needed. Sequence the sample again."
        return [Flag("low_depth", message, Effect.INVALID)], Check("Read depth", f"{reads:,.0f}", limit, Status.FAILED)
    if not profile.has_depth:
        message = "The table holds proportions or normalised values, so read depth was not checked. Counts allow it."
        return [Flag("depth_unknown", message)], Check(
            "Read depth", "No counts in the table", limit, Status.NOT_ASSESSED
        )
    return [], Check("Read depth", f"{reads:,.0f}", limit, Status.PASSED)


def control_states(controls: Sequence[Profile], index: Index) -> list[Control]:
    states = []
    for control in controls:
        amounts = control.by_name(index.level)
        found = ", ".join(f"{m.name} {amounts[m.key]:g}" for m in index.members if m.key in amounts)
        status = Status.WARNING if found else Status.PASSED
        states.append(
            Control(KEY, control.sources[0], "", "Negative control", control.id, found or "No signature taxa", status)
        )
    return states


def assess(profile: Profile, index: Index, fewest_reads: int, controls: Sequence[Control]) -> Finding:
    amounts = profile.by_name(index.level)
    total = index.total(amounts)
    shares = np.array([amounts.get(member.key, 0) / (total or 1) for member in index.members])
    found = int(np.count_nonzero(shares))
    flags, depth = depth_rule(profile, fewest_reads)

    if not flags or flags[0].effect is Effect.WARN:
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
    flags += _blank_flags(profile, index) + _lookalike_flags(amounts, index)
    contaminated = [f"{control.target}: {control.found}" for control in controls if control.status is Status.WARNING]
    if contaminated:
        flags.append(Flag("control_contaminated", f"Signature taxa in a negative control. {listed(contaminated, 3)}."))
    control_status = Status.WARNING if contaminated else Status.PASSED if controls else Status.NOT_ASSESSED
    control_found = listed(contaminated, 2) or ("No signature taxa" if controls else "None in this run")

    names = [member.name for member in index.members]
    return Finding(
        sample=profile.id,
        sources=profile.sources,
        companions=profile.companions,
        score=float(shares @ index.weights),
        flags=tuple(flags),
        checks=(
            depth,
            Check(
                "Signature taxa found",
                f"{found} of {len(names)}",
                "At least 1",
                Status.PASSED if found else Status.FAILED,
            ),
            Check("Negative control", control_found, "No signature taxa", control_status),
        ),
        features=dict(zip(names, shares.tolist(), strict=True)) if total else {},
        unit="Relative abundance",
        remarks={member.name: _found_as(profile, index.level, member.key) for member in index.members},
        contributions=dict(zip(names, (shares * index.weights).tolist(), strict=True)),
        baseline="Weight × relative abundance. The bars add up to the score.",
        pictures=(_taxa_chart(amounts, index),) if any(amounts) else (),
    )


def _lookalike_flags(amounts: dict[str, float], index: Index) -> list[Flag]:
    """R numbers a repeated name (Sphingomonas.1), and people shorten one (P. somerae). Its reads may be a member's."""
    unclear = [name for name in index.lookalikes.intersection(amounts) if amounts[name]]
    if not unclear:
        return []
    message = (
        f"“{display_name(min(unclear))}” may be one of the index's taxa. "
        "Write each genus in full and with no number; a name may stand on several rows."
    )
    return [Flag("ambiguous_taxon", message, Effect.NO_CALL)]


def _blank_flags(profile: Profile, index: Index) -> list[Flag]:
    if not profile.blanks.size:
        return []
    blank = {getattr(profile.taxa.each[at], index.level) for at in profile.blanks.tolist()}
    missing = [member.name for member in index.members if member.key in blank]
    if missing and profile.has_gaps:
        message = f"The table has no value for {listed(missing)}. Fill in the count, or 0."
        return [Flag("value_missing", message, Effect.INVALID)]
    return [Flag("blank_cells", f"Blank cells ({profile.blanks.size:,}) were read as no reads.")]


def _found_as(profile: Profile, level: Level, key: str) -> str:
    features = profile.taxa.features_named(level, key)
    written = {profile.taxa.each[at].written for at in features[profile.amounts[features] > 0].tolist()}
    return listed(sorted(written), 3) if written else "Not found"


def _taxa_chart(amounts: dict[str, float], index: Index) -> Chart:
    total = sum(amounts.values())
    commonest = sorted(amounts, key=lambda name: (-amounts[name], name))[:8]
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
