"""Finding the header of a microbiome table, and which way round it is."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Literal

from engine.assays.urobiome.lineage import RANKS, is_lineage, looks_like_taxon
from engine.assays.urobiome.readers.suspects import has_serial
from engine.assays.urobiome.readings import Unit
from engine.core.errors import InputError
from engine.domain.detail_headers import common_meaning
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim
from engine.domain.sheet_roles import id_column
from engine.files.account import Account, account_of, confirm
from engine.files.numbers import is_number
from engine.files.sheet import ABSENT, HEADER_SEARCH_ROWS, Cell, Row, Sheet, text, vocabulary, word

# The order of "lineage", "count" and "share" is the order of preference, where a file has several.
ROLES = vocabulary(
    {
        "lineage": "taxonomy taxon taxa lineage consensuslineage cladename classification taxonomicclassification "
        "blasttaxonomy rdptaxonomy rdptaxandbootstrap",
        "name": "name taxname taxonname scientificname organism bacteria",
        "feature": "otuid otu otus featureid feature features asv asvid asvs zotu xotuid observationname",
        "sample": "sample sampleid samplename samples index group",
        "count": "newestreads estimatedcounts reads readcount readcounts counts count numhits hits numreads nreads "
        "numberofreads frequency readcountn rawreads rawcounts readnumber",
        "share": "relativeabundance abundance relabundance fractiontotalreads percent percentage fraction value n "
        "relativefrequency proportion percentreads percentofreads ofreads pct perc "
        "metaphlan2analysis metaphlananalysis",
        "level": "rank taxonomylvl level taxrank",
        "ignored": "taxid ncbitaxid taxonomyid cladetaxid confidence consensus sequence seq size total totals sum "
        "grandtotal totalreads mean average krakenassignedreads addedreads additionalspecies coverage speciesexact "
        "estimatednumberofreadsfromtheclade taxlevel rankid daughterlevels label numotus numasvs length no "
        "taxonid median min max sd stdev prevalence comment comments xcomment note notes remarks genomesize "
        "numuniquereads observationsum seedid seedsequence blastsubject blastpercidentity blastpercquerycoverage "
        "blastevalue blastalnlength " + " ".join(f"boot{rank}" for rank in RANKS),
    }
)
_FEATURE_ID = re.compile(
    r"(z?otu|asv|sv|seq|denovo|feature|cluster)[\s_.-]*\d+|[0-9a-f]{32,40}|[acgtn]{50,}", re.IGNORECASE
)
_AIDS = {"feature": "Feature ID", "level": "Rank"}
_PROBE = 200
_PATIENTS_DETAILS = ("patient", "sex", "age", "born", "collected", "specimen", "diagnosis")
_ABOUT_THE_RUN = re.compile(
    r"(?i)^(?!.*\b(un\w+ed|other|host|human|no hit)\b)[^;|]*\b(reads?|depth|sequences|library|volume|conc\w*|copies|"
    r"shannon|chao1?|simpson|richness|qubit|dna|batch|plate|run)\b"
)


def _is_annotation(label: str) -> bool:
    """A row of figures about each sample, which would dilute its taxa."""
    return (
        len(label) < 40
        and not is_feature_id(label)
        and "__" not in label
        and bool(_ABOUT_THE_RUN.match(label.replace("_", " ")))
        and not looks_like_taxon(label)
    )


Form = Literal["taxa in rows", "taxa in columns", "taxonomy"]


@dataclass(frozen=True)
class Shape:
    title: ClassVar[str] = "Microbiome table"

    form: Form
    sheet: Sheet  # from its header on, which is mended if need be
    claim: Claim
    whole: Sheet  # as the file has it

    @cached_property
    def names(self) -> list[str]:
        return [text(cell) for cell in self.sheet.rows[0]]

    @cached_property
    def words(self) -> list[str]:
        return ["percent" if name == "%" else word(name) if len(name) < 60 else "" for name in self.names]

    @cached_property
    def detail_rows(self) -> list[int]:
        """Rows such as Age or MRN, over or under the taxa."""
        count = len(self.sheet.rows)
        ends = sorted({*range(1, min(count, 30)), *range(max(1, count - 30), count)})
        return [row for row in ends if common_meaning(word(self.sheet.rows[row][0])) in _PATIENTS_DETAILS]

    @cached_property
    def rows(self) -> list[int]:
        """The rows of data: no repeated header, comment, total or footer."""

        labels = self.sheet.labels

        def is_comment(row: int) -> bool:
            return labels[row].lower().startswith(("#class", "#q2:")) or not any(self.sheet.rows[row][1:])

        def is_footer(cells: Row) -> bool:
            label, rest = text(cells[0]), cells[1:]
            has_numbers = any(is_number(cell) or text(cell).startswith("#") for cell in rest)
            has_data = any(rest) if self.form == "taxonomy" else has_numbers
            return not (has_data or is_number(label) or is_feature_id(label) or looks_like_taxon(label.split(" ")[0]))

        rows = [row for row in self.sheet.rows_under(0) if labels[row][:1] != "#" or not is_comment(row)]
        if self.form == "taxa in rows":
            details = set(self.detail_rows)
            rows = [row for row in rows if row not in details and not _is_annotation(labels[row])]
        while rows and is_footer(self.sheet.rows[rows[-1]]):
            rows.pop()
        return rows

    def texts(self, column: int) -> list[str]:
        return [text(self.sheet.rows[row][column]) for row in self.rows]

    def unit(self, column: int) -> Unit:
        metaphlan = "cladename" in self.words or self.words[column].startswith("metaphlan")
        if metaphlan or text(self.sheet.rows[self.rows[0]][column]).endswith("%"):
            return "proportions"
        return "counts" if ROLES.get(self.words[column]) == "count" else ""

    def lacks_header(self, naming: Iterable[int]) -> bool:
        """Whether what stands over the names is itself a name, as in BLAST's hits."""
        above = [self.names[column] for column in naming if not _known(self.names[column])]
        over_numbers = any(map(is_number, self.names))
        return any(is_feature_id(n) or is_lineage(n) or (over_numbers and looks_like_taxon(n)) for n in above)

    def rival_ids(self, columns: Sequence[int]) -> str:
        """A doubt, if another of these columns could as well hold the IDs as the first."""
        is_sample = [ROLES.get(self.words[column]) == "sample" or not self.words[column] for column in columns]
        for column, is_as_likely in zip(columns[1:], is_sample[1:], strict=True):
            if (is_as_likely or not is_sample[0]) and self.texts(column) != self.texts(columns[0]):
                first, other = (self.names[each] or "the first column" for each in (columns[0], column))
                return f"Either “{first}” or “{other}” holds the samples' IDs. Delete the one that does not."
        return ""

    @staticmethod
    def detail_uses(words: Sequence[str], details: DetailColumns) -> dict[int, str]:
        meanings = enumerate(map(details.meaning, words))
        return {
            at: "A patient's detail" for at, each in meanings if each and details.may_stand_beside_measurements(each)
        }

    @property
    def _header(self) -> int:
        """Its place in the file; -1 or a title's if the file has none."""
        return len(self.whole.rows) - len(self.sheet.rows)

    def account(self, uses: Mapping[int, str], rows: Iterable[int]) -> Account:
        at, whole = self._header, self.whole
        has_header = self.sheet.lines[0] != self.sheet.lines[1]
        if has_header:
            whole = replace(whole, rows=[*whole.rows[:at], *self.sheet.rows])
        # These shape the reading too, and a column shown as not used is dropped once the user confirms.
        aids = {c: _AIDS[ROLES[found]] for c, found in enumerate(self.words) if ROLES.get(found) in _AIDS}
        aids |= {column: "Share of reads" for column, name in enumerate(self.names) if name.endswith("_frac")}
        return account_of(whole, at if has_header else None, {**aids, **uses}, (at + row for row in rows))

    def ask(self, uses: Mapping[int, str], doubt: str) -> None:
        if not doubt or self.sheet.confirmed:
            return
        if self.sheet.rows[0] != self.whole.rows[self._header]:  # an answer would be put to the wrong columns
            raise InputError(f"{self.sheet.title}: {doubt}")
        confirm(self.sheet, self.account(uses, self.rows), doubt)


def id_columns(words: Sequence[str], patients: bool = True) -> list[int]:
    """The columns headed like samples' IDs, the likeliest first."""
    found = [at for at, each in enumerate(words) if each and id_column([each], patients=False) is not None]
    if patients and not found:
        found = [at for at, each in enumerate(words) if id_column([each]) is not None]
    return sorted(found, key=lambda at: (words[at] != "sample", ROLES.get(words[at]) != "sample", words[at] == "id"))


def is_feature_id(name: str) -> bool:
    return bool(_FEATURE_ID.fullmatch(name))


def _taxon_share(cells: Sequence[Cell]) -> float:
    names = [cell for cell in cells[:_PROBE] if isinstance(cell, str) and cell]
    return sum(looks_like_taxon(name) or is_feature_id(name) for name in names) / max(1, len(names))


def _known(cell: Cell) -> bool:
    return word(cell) in RANKS or word(cell) in ROLES


def _header_row(sheet: Sheet) -> int | None:
    """Of the rows as wide as the table, the first with a known word; else the first above numbers."""
    if sheet.confirmed:
        return 0 if len(sheet.rows) > 1 else None
    top = sheet.rows[: min(HEADER_SEARCH_ROWS, len(sheet.rows) - 1)]
    filled = [len(row) - row.count("") for row in top]
    wide = [at for at, count in enumerate(filled) if count >= min(max(filled) - 1, 0.75 * max(filled))]
    wide = [at for at in wide if any(cell != "" for cell in top[at][1:])] or wide[-1:]
    for at in wide:
        below = sheet.rows[at + 1][0]
        is_title = filled[at] == 2 and (text(top[at][0]).endswith(":") or (_known(below) and word(below) != "bacteria"))
        if any(map(_known, (*top[at][:3], top[at][-1]))) and not is_title:
            return at
    return next(
        (at for at in wide if any(map(is_number, sheet.rows[at + 1][1:_PROBE])) or _taxon_share(sheet.rows[at + 1])),
        None,
    )


def _lacks_corner(header: Row, first: Row) -> bool:
    """R writes no header over its row names. A header that starts by naming them has merely lost its end."""
    names_rows = ROLES.get(word(header[0])) in ("feature", "sample", "lineage", "name")
    names_rows |= word(header[0]) in RANKS and is_number(first[1])
    return header[-1] is ABSENT and first[-1] is not ABSENT and not names_rows


def _from_header(sheet: Sheet, at: int) -> Sheet:
    header, start = sheet.rows[at], at + 1
    if _taxon_share(header[:1]) and not _known(header[0]) and all(map(is_number, header[1:])):
        header, start = (
            ("Taxon", "Value") if len(header) == 2 else ("Taxon", *[""] * (len(header) - 1)),
            at,
        )  # there is none
    elif _lacks_corner(header, sheet.rows[start]):
        header = ("", *header[:-1])
    return replace(sheet, rows=[header, *sheet.rows[start:]], lines=[sheet.lines[at], *sheet.lines[start:]])


def find_shape(whole: Sheet) -> Shape | None:
    at = _header_row(whole) if len(whole.rows[0]) > 1 else None
    if at is None:
        return None
    sheet = _from_header(whole, at)
    header, body = sheet.rows[0], sheet.rows[1 : 1 + _PROBE]
    words = [word(cell) for cell in (*header[:_PROBE], *header[_PROBE:][-20:])]
    edges = {*range(min(12, len(header))), *range(max(0, len(header) - 12), len(header))}
    down = max(_taxon_share([row[column] for row in body]) for column in edges)
    across = _taxon_share([cell for cell in header[1:_PROBE] if not _known(cell)])
    ranks = {RANKS[found] for found in words if found in RANKS}
    taxa_headed = bool(ranks & {"g", "s"}) or any(ROLES.get(found) in ("lineage", "feature") for found in words)

    first = 0 if ROLES.get(words[0]) in ("count", "share") or has_serial(text(header[0])) else 1
    values = [
        c for c in range(first, min(len(header), _PROBE)) if ROLES.get(words[c]) != "ignored" and words[c] not in RANKS
    ]
    if not any(is_number(row[column]) for column in values for row in body[:20]):
        names_taxa = len(ranks) > 1 or any(ROLES.get(found) == "lineage" or found == "genus" for found in words[1:])
        return Shape("taxonomy", sheet, Claim.LIKELY, whole) if names_taxa and down else None
    # Word endings alone are not certain: Antonia and pneumonia end like genera.
    if across >= 0.2 and (across > down or (across == down and not taxa_headed)):
        return Shape("taxa in columns", sheet, Claim.CERTAIN if across > 0.3 else Claim.LIKELY, whole)
    if down >= 0.2:
        has_counts = any(ROLES.get(found) == "count" for found in words)
        return Shape("taxa in rows", sheet, Claim.CERTAIN if taxa_headed or has_counts else Claim.LIKELY, whole)
    return Shape("taxa in rows", sheet, Claim.POSSIBLE, whole) if taxa_headed else None
