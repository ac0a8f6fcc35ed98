"""The command line's grammar. It imports nothing heavy, since the window starts through it too."""

import argparse
import glob
import os
from pathlib import Path

from engine import VERSION

COMMANDS = {
    "inspect": "say what the files are read as",
    "score": "score the samples in the files",
    "calibrate": "set a test's baseline and cut-off from cancer-free samples, and verify it on cancers",
    "validate": "run a fixed model on samples with known diagnoses",
    "train": "train a model on samples with known diagnoses",
    "quality": "review controls, or measure precision, a new lot or standard curves",
    "history": "list saved results",
    "self-test": "check this installation against known answers",
}


def _all_commands() -> dict[str, str]:
    from engine.workflow.assays import ASSAYS

    return COMMANDS | {analysis.command: analysis.help for assay in ASSAYS for analysis in assay.analyses}


def parse(words: list[str]) -> argparse.Namespace:
    arguments = _parse(words)
    if "files" in arguments:
        arguments.files = [path for given in arguments.files for path in _matches(given)]
    return arguments


def _matches(given: Path) -> list[Path]:
    """Windows' shells leave * and ? to the program. Excel's lock files are not wanted, and [ is only a letter."""
    if not {"*", "?"} & set(str(given)) or os.path.lexists(given):
        return [given]
    found = map(Path, glob.glob(str(given).replace("[", "[[]")))  # noqa: PTH207, as the pattern may be absolute
    return sorted(path for path in found if not path.name.startswith("~$")) or [given]


def _parse(words: list[str]) -> argparse.Namespace:
    # Files for the window are paths, and handing them to an open one must not wait for the tests to be imported.
    asks_for_help = bool({"-h", "--help"} & set(words))
    commands = _all_commands() if asks_for_help or (words and words[0].isalpha()) else COMMANDS
    if words and words[0] in commands:
        parser = _command_parser(words[0], commands[words[0]])
        return parser.parse_intermixed_args(words[1:], argparse.Namespace(command=words[0]))
    parser = argparse.ArgumentParser(
        "urocall",
        usage="urocall [FILE...] [--demo]\n       urocall COMMAND ...",
        description="With no command, opens the window.",
        epilog="commands (each has its own --help):\n"
        + "\n".join(f"  {name:<11}{does}" for name, does in commands.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="files or folders to load")
    parser.add_argument("--demo", action="store_true", help="load the synthetic examples")
    parser.add_argument("--version", action="version", version=f"UroCall {VERSION}")
    return parser.parse_args(words, argparse.Namespace(command=None))


def _command_parser(command: str, does: str) -> argparse.ArgumentParser:
    from engine.workflow.assays import ASSAYS, quality_studies

    analysis = next((each for assay in ASSAYS for each in assay.analyses if each.command == command), None)
    parser = argparse.ArgumentParser(f"urocall {command}", description=f"{does[0].upper()}{does[1:]}.")
    add = parser.add_argument
    add("--json", action="store_true", help="print JSON")
    if command == "quality":
        from engine.records.studies import STUDIES

        add("study", choices=[*STUDIES, *quality_studies()])
        add("--test", choices=[assay.key for assay in ASSAYS], default=ASSAYS[0].key, help="whose stored results")
        add("--example", action="store_true", help="run it on synthetic data")
    if command not in ("history", "self-test"):
        on_cohort = command in ("calibrate", "validate", "train")
        add(
            "files",
            nargs="*" if on_cohort or command == "quality" else "+",
            type=Path,
            metavar="FILE",
            help="files or folders",
        )
        if on_cohort:
            tests = [assay.key for assay in ASSAYS]
            add("--history", choices=tests, help="in place of files: this test's diagnosed samples in the record")
        add("--samples", type=Path, metavar="SHEET", help="the sample sheet")
        for switch in (switch for assay in ASSAYS for switch in assay.switches):
            if switch.choices:
                add(f"--{switch.name}", choices=switch.choices, help=switch.help)
            else:
                add(f"--{switch.name}", type=Path, metavar="FILE", help=switch.help)
    if analysis or command in ("score", "validate", "calibrate"):
        add("--model", metavar="NAME_OR_FILE", help="in place of the lab's default")
    if analysis or command in ("score", "calibrate", "validate", "train", "quality", "history"):
        add("--pdf", type=Path, metavar="FILE", help="write the report as PDF")
        add("--xlsx", type=Path, metavar="FILE", help="write the report as Excel")
    if command in ("score", "history"):
        add("--pdf-each", type=Path, metavar="FOLDER", help="write one PDF for each patient's result")
        add("--by-requester", action="store_true", help="with --pdf-each: in a folder for each requester")
        add("--worksheet", type=Path, metavar="FILE", help="write the run's worksheet as PDF")
    if analysis or command == "inspect":
        for export in analysis.exports if analysis else [each for assay in ASSAYS for each in assay.exports]:
            add(f"--{export.name}", type=Path, metavar="FILE", help=export.help)
    if analysis or command in ("calibrate", "validate", "train", "quality"):
        add("--set", action="append", default=[], metavar="KEY=VALUE", help="change a setting; see the manual")
    if command == "score":
        add("--save", action="store_true", help="save the results to the lab's record")
        add("--operator", metavar="NAME", help="who ran the test")
        add("--lot", default="", help="the reagent lot")
        add("--instrument", default="", metavar="NAME", help="what it was run on")
        add("--replace", action="store_true", help="with --save: even in place of another patient's or a fuller result")
    if command == "validate":
        add("--cutoff", type=float, help="in place of the model's own")
        add("--out", type=Path, metavar="MODEL", help="adopt the model, into this file")
    if command in ("train", "calibrate"):
        add("--out", type=Path, metavar="MODEL", required=True, help="the model file to write")
    if command == "history":
        add("--diagnoses", type=Path, metavar="SHEET", help="enter this sheet's diagnoses on the stored results")
        add("--operator", metavar="NAME", help="who enters them")
        add("--test", choices=[assay.key for assay in ASSAYS], default="", help="only this test's results")
        add("--search", default="", metavar="TEXT", help="part of a sample, patient, name, model or lot")
        add("--csv", type=Path, metavar="FILE", help="write the released results for the lab's information system")
    return parser
