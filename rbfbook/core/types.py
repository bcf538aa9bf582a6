"""Type aliases that every layer uses."""

import os
from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
type FilePath = str | os.PathLike[str]
