"""Which back ends this machine has."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from importlib import metadata
from typing import NamedTuple

from elench.engine import VERSION
from elench.engine.backends.external.programs import PROGRAMS, Program, Unavailable, located, version_of

_PACKAGES = {"horn": "", "asp": "clingo", "z3": "z3-solver"}


class Diagnosis(NamedTuple):
    """`detail` says where the back end is, or what is wrong."""

    backend: str
    found: bool
    version: str
    detail: str
    advice: str = ""


def diagnosed(programs: Mapping[str, str]) -> list[Diagnosis]:
    built_in = [_built_in(name, package) for name, package in _PACKAGES.items()]
    return built_in + [_external(each, programs) for each in PROGRAMS.values()]


def _built_in(name: str, package: str) -> Diagnosis:
    try:
        return Diagnosis(name, True, f"{package} {metadata.version(package)}" if package else VERSION, "built in")
    except metadata.PackageNotFoundError:
        return Diagnosis(name, False, "", f"the package {package} is missing", f"`pip install {package}`")


def _external(program: Program, programs: Mapping[str, str]) -> Diagnosis:
    places = (
        f"{'put it on PATH, or ' * bool(program.version_option)}name it with --{program.name} or {program.variable}"
    )
    advice = f"{program.advice}; {places}"
    try:
        start = located(program, programs)
        version = version_of(program, start)
    except Unavailable as missing:
        return Diagnosis(program.name, False, "", str(missing), advice)
    if program.version_option and not version:
        return Diagnosis(program.name, False, "", f"{start[0]} does not say that it is {program.title}", advice)
    return Diagnosis(program.name, True, version, shlex.join(start))
