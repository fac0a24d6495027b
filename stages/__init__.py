"""One script for each stage of `dvc.yaml`: read params, call the library, write the outputs."""

import sys
from importlib.util import find_spec

from captionist.errors import exit_quietly_on_ctrl_c

exit_quietly_on_ctrl_c()

if not all(map(find_spec, ("pydantic", "h5py", "ai_edge_litert", "pillow_heif"))):
    sys.exit(f"Error: {sys.executable} lacks Captionist's packages. Activate the environment that has them.")
