"""Names for the array types that cross the engine."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Random: TypeAlias = "np.random.Generator"  # quoted, since naming it would import it
