"""Which column of a sample sheet holds which detail."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from engine.domain.detail_headers import common_meaning, rank
from engine.domain.details import SEXES, DetailColumns
from engine.domain.specimen import is_known_kind, names_a_specimen
from engine.files.numbers import is_missing
from engine.files.sheet import Sheet, text, word

# Words in a header that is otherwise unknown. Overlooking such a column could let a call through that it rules out.
_HINTS = {
    "sex": r"\b(sex|gender)\b",
    "born": r"\b(birth|dob|d\.o\.b|born)\b(?!.*\b(place|country|weight|sex|mode)\b)",
    "age": r"\bage\b(?!.*\b(group|range|band|class|category|months?|days?|hours?|weeks?)\b)",
}
_ELSEWHERE = re.compile(r"\b(place|country|city|mode|weight|of (the )?(sample|specimen|urine))\b|(sample|specimen) age")


def id_column(words: Sequence[str], patients: bool = True) -> int | None:
    """The column of sample IDs; failing that, of patients' IDs."""
    meanings = list(map(common_meaning, words))
    if samples := [column for column, meaning in enumerate(meanings) if meaning == "sample"]:
        return min(samples, key=lambda column: rank(words[column]))
    if "id" in words:
        return words.index("id")
    return meanings.index("patient") if patients and "patient" in meanings else None


def names_samples(words: Sequence[str], columns: DetailColumns, fewest_details: int) -> bool:
    """Whether this row could be a sample sheet's header."""
    meanings = set(map(columns.meaning, words)) - {None, "comment"}
    if id_column(words) is not None:
        return len(meanings - {"sample"}) >= fewest_details
    if "specimen" in words or ("name" in meanings and "class" in words):  # the second is MicrobiomeAnalyst's #NAME
        return len(meanings) > fewest_details
    return "sex" in meanings and bool({"age", "born"} & meanings) and not columns.meaning(words[0])


def rows_naming_samples(top: Sequence[Sequence[str]], columns: DetailColumns, fewest_details: int) -> list[int]:
    """Most rows have none of the words that `names_samples` looks for, and are passed over at once."""
    known = {each for each in set().union(*top) if not each.isdecimal() and columns.meaning(each)}
    known |= {"id", "specimen"}
    worded = (row for row, words in enumerate(top) if not known.isdisjoint(words))
    return [row for row in worded if names_samples(top[row], columns, fewest_details)]


@dataclass(frozen=True)
class Roles:
    columns: dict[str, int]  # by meaning
    seconds: list[tuple[str, int]]  # further columns of sex, age or the like, which must agree with the first
    doubts: list[str]


def find_roles(sheet: Sheet, header: int, rows: Sequence[int], columns: DetailColumns) -> Roles:
    return _Finder(sheet, header, rows, columns).roles()


class _Finder:
    def __init__(self, sheet: Sheet, header: int, rows: Sequence[int], columns: DetailColumns) -> None:
        self.names = list(map(text, sheet.rows[header]))
        self.words = list(map(word, self.names))
        self.sheet, self.rows, self.fields = sheet, rows, columns.fields
        self.doubts: list[str] = []
        self.headed: dict[str, list[int]] = defaultdict(list)
        for column in sorted(range(len(self.words)), key=lambda column: rank(self.words[column])):
            if meaning := columns.meaning(self.words[column]):
                self.headed[meaning].append(column)

    def _cells(self, column: int) -> list[str]:
        return [text(self.sheet.rows[row][column]) for row in self.rows]

    def _filled(self, column: int) -> list[str]:
        return [cell for cell in self._cells(column) if not is_missing(cell)]

    def roles(self) -> Roles:
        kinds = [column for column in self.headed["sample"] if self._specimens(column)]  # "Sample: Urine"
        self.headed["sample"] = [column for column in self.headed["sample"] if column not in kinds]
        self.headed["specimen"] += kinds
        specimens_named = [column for column in self.headed["specimen"] if self._holds_ids(column)]
        self.headed["specimen"] = [column for column in self.headed["specimen"] if column not in specimens_named]
        sample = self._sample_column(specimens_named)
        self._tell_patients_from_names(sample)
        self._ask_about_twins()
        if not self.sheet.confirmed:
            self._look_under_unknown_headers(sample)
        found = {meaning: each[0] for meaning, each in self.headed.items() if each} | {"sample": sample}
        if found.get("name") == sample:
            del found["name"]
        agreeing = ["sex", "age", "born", "specimen", *(each.key for each in self.fields)]
        if self.words[found.get("diagnosis", sample)] not in ("finaldiagnosis", "biopsyresult"):
            agreeing.append("diagnosis")
        seconds = [(meaning, column) for meaning in agreeing for column in self.headed[meaning][1:]]
        # "Age at diagnosis" need not be the age at collection.
        return Roles(found, [each for each in seconds if not self.words[each[1]].startswith("ageat")], self.doubts)

    def _ask_about_twins(self) -> None:
        for meaning in ("patient", "name", "first name", "last name", "collected"):
            first, *others = self.headed[meaning] or [0]
            if any(self.words[c] == self.words[first] and self._cells(c) != self._cells(first) for c in others):
                self.doubts.append(f"two columns are headed “{self.names[first]}”. Keep the patient's own.")

    def _holds_ids(self, column: int) -> bool:
        cells = self._filled(column)
        unique = self.words[column] == "specimen" and len(set(cells)) == len(cells) and not self.headed["sample"]
        numbered = all(re.search(r"\d", cell) for cell in cells)
        is_bare = self.words[column] == "specimen"
        return bool(cells) and is_bare and (numbered or unique) and not any(map(is_known_kind, cells))

    def _specimens(self, column: int) -> bool:
        cells = self._filled(column)
        return 2 * sum(map(names_a_specimen, cells)) > len(cells)

    def _counts_rows(self, column: int) -> bool:
        return self._cells(column) == [str(number) for number in range(1, len(self.rows) + 1)]

    def _sample_column(self, specimens_named: list[int]) -> int:
        bare = [column for column, header in enumerate(self.words) if header == "id"]
        candidates = [column for column in (*self.headed["sample"], *specimens_named, *bare) if self._filled(column)]
        if not candidates:
            named = self.headed["name"] if "class" in self.words else []
            return [*self.headed["sample"], *self.headed["patient"], *named, 0][0]
        counters = [c for c in candidates if self._counts_rows(c) and re.search("(no|number|^id)$", self.words[c])]
        best, *others = [column for column in candidates if column not in counters] or counters
        own = self._cells(best)
        for other in others:
            known = set(own) - {""}
            if any(theirs != ours and theirs in known for ours, theirs in zip(own, self._cells(other), strict=True)):
                self.doubts.append(
                    f"both “{self.names[best]}” and “{self.names[other]}” could hold the sample IDs, and they would "
                    "give a sample different patients. Keep one."
                )
        return best

    def _tell_patients_from_names(self, sample: int) -> None:
        """ "Patient" may hold names, and namesakes must not share an ID."""
        patients = [column for column in self.headed["patient"] if self._filled(column)] or self.headed["patient"]

        def holds_names(column: int) -> bool:
            cells = self._filled(column)
            is_full = self.words[column] == "patient" and any(re.search(r"\w\w[ ,]+\w\w", cell) for cell in cells)
            return (
                column != sample and (is_full or column != patients[0]) and not any(re.search(r"\d", c) for c in cells)
            )

        names = list(filter(holds_names, patients))
        self.headed["patient"] = [column for column in patients if column not in names]
        self.headed["name"] += names

    def _look_under_unknown_headers(self, sample: int) -> None:
        known = {sample, *(column for each in self.headed.values() for column in each)}
        hints = _HINTS | {each.key: each.hint for each in self.fields if each.hint}
        for column in (column for column in range(len(self.names)) if column not in known):
            cells = self._filled(column)
            if not cells:
                continue
            name = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", self.names[column]).lower()
            hinted = [meaning for meaning, hint in hints.items() if re.search(hint, name)]
            may_be_specimens = re.search(r"\b(source|type|matrix|fluid|material)\b", name)
            if self._specimens(column) or (may_be_specimens and any(map(names_a_specimen, cells))):
                self.headed["specimen"].append(column)  # it can only withhold a call, so it needs no question
            elif not self._has("sex") and all(SEXES.get(word(cell)) for cell in cells):
                self.headed["sex"] = [column]
                if any(len(cell) == 1 for cell in cells) and "sex" not in hinted:
                    self._doubt(column, "sex")
            elif hinted and not _ELSEWHERE.search(name) and not self._has(hinted[0]):
                self.headed[hinted[0]] = [column]
                self._doubt(column, hinted[0])

    def _has(self, meaning: str) -> bool:
        ages = ("age", "born", "age and sex")
        alike = {"sex": ("sex", "age and sex"), "age": ages, "born": ages}.get(meaning, (meaning,))
        return any(self.headed[each] for each in alike)

    def _doubt(self, column: int, meaning: str) -> None:
        plain = {"born": "birth date", **{each.key: each.label for each in self.fields}}.get(meaning, meaning)
        self.doubts.append(f"“{self.names[column]}” may hold each patient's {plain}. If so, head it “{plain}”.")
