"""The tests that add something to the window."""

from gui.assays.cfdna.tools import CfdnaTools
from gui.assays.qpcr.tools import QpcrTools
from gui.assays.tools import AssayTools

TOOLS: tuple[type[AssayTools], ...] = (QpcrTools, CfdnaTools)
