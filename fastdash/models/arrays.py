"""Names for the arrays that the engine passes around."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Values = Mapping[str, Any]  # parameter name -> a number or an array, in natural units

# Undefined and infinite values are expected on parts of a lattice, and are dealt with where they arise.
quiet = np.errstate(all="ignore")
