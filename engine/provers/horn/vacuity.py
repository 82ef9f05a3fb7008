"""Find the proofs that are empty, from the saturation that gave them, and say where the honest run blocks.

The clauses derive more than the process can do, so a line that they cannot reach is certainly dead. Pruning keeps that
true: lemmas, induction hypotheses and `not` declarations have been proved by now, and so hold of every run. Axioms and
restrictions have not, so where there are any, the claim is only about the runs that they allow.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise
from typing import TYPE_CHECKING, NamedTuple

from elench.engine.kernel.proofs.answers import NOTHING
from elench.engine.kernel.proofs.facts import GOAL, RAISED, SOMEWHERE, bundled, occurrence_symbol
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import NEVER, Correspondence
from elench.engine.language.model.requisites import Requisite, emptiness, requisites
from elench.engine.language.problem import Problem
from elench.engine.provers.clauses.clause import Abstraction, Clause
from elench.engine.provers.clauses.goals import event_of
from elench.engine.provers.clauses.protocol import Path, Translation
from elench.engine.provers.horn.prover import Prover, assumptions_of
from elench.engine.provers.horn.question import Question
from elench.engine.source import Notice, Position

if TYPE_CHECKING:
    from elench.engine.provers.planning.diagnosis import Diagnosis

MOST_STEPS = 3000  # for one question, after which it is left open
_OBSTACLES = {
    pi.Input: "no message of the form that it waits for is ever sent",
    pi.Get: "it never finds a row that fits",
    pi.Let: "the value never has the form that it asks for",
    pi.If: "the test never goes that way",
}


class _Probes(Translation):
    """A translation that also gives a clause for reaching each node."""

    def __init__(self, problem: Problem, abstraction: Abstraction, probed: set[pi.Process]) -> None:
        super().__init__(problem, abstraction)
        self.probed = probed
        self.reaching: dict[pi.Process, list[Clause]] = {}

    def is_idle(self, node: pi.Process) -> bool:
        return node not in self.probed

    def step(self, path: Path) -> Iterator[Clause | Path]:
        node = path.state.node
        probe = self.clause(node, path, RAISED(occurrence_symbol(node)(), SOMEWHERE))
        self.reaching.setdefault(node, []).append(probe)
        return super().step(path)


class Examination(NamedTuple):
    """Whether a proof is empty: `notice` says why it is. With none, it is not if the examination `is_complete`.

    `requisite` is the number of the one that fails.
    """

    notice: Notice | None
    is_complete: bool
    requisite: int | None = None


class _Failure(NamedTuple):
    why: str
    position: Position | None = None


class Vacuity:
    def __init__(self, prover: Prover) -> None:
        self.prover, self.model = prover, prover.problem.model
        # The two branches of a test may share a continuation, so a node can have several parents.
        self._parents: dict[pi.Process, list[pi.Process]] = {}
        for node in pi.nodes(self.model.process):
            for child in pi.continuations(node):
                self._parents.setdefault(child, []).append(node)
        self._reached: set[Requisite] = set()

    def examination(self, index: int) -> Generator[None, None, Examination]:
        """Examine whether the proof of a query is empty."""
        query, is_complete = self.model.queries[index], True
        for number, requisite in enumerate(
            requisites(self.model, query) if self.prover.problem.privacy is None else ()
        ):
            if requisite in self._reached:
                continue
            outcome = yield from (self._premises(requisite) if requisite.facts else self._places(requisite))
            if isinstance(outcome, _Failure):
                allowed = " (in the runs that the axioms and restrictions allow)"
                why = outcome.why + allowed * bool(assumptions_of(self.prover.problem))
                return Examination(emptiness(query, index, why, outcome.position), True, number)
            self._reached |= {requisite} if outcome else set()
            is_complete &= outcome
        return Examination(None, is_complete)

    def _premises(self, requisite: Requisite) -> Generator[None, None, _Failure | bool]:
        """Whether the facts may hold: true if so, false if that was left open, and else why not."""
        holds = yield from _is_derivable(self.prover.question(Correspondence(requisite.facts, (), NEVER)))
        if holds is not False:
            return bool(holds)
        for event in dict.fromkeys(event_of(fact) for fact in requisite.facts if fact.kind == "event"):
            raising = (each for each in pi.nodes(self.model.process) if isinstance(each, pi.Event))
            name = event.name.partition(" ")[2] if event.hidden else event.name
            never = f"{name} never gets a value" if event.hidden else f"{name} is never raised"
            places = tuple(each for each in raising if each.event.head is event)
            outcome = yield from self._places(Requisite(never if name else requisite.failure, places=places))
            if isinstance(outcome, _Failure):
                return outcome
        return _Failure(requisite.failure)

    def _places(self, requisite: Requisite) -> Generator[None, None, _Failure | bool]:
        """Whether a place may be reached: true if so, false if that was left open, and else why not."""
        never, _, places = requisite
        if not places:
            return _Failure(f"{never} by the process")
        probes = _Probes(self.prover.problem, self.prover.abstraction, self._above(places))
        for _ in probes.clauses():
            yield
        is_dead = True
        for place in places:
            if reached := (yield from self._is_reached(probes.reaching.get(place, []))):
                return True
            is_dead &= reached is False
        if not is_dead:
            return False
        line = self._line_to(places[0])
        for at, (node, following) in enumerate(pairwise(line)):
            clauses = probes.reaching.get(following, [])
            if type(node) in _OBSTACLES and (yield from self._is_reached(clauses)) is False:
                role = next((each.name for each in reversed(line[:at]) if isinstance(each, pi.Role)), "the process")
                if following is pi.continuations(node)[0]:
                    stop = f"never gets past line {node.position.line}: {self._why(node)}"
                else:
                    stop = f"never takes the else branch of line {node.position.line}"
                return _Failure(f"{never}, since {role} {stop}", node.position)
        return _Failure(f"{never} in any run", places[0].position)

    def _above(self, places: Sequence[pi.Process]) -> set[pi.Process]:
        """The places, and every node on any way to them."""
        found, pending = set(places), list(places)
        for node in pending:
            fresh = [each for each in self._parents.get(node, ()) if each not in found]
            found.update(fresh)
            pending += fresh
        return found

    def _line_to(self, node: pi.Process) -> list[pi.Process]:
        line = [node]
        while line[-1] in self._parents:
            line.append(self._parents[line[-1]][0])
        return line[::-1]

    def _is_reached(self, clauses: list[Clause]) -> Generator[None, None, bool | None]:
        question = Question(self.prover.saturation, NOTHING)
        for clause in clauses:
            goal = clause._replace(conclusion=GOAL(bundled([]), bundled([]), bundled([])))
            question.store.push(self.prover.resolution.initial(goal))
        return _is_derivable(question)

    def _why(self, node: pi.Process) -> str:
        block = self._honest_block
        if block and block.position == node.position:
            return block.why
        return f"in the honest run, {block.sentence}" if block else _OBSTACLES[type(node)]

    @cached_property
    def _honest_block(self) -> Diagnosis | None:
        """Where the honest run first blocks, if a difference between two roles is the cause."""
        from elench.engine.provers.planning.diagnosis import first_difference  # few proofs are empty

        return first_difference(self.prover.problem)


def _is_derivable(question: Question) -> Generator[None, None, bool | None]:
    """Whether the question's premises are derivable. None if that is still open after `MOST_STEPS`."""
    steps = 0
    for failure in islice(question.failures(), MOST_STEPS):
        if failure:
            return True
        steps += 1
        yield
    return False if steps < MOST_STEPS else question.reached or None
