"""What every cfDNA file is reduced to."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from engine.assays.cfdna.tracks import Track
from engine.domain.reading import Reading

KEY = "cfdna"


@dataclass(frozen=True, kw_only=True, eq=False)
class GenomeValues:
    windows: Track | None = None
    bins: Track | None = None
    methylated: int | None = None
    unmethylated: int | None = None
    conversion: float | None = None
    tumour_fraction: float | None = None
    mad: float | None = None
    odd_size: int | None = None  # its regions are of this size, neither windows nor bins


@dataclass(frozen=True, eq=False)
class SampleFeatures(GenomeValues):
    """What one file says of one sample."""

    sample: str
    also_called: str = ""  # by its file's name, where that has been changed

    @property
    def holds(self) -> str:
        held = {
            "methylation": self.windows,
            "copy number": self.bins or self.odd_size,
            "tumour fraction": self.tumour_fraction,
            "conversion": self.conversion,
        }
        return ", ".join(name for name, value in held.items() if value is not None).capitalize() or "Nothing"


@dataclass(frozen=True, kw_only=True, eq=False)
class FeatureFile(Reading):
    entries: tuple[SampleFeatures, ...]

    @property
    def sample_ids(self) -> Sequence[str]:
        return [entry.sample for entry in self.entries]

    @property
    def key(self) -> str:
        """Two samples' folders may hold files alike in name and content, such as an empty CHH file."""
        return f"{super().key}/{zlib.crc32(self.file.path.encode()):08x}"

    def pairing_key(self, entry: SampleFeatures) -> str:
        """The answer under this key, if there is one, is the sample that the entry really belongs to."""
        return f"sample:{self.key}/{entry.sample}"
