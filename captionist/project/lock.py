"""Tells from `dvc.lock` whether a run's results belong to its params."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from captionist.project.settings import describe_change, flatten


def params_used(lock: Mapping[str, Any], output: Path) -> dict[str, Any]:
    """The params that the stages up to `output` ran with, by dotted key."""
    return {
        key: value
        for stage in _upstream(lock, output).values()
        for key, value in flatten(stage.get("params", {}).get("params.yaml", {}))
    }


def why_outdated(lock: Mapping[str, Any], params: Mapping[str, Any], output: Path) -> str | None:
    """Why `output` is out of date, or None if it is not.

    The cause is a changed param, or a stage that ran again without the stages after it.
    """
    stages, current = _upstream(lock, output), dict(flatten(params))
    made = {out["path"]: out.get("md5") for stage in stages.values() for out in stage.get("outs", [])}
    for name, stage in stages.items():
        for key, value in flatten(stage.get("params", {}).get("params.yaml", {})):
            if current.get(key, value) != value:
                return f"a param has changed since `{name}` ran ({describe_change(key, value, current[key])})"
        for dep in stage.get("deps", []):
            if made.get(dep["path"], dep.get("md5")) != dep.get("md5"):
                return f"{dep['path']} was made again after `{name}` ran"
    return None


def _upstream(lock: Mapping[str, Any], output: Path) -> dict[str, Any]:
    """The stage that makes `output`, and all that it rests on."""
    stages = lock.get("stages", {})
    makers = {out["path"]: name for name, stage in stages.items() for out in stage.get("outs", [])}
    found, waiting = {}, [output.as_posix()]
    while waiting:
        if (name := makers.get(waiting.pop())) and name not in found:
            found[name] = stages[name]
            waiting += [dep["path"] for dep in stages[name].get("deps", [])]
    return found
