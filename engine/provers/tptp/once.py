"""Keep an input that is under no replication from being used twice.

Each fact gets a first argument `run(M1, ..., Mn)`, which lists the messages that those inputs take. A clause that goes
through the i-th input fixes Mi, and keeps the run of its premises. So all of a derivation agrees on one run. Every real
run has such a list, hence nothing that can happen is lost.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TypeAlias

from elench.engine.kernel.proofs.facts import RELATIONS
from elench.engine.language.model import process as pi
from elench.engine.provers.clauses.clause import Clause
from elench.engine.provers.tptp.names import IN_RUN
from elench.engine.terms.term import App, Kind, Symbol, Term, Var

Intake: TypeAlias = tuple[pi.Process, tuple[int | Term, ...]]  # a node, and the thread that passes it


def once_only(clauses: Sequence[Clause]) -> list[Intake]:
    """The inputs to be limited to one message. Those that can take only one anyway are left out."""
    taken: dict[Intake, set[Term]] = {}
    for clause in clauses:
        for intake, message in _intakes(clause):
            taken.setdefault(intake, set()).add(message)
    return [each for each, messages in taken.items() if len(messages) > 1 or not next(iter(messages)).ground]


def _intakes(clause: Clause) -> Iterator[tuple[Intake, Term]]:
    for node, thread, _, values in clause.origin.trail:
        if isinstance(node, pi.Input | pi.Get) and values and all(isinstance(each, int) for each in thread):
            yield (node, thread), clause.origin.value(values[0])


def in_one_run(clause: Clause, intakes: Sequence[Intake]) -> Clause:
    taken = dict(_intakes(clause))
    messages = tuple(taken.get(each) or Var("other") for each in intakes)
    run = _run(len(intakes)).of(messages) if any(each in taken for each in intakes) else Var("run")
    premises = tuple(in_run(each, run) for each in clause.premises)
    return clause._replace(premises=premises, conclusion=in_run(clause.conclusion, run))


def in_run(fact: App, run: Term) -> App:
    return _widened(fact.head)(run, *fact.args) if fact.head in RELATIONS else fact


@cache
def _run(arity: int) -> Symbol:
    return Symbol("run", Kind.CONSTRUCTOR, (None,) * arity, private=True, hidden=True)


@cache
def _widened(relation: Symbol) -> Symbol:
    return Symbol(relation.name + IN_RUN, Kind.PREDICATE, (None,) * (relation.arity + 1), hidden=True)
