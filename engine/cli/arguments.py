"""The command line's grammar. It imports nothing heavy, since the window starts through it too."""

import argparse
from pathlib import Path

from engine import VERSION

COMMANDS = {
    "inspect": "say what the files are read as",
    "score": "score the samples in the files",
    "validate": "run a fixed model on samples with known diagnoses",
    "train": "train a model on samples with known diagnoses",
    "study": "run the cfDNA marker and concordance analyses",
    "history": "list saved results",
    "self-test": "check this installation against known answers",
}


def parse(words: list[str]) -> argparse.Namespace:
    if words and words[0] in COMMANDS:
        return _command_parser(words[0]).parse_intermixed_args(words[1:], argparse.Namespace(command=words[0]))
    parser = argparse.ArgumentParser(
        "urocall",
        usage="urocall [FILE...] [--demo]\n       urocall COMMAND ...",
        description="With no command, opens the window.",
        epilog="commands (each has its own --help):\n"
        + "\n".join(f"  {name:<11}{does}" for name, does in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="files or folders to load")
    parser.add_argument("--demo", action="store_true", help="load the synthetic examples")
    parser.add_argument("--version", action="version", version=f"UroCall {VERSION}")
    return parser.parse_args(words, argparse.Namespace(command=None))


def _command_parser(command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"urocall {command}", description=COMMANDS[command].capitalize() + ".")
    add = parser.add_argument
    add("--json", action="store_true", help="print JSON")
    if command not in ("history", "self-test"):
        add("files", nargs="+", type=Path, metavar="FILE", help="files or folders")
        add("--samples", type=Path, metavar="SHEET", help="the sample sheet")
        add("--layout", type=Path, metavar="FILE", help="a plate layout")
        add("--values", choices=["ct", "expression"], help="what a sample × marker table holds (default: ct)")
    if command in ("score", "validate", "study"):
        add("--model", metavar="NAME_OR_FILE", help="in place of the lab's default")
    if command in ("score", "validate", "train", "study", "history"):
        add("--pdf", type=Path, metavar="FILE", help="write the report as PDF")
        add("--xlsx", type=Path, metavar="FILE", help="write the report as Excel")
    if command == "inspect":
        add("--features", type=Path, metavar="FILE", help="save cfDNA features as a .parquet, .csv or .tsv table")
    if command == "score":
        add("--save", action="store_true", help="save the results to the lab's record")
        add("--operator", metavar="NAME", help="who ran the test")
        add("--lot", default="", help="the reagent lot")
    if command == "validate":
        add("--cutoff", type=float, help="in place of the model's own")
        add("--out", type=Path, metavar="MODEL", help="adopt the model, into this file")
    if command == "train":
        add("--out", type=Path, metavar="MODEL", required=True, help="the model file to write")
    if command in ("train", "study"):
        add("--set", action="append", default=[], metavar="KEY=VALUE", help="change a setting; see the manual")
    if command == "study":
        add("--bed", type=Path, metavar="FILE", help="write the markers as BED")
    if command == "history":
        add("--search", default="", metavar="TEXT", help="part of a sample, patient, name, model or lot")
        add("--csv", type=Path, metavar="FILE", help="write the released results for the lab's information system")
    return parser
