"""Notices where a project's own copy of the code would behave otherwise than the installed one.

The installed command never runs that copy: only stages and `python -m captionist` do.
"""

from pathlib import Path

from captionist.cache.keys import ROOT, imported_files
from captionist.errors import say
from captionist.project.template import FORMAT, Record


def say_if_code_differs(project: Path, module: str, command: str) -> None:
    """`module` holds the logic of `command`. Only the code that it imports matters."""
    if project.resolve() == ROOT.resolve():
        return
    names = sorted(file.relative_to(ROOT) for file in imported_files(module, ROOT))
    differing = [
        name
        for name in names
        if not (project / name).is_file() or (project / name).read_bytes() != (ROOT / name).read_bytes()
    ]
    if not differing:
        return
    record, own = Record.load(project), f"run `python -m captionist {command}` in {project}"
    if record and (record.format, record.version) != (FORMAT, Record().version):
        align = "install that release" if record.is_newer else "run `captionist upgrade`"
        versions = f"The project is from Captionist {record.version}, and this is {Record().version}."
        say(f"{versions} To match them, {align}; to use the project's code, {own}.")
    else:
        name = differing[0].as_posix()
        say(f"The project's {name} differs from the installed one, which is used here. To use yours, {own}.")
