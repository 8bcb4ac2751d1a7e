import re
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DEV = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dev"]


def applies(requirement, **environment):
    return requirement.marker is None or requirement.marker.evaluate({"extra": "", **environment})


def pins(file, **environment):
    found = {}
    for line in (ROOT / file).read_text().splitlines():
        pin = Requirement(line)  # refuses options, such as an index
        [version] = pin.specifier
        assert version.operator == "==" and pin.url is None
        if applies(pin, **environment):
            found[canonicalize_name(pin.name)] = version.version
    return found


def unmet(requirements, pinned, **environment):
    return [
        str(wanted)
        for wanted in map(Requirement, requirements)
        if applies(wanted, **environment)
        and not ((name := canonicalize_name(wanted.name)) in pinned and pinned[name] in wanted.specifier)
    ]


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13", "3.14"])
def test_the_pins_satisfy_the_project(python):
    environment = {"python_version": python, "python_full_version": f"{python}.0"}
    run, dev = pins("requirements.txt", **environment), pins("requirements-dev.txt", **environment)
    assert unmet(PROJECT["dependencies"], run, **environment) == [], "pin again: docs/developers/architecture.md"
    assert unmet(DEV, dev, **environment) == []
    assert run.items() <= dev.items()


def test_the_pins_are_complete():
    pinned = pins("requirements.txt")
    assert unmet([needed for name in pinned for needed in metadata.requires(name) or ()], pinned) == []


def test_a_wheel_holds_the_bundled_files_and_language_data(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        held = set(wheel.namelist())
    sources = list((ROOT / "voiceagent").rglob("*.py"))
    data = [path for path in (ROOT / "voiceagent/languages").rglob("*") if path.is_file()]
    bundled = {name for path in sources for name in re.findall(r'bundled\("([^"]+)"\)', path.read_text("utf-8"))}
    bundled |= {"models/manifest.toml", "configs/demo-home.yaml"}
    assert data and {path.relative_to(ROOT).as_posix() for path in sources + data} <= held
    assert {f"voiceagent/bundled/{name}" for name in bundled} <= held
