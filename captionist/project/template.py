"""The files that the installed release hands out, and a project's record of them.

`.captionist.json` holds `format`; the `version` that the project has; `files`, the git blob id of each file as it
was handed out, which tells the user's edits from a release's changes; and `clashes`, which maps each file that an
upgrade could not update to the release's copy beside it. Format 1 has no `clashes`.
"""

import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path

import captionist
from captionist.errors import CaptionistError
from captionist.project.layout import run_tool
from captionist.storage.files import atomic, files_in, read_json, write_json

FORMAT = 2
RECORD = ".captionist.json"
PACKAGE = Path(__file__).parent.parent
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent  # A wheel, or a checkout.
TOP_LEVEL = (
    "stages", "dvc.yaml", "requirements.txt", "data/README.md", "data/none", ".dvc/.gitignore", ".dvcignore",
    ".gitattributes", ".gitignore",
)  # fmt: skip
SETTINGS = ("params.yaml", ".dvc/config")  # These are copied into a new project, and never replaced by an upgrade.


@dataclass(frozen=True)
class Record:
    format: int = FORMAT
    version: str = captionist.__version__
    files: dict[str, str] = field(default_factory=dict)
    clashes: dict[str, str] = field(default_factory=dict)

    def save(self, project: Path) -> None:
        write_json(project / RECORD, asdict(self))

    @classmethod
    def load(cls, project: Path) -> "Record | None":
        """The project's record, or None for a clone of Captionist itself, which has none."""
        if not (project / RECORD).is_file():
            return None
        try:
            stored = read_json(project / RECORD)
            record = cls(int(stored["format"]), stored["version"], stored["files"], stored.get("clashes", {}))
            for name in (*record.files, *record.clashes.values()):
                if Path(name).anchor or ".." in Path(name).parts:
                    raise ValueError(f"{name} is outside the project")
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise CaptionistError(f"{project / RECORD} is damaged ({error}). Restore it with git.") from error
        return record

    @property
    def is_newer(self) -> bool:
        """Whether a later release than the installed one made or upgraded the project."""
        from packaging.version import Version

        return self.format > FORMAT or Version(self.version) > Version(captionist.__version__)


def shipped_files() -> dict[str, Path]:
    """Each file by its name within a project."""
    tops = {"captionist": PACKAGE} | {name: TEMPLATE / name for name in TOP_LEVEL}
    return {
        Path(name, path.relative_to(top)).as_posix(): path
        for name, top in tops.items()
        for path in files_in(top)
        if not (top == PACKAGE and PACKAGE / "template" in path.parents)
    }


def copy_file(source: Path, target: Path) -> None:
    with atomic(target) as partial:
        shutil.copyfile(source, partial)


def store_blobs(project: Path, files: dict[str, Path]) -> dict[str, str]:
    """Store the files in git's object store, and return their ids."""
    places = (path.resolve() for path in files.values())
    ids = run_tool(project, "git", "hash-object", "-w", "--no-filters", "--", *places)
    return dict(zip(files, ids.split(), strict=True))
