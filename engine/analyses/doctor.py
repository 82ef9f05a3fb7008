"""Which back ends this machine has, whether each external prover works as Elench calls it, and if it can record."""

from __future__ import annotations

import importlib
import os
import shlex
import sys
import time
from collections.abc import Mapping
from importlib import metadata
from typing import NamedTuple

from elench.engine import VERSION
from elench.engine.compilation import why_interpreted
from elench.engine.language.problem import prepare
from elench.engine.language.syntax.load import load_sources
from elench.engine.provers.external.programs import PROGRAMS, Program, Unavailable, located, version_of
from elench.engine.provers.interface import GaveUp, Job, Proof, Run
from elench.engine.runtime.portfolio.registry import chosen
from elench.engine.source import InputError, Source

_PACKAGES = {"horn": "", "asp": "clingo", "z3": "z3-solver"}
_TRIAL = """free c: channel. free s, k: bitstring [private]. fun senc(bitstring, bitstring): bitstring.
reduc forall m: bitstring, key: bitstring; sdec(senc(m, key), key) = m.
query attacker(s). process out(c, senc(s, k)); out(c, k)"""
_TRIAL_SECONDS = 10
_LOADER_32 = "/lib/ld-linux.so.2"


class Diagnosis(NamedTuple):
    """The state of a back end. `detail` says where it is, or what is wrong. A `broken` one is there, but fails."""

    backend: str
    found: bool
    version: str
    detail: str
    advice: str = ""
    broken: bool = False


def diagnosed(programs: Mapping[str, str]) -> list[Diagnosis]:
    built_in = [_built_in(name, package) for name, package in _PACKAGES.items()]
    return built_in + [_external(each, programs) for each in PROGRAMS.values()]


def recorder() -> Diagnosis:
    """Whether `cgc record` works. Python is started under ptrace, and killed before its first instruction."""
    from elench.engine.cgc.recorder.tracee import traced

    try:
        with traced([sys.executable], sys.executable, None):
            pass
    except InputError as error:
        return Diagnosis("record", False, "", error.message, error.hint)
    if os.path.exists(_LOADER_32):
        return Diagnosis("record", True, "ptrace", "for x86-64 and i386 programs")
    advice = "`apt install libc6-i386` for the other i386 programs, and `gcc-multilib` to build them"
    return Diagnosis("record", True, "ptrace", "for x86-64 programs, and static i386 ones", advice)


def _built_in(name: str, package: str) -> Diagnosis:
    try:
        return Diagnosis(name, True, f"{package} {metadata.version(package)}" if package else VERSION, _build(name))
    except metadata.PackageNotFoundError:
        return Diagnosis(name, False, "", f"the package {package} is missing", f"`pip install {package}`")


def _build(name: str) -> str:
    if name != "horn":
        return "built in"
    reason = why_interpreted()
    return f"built in, interpreted and so several times slower: {reason}" if reason else "built in, compiled"


def _external(program: Program, programs: Mapping[str, str]) -> Diagnosis:
    on_path = "put it on PATH, or " if program.version_option else ""
    advice = f"{program.advice}; {on_path}name it with --{program.name} or {program.variable}"
    try:
        start = located(program, programs)
        version = version_of(program, start)
    except Unavailable as missing:
        return Diagnosis(program.name, False, "", str(missing), advice)
    if program.version_option and not version:
        return Diagnosis(program.name, False, "", f"{start[0]} does not say that it is {program.title}", advice)
    if fault := _fault(program, programs):
        detail = f"{shlex.join(start)} fails on a tiny problem: it {fault}"
        return Diagnosis(program.name, False, version, detail, advice, broken=True)
    return Diagnosis(program.name, True, version, shlex.join(start))


def _fault(program: Program, programs: Mapping[str, str]) -> str:
    """What goes wrong when the prover is given a small model with an attack, if anything does."""
    problem = prepare(load_sources(Source("trial.pv", _TRIAL)))
    job = Job(problem, (0,), deadline=time.monotonic() + _TRIAL_SECONDS, programs=programs)
    (backend,) = chosen([program.name])
    for finding in importlib.import_module(backend.module).search(job):
        if isinstance(finding, Run):
            return ""
        if isinstance(finding, Proof):
            return "proves a query that is false"
        if isinstance(finding, GaveUp):
            return "; ".join([finding.reason, *(each for each in finding.details[-1:] if each not in finding.reason)])
    return "gives no answer"
