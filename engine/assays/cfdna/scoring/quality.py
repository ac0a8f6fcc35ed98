"""The quality rules of a cfDNA sample that need no model but its genome build."""

from engine.assays.cfdna.genome import Build, past_the_end
from engine.assays.cfdna.limits import MAX_MAD, MIN_CONVERSION, WARN_MAD
from engine.assays.cfdna.samples import CfdnaSample
from engine.core.errors import listed
from engine.core.options import Choices
from engine.domain.finding import Check, Effect, Flag, Status
from engine.domain.sample_info import SampleInfo


def quality(sample: CfdnaSample, info: SampleInfo, build: Build, limits: Choices) -> tuple[list[Flag], list[Check]]:
    flags, checks = [], []

    def fail(code: str, message: str) -> Status:
        flags.append(Flag(code, message, Effect.INVALID))
        return Status.FAILED

    if sample.odd_size:
        status = fail(
            "wrong_bin_size",
            f"The file's regions are {sample.odd_size:,} bp, but the test needs 1 Mb bins or "
            "300 bp windows, counted from "
            "each chromosome's start. Run the pipeline with that bin size.",
        )
        checks.append(Check("Bin size", f"{sample.odd_size:,} bp", "1 Mb or 300 bp", status))
    tracks = [track for track in (sample.windows, sample.bins) if track]
    beyond = list(dict.fromkeys(name for track in tracks for name in past_the_end(track.last_starts, build)))
    status = Status.PASSED if tracks else Status.NOT_ASSESSED
    if beyond:
        status = fail(
            "wrong_genome",
            f"Positions lie past the end of {listed(beyond)} in {build}, the model's genome build. "
            f"Align to {build}, or train a model on this build.",
        )
    checks.append(
        Check(
            "Genome build",
            f"Beyond {listed(beyond, 3)}" if beyond else "Within its ends" if tracks else "No positions",
            build,
            status,
        )
    )

    conversion, lowest = sample.measure("conversion", info), limits.number(MIN_CONVERSION)
    status = Status.NOT_ASSESSED if conversion is None else Status.PASSED
    if conversion is not None and conversion < lowest:
        status = fail(
            "low_conversion", f"CHH conversion is {conversion:.2%}, under {lowest:.0%}. Prepare the library again."
        )
    checks.append(
        Check(
            "CHH conversion",
            "No CHH counts" if conversion is None else f"{conversion:.2%}",
            f"At least {100 * lowest:g}%",
            status,
        )
    )

    noisy, check = _noise_rule(sample, info, limits)
    return [*flags, *noisy], [*checks, check]


def _noise_rule(sample: CfdnaSample, info: SampleInfo, limits: Choices) -> tuple[list[Flag], Check]:
    """By the bins themselves, or by the pipeline's figure if that is worse."""
    highest, warning = limits.number(MAX_MAD), limits.number(WARN_MAD)
    known = [each for each in (sample.noise, sample.measure("mad", info)) if each is not None]

    def checked(found: str, status: Status) -> Check:
        return Check("GC-Map MAD", found, f"At most {highest:g}; warns over {warning:g}", status)

    if not known:
        return [], checked("No copy number", Status.NOT_ASSESSED)
    if sample.noise == 0:
        message = (
            "Most bins have the same value as their neighbours, which no library gives. "
            "Export each bin's own log2 ratio, and not segments or copy-number calls."
        )
        return [Flag("no_variation", message, Effect.INVALID)], checked("No variation", Status.FAILED)
    mad = max(known)
    if mad > highest:
        message = (
            f"The copy-number profile is too noisy (MAD {mad:.2f}, over {highest:g}). "
            "Sequence deeper, or a new library."
        )
        return [Flag("noisy", message, Effect.INVALID)], checked(f"{mad:.3f}", Status.FAILED)
    if mad > warning:
        message = f"The copy-number profile is noisy (MAD {mad:.2f}, over {warning:g})."
        return [Flag("noisy", message)], checked(f"{mad:.3f}", Status.WARNING)
    return [], checked(f"{mad:.3f}", Status.PASSED)
