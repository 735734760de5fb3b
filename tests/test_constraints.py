"""The pins agree with what each package asks for on every system, read from what is installed.

Whether the pinned versions have wheels there is checked by `benchmarks/install.py resolve`.
"""

import tomllib
from importlib.metadata import distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[1]


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13"])
@pytest.mark.parametrize("system", ["darwin x86_64", "darwin arm64", "win32 AMD64", "linux x86_64"])
def test_no_pin_contradicts_a_requirement(system, python):
    platform, machine = system.split()
    there = {"sys_platform": platform, "platform_machine": machine, "extra": ""}
    there |= {"python_version": python, "python_full_version": f"{python}.0"}

    def applying(lines):
        needs = (Requirement(line) for line in lines if not line.startswith("#"))
        return [need for need in needs if not need.marker or need.marker.evaluate(there)]

    pinned = applying((ROOT / "constraints.txt").read_text("utf-8").splitlines())
    pins = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in pinned}
    assert len(pins) == len(pinned)
    ours = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    assert {canonicalize_name(need.name) for need in applying(ours)} <= set(pins)
    used = (own for own in distributions() if pins.get(canonicalize_name(own.name)) == own.version)
    for need in applying([*ours, *(line for own in used for line in own.requires or ())]):
        version = pins.get(canonicalize_name(need.name))
        assert version is None or need.specifier.contains(version), f"{need}, but not {version}"
