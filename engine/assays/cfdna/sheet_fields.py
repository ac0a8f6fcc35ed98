"""What the sample sheet can say of a cfDNA sample."""

from functools import partial

from engine.domain.details import SheetField
from engine.domain.sample_info import SampleInfo
from engine.files.numbers import is_missing, small_number
from engine.files.sheet import Cell, text, vocabulary, word

_MUTATIONS = vocabulary(
    {
        "yes": "positive pos yes y true 1 detected mutant mutated present",
        "no": "negative neg no n false 0 notdetected wildtype wt absent",
        "": "nottested notdone",
    }
)


def mutation_of(info: SampleInfo) -> bool | None:
    return bool(info.fields["mutation"]) if "mutation" in info.fields else None


def mutation_word(info: SampleInfo) -> str:
    return {None: "", True: "positive", False: "negative"}[mutation_of(info)]


def stated(info: SampleInfo, measure: str) -> float | None:
    return float(info.fields[measure]) if measure in info.fields else None


def _read_mutation(cell: Cell, in_percent: bool) -> bool | None:
    if cell in ("+", "-"):
        return cell == "+"
    if word(cell) not in _MUTATIONS:
        raise ValueError("is not understood. Write positive or negative")
    return {"yes": True, "no": False, "": None}[_MUTATIONS[word(cell)]]


def _read_count(cell: Cell, in_percent: bool) -> float | None:
    if is_missing(cell):
        return None
    count = small_number(cell)
    if count is None or count < 0 or count % 1:
        raise ValueError("is not a count. Write a whole number, 0 for none")
    return count


def _read_share(cell: Cell, in_percent: bool, highest: float = 1) -> float | None:
    if is_missing(cell):
        return None
    share = small_number(cell)
    if share is not None and (in_percent or text(cell).endswith("%")):
        share /= 100
    if share is None or not 0 <= share <= highest:
        raise ValueError(f"is not a number from 0 to {highest:g}. Write it so, or with a % sign")
    return share


SHEET_FIELDS = (
    SheetField(
        "mutation", "Mutation", "mutation mutationstatus mutationresult", _read_mutation, mutation_word, of_cancers=True
    ),
    SheetField(
        "mutation_count",
        "Mutation count",
        "mutationcount mutationscount numberofmutations nmutations",
        _read_count,
        of_cancers=True,
    ),
    SheetField("tumour_fraction", "Tumour fraction", "tumourfraction tumorfraction", _read_share, bears_on_call=True),
    SheetField("global_methylation", "Global methylation", "globalmethylation", _read_share, bears_on_call=True),
    SheetField(
        "conversion",
        "Conversion",
        "conversion conversionefficiency conversionrate chhconversion bisulfiteconversion",
        _read_share,
        bears_on_call=True,
    ),
    SheetField("mad", "MAD", "mad gcmapmad gcmapcorrectionmad", partial(_read_share, highest=10), bears_on_call=True),
)
