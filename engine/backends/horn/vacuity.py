"""Find proofs that are empty: the event can never be raised, or no run ever uses the secret.

The clauses derive more than the process can do, so a line that they cannot reach is certainly dead.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from functools import cache
from itertools import islice, pairwise

from elench.engine.backends.horn.clause import GOAL
from elench.engine.backends.horn.mismatch import nearest_miss
from elench.engine.backends.horn.prover import Prover, claim_of
from elench.engine.backends.horn.question import NOTHING, Question
from elench.engine.clauses.clause import RAISED, SOMEWHERE, Abstraction, Clause, bundled
from elench.engine.clauses.goals import event_of
from elench.engine.clauses.protocol import Path, Translation, occurrence_symbol
from elench.engine.model import process as pi
from elench.engine.model.query import NEVER, Query
from elench.engine.model.source import Notice
from elench.engine.problem import Problem
from elench.engine.symbolic.abilities import is_public
from elench.engine.terms.term import App, Symbol, subterms

MOST_STEPS = 3000  # for one line, after which it is taken to be reachable
_OBSTACLES = {
    pi.Input: "no message of the form that it waits for is ever sent",
    pi.Get: "it never finds a row that fits",
    pi.Let: "the value never has the form that it asks for",
    pi.If: "the test never goes that way",
}


class _Probes(Translation):
    """Also gives a clause for reaching each node."""

    def __init__(self, problem: Problem, abstraction: Abstraction, probed: set[pi.Process]) -> None:
        super().__init__(problem, abstraction)
        self.probed = probed
        self.reaching: dict[pi.Process, list[Clause]] = {}

    def is_idle(self, node: pi.Process) -> bool:
        return node not in self.probed

    def step(self, node: pi.Process, path: Path) -> Iterator[Clause | tuple[pi.Process, Path]]:
        probe = self.clause(node, path, RAISED(occurrence_symbol(node)(), SOMEWHERE))
        self.reaching.setdefault(node, []).append(probe)
        return super().step(node, path)


class Vacuity:
    def __init__(self, prover: Prover) -> None:
        self.prover = prover
        self.process = prover.problem.model.process
        self._parents = {child: node for node in pi.nodes(self.process) for child in pi.continuations(node)}
        self._found: dict[Symbol, Notice | None] = {}

    def notice(self, query: Query) -> Generator[None, None, Notice | None]:
        """For a query that was proved."""
        claim = claim_of(query)
        events = [fact for fact in claim.premises if fact.kind == "event"]
        if events and len(claim.premises) == 1 and claim.conclusion is NEVER:
            return None  # that the event cannot happen is what the query asks
        parts = subterms(arg for fact in claim.premises for arg in fact.args)
        secrets = [part.head for part in parts if isinstance(part, App) and not part.args and not is_public(part.head)]
        for symbol in [event_of(fact) for fact in events] or secrets[:1]:
            if symbol not in self._found:
                self._found[symbol] = yield from self._dead(symbol, bool(events))
            if found := self._found[symbol]:
                message = f"the proof of {query.text} is empty: {found.message}"
                return Notice("vacuous", message, found.position or query.position)
        return None

    def _dead(self, symbol: Symbol, is_event: bool) -> Generator[None, None, Notice | None]:
        users: list[pi.Process]
        if is_event:
            users = [
                node for node in pi.nodes(self.process) if isinstance(node, pi.Event) and node.event.head is symbol
            ]
            name = symbol.name.partition(" ")[2] if symbol.hidden else symbol.name
            never = f"{name} never gets a value" if symbol.hidden else f"{name} is never raised"
        else:
            laws = [
                term
                for each in self.prover.problem.model.symbols
                for rule in each.rules
                for term in (*rule.args, rule.result)
            ]
            laws += [side for each in self.prover.problem.model.equations for side in each[:2]]
            if symbol() in subterms(laws):
                return None
            using = (each for each in self.prover.translated if symbol() in subterms([each.conclusion, *each.premises]))
            users = list({each.origin.trail[-1].node: None for each in using if each.origin.trail})
            users = users or [
                node for node in pi.nodes(self.process) if symbol in _symbols(node) and not isinstance(node, pi.Let)
            ]
            never = f"{symbol.name} is never used"
        if not users:
            return Notice("vacuous", f"{never} by the process" if is_event else f"{never} in a message")
        lines = [self._line_to(node) for node in users]
        probes = _Probes(self.prover.problem, self.prover.abstraction, {node for line in lines for node in line})
        for _ in probes.clauses():
            yield
        for user in users:
            if (yield from self._is_reachable(probes.reaching.get(user, []))):
                return None
        for node, following in pairwise(lines[0]):
            if type(node) in _OBSTACLES and not (yield from self._is_reachable(probes.reaching.get(following, []))):
                role = next(
                    (each.name for each in reversed(self._line_to(node)) if isinstance(each, pi.Role)), "the process"
                )
                why = yield from self._why(role, probes.reaching.get(following, []))
                stop = f"{role} never gets past line {node.position.line}: {why or _OBSTACLES[type(node)]}"
                return Notice("vacuous", f"{never}, since {stop}", node.position)
        return Notice("vacuous", f"{never} in any run", users[0].position)

    def _line_to(self, node: pi.Process) -> list[pi.Process]:
        line = [node]
        while line[-1] in self._parents:
            line.append(self._parents[line[-1]])
        return line[::-1]

    def _is_reachable(self, clauses: list[Clause]) -> Generator[None, None, bool]:
        question = Question(self.prover.saturation, NOTHING)
        for clause in clauses:
            goal = clause._replace(conclusion=GOAL(bundled([]), bundled([]), bundled([])))
            question.store.push(self.prover.resolution.initial(goal))
        for _ in islice(question.failures(), MOST_STEPS):
            if question.reached:
                break
            yield
        return question.reached or bool(question.store.queue)

    def _why(self, role: str, clauses: list[Clause]) -> Generator[None, None, str]:
        for clause in clauses[:1]:
            pieces = [
                piece for fact in reversed(clause.premises) for piece in self.prover.simplifier.pieces(fact) or ()
            ]
            for fact in pieces:
                if fact.head not in self.prover.simplifier.blocking:
                    if not (yield from self._is_reachable([clause._replace(premises=(fact,))])):
                        return nearest_miss(role, fact, self.prover.translated) or ""
        return ""


@cache
def _symbols(node: pi.Process) -> set[Symbol]:
    """Those in the node's own expressions and patterns."""
    found: set[Symbol] = set()
    pending = [
        getattr(node, name, None) for name in ("channel", "message", "pattern", "value", "condition", "event", "entry")
    ]
    for part in pending:
        if isinstance(part, pi.Apply):
            found.add(part.head)
            pending += part.args
        elif isinstance(part, pi.Destructure):
            pending += part.fields
        elif isinstance(part, pi.Equals | pi.Conditional | pi.LetIn):
            pending += [getattr(part, name, None) for name in ("condition", "pattern", "value", "then", "otherwise")]
    return found
