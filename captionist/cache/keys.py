"""Keys for every cache. A key covers the code, the libraries, the files and the settings that decide a value.

The code is found by following imports, so that nobody has to keep a list of it.
"""

import ast
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path

from captionist.storage.files import digest, file_digest, files_in

ROOT = Path(__file__).parents[2]  # The folder that holds the package.

# The libraries that compute results, by the name that is imported and the name that is installed.
LIBRARIES = {
    "PIL": "pillow",
    "pillow_heif": "pillow-heif",
    "numpy": "numpy",
    "ai_edge_litert": "ai-edge-litert",
    "tensorflow": "tensorflow",
    "keras": "keras",
    "keras_hub": "keras-hub",
}


def cache_key(module: str, *settings: object, files: Iterable[Path] = ()) -> str:
    """A key for what `module` computes from `settings` and from the content of `files`, which may be folders."""
    code = imported_files(module, ROOT)
    imported = {name.partition(".")[0] for names in code.values() for name in names}
    return digest(
        [file_digest(file) for file in sorted(code)],
        [version(package) for name, package in LIBRARIES.items() if name in imported],
        [[(file.relative_to(top).as_posix(), file_digest(file)) for file in files_in(top)] for top in files],
        settings,
    )


def imported_files(module: str, root: Path) -> dict[Path, set[str]]:
    """The file of `module` and all files below `root` that it imports, each with the names that it imports."""
    found: dict[Path, set[str]] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        file = root / f"{name.replace('.', '/')}.py"
        if file not in found and file.is_file():
            found[file] = set(_imports(file))
            waiting += [each for each in found[file] if each.startswith("captionist.")]
    return found


def _imports(file: Path) -> Iterator[str]:
    """The modules that a file may import, also within functions."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield from (node.module, *(f"{node.module}.{each.name}" for each in node.names))
