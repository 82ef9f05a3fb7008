"""The conditions for privacy, as the queries of one model.

Frame opacity is an equivalence between real and idealised outputs. Well-authentication of an unsafe test has two
items: (i) the role has had the honest exchange with a peer, each message sent before it was received; and, where the
roles share an identity name, (ii) no other session of the role could claim that peer. Group 0 is what unlinkability
needs. Anonymity needs group 1 as well, which is about one more identity whose `id` names are public.

An `if` whose condition fails takes its else branch in that calculus, and neither branch in ProVerif. The second is a
`let` with no else branch and then an `if`, so the theorem covers it too, and each of its runs is a run of the first.
For both meanings at once, the conditions are therefore asked of the first, with the tests of both.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from elench.engine.analyses.privacy.extraction import extract
from elench.engine.analyses.privacy.idealisation import (
    HEURISTICS,
    Idealisation,
    dependences,
    idealise,
    irregularities,
    shape_of,
)
from elench.engine.analyses.privacy.plain import BOTH, USER_FLAGS
from elench.engine.analyses.privacy.protocol import Protocol, Receive, Role, Send, Step
from elench.engine.analyses.privacy.safety import TestRun, test_runs
from elench.engine.analyses.privacy.worlds import Worlds
from elench.engine.language.model import process as pi
from elench.engine.language.model.kinds import CONCLUSIONS
from elench.engine.language.model.model import Model, SelectionHint
from elench.engine.language.model.query import (
    NEVER,
    AllOf,
    Claim,
    Comparison,
    Correspondence,
    Equivalence,
    Fact,
    Formula,
    Nested,
    Query,
    QueryKind,
)
from elench.engine.language.problem import Problem
from elench.engine.source import Notice, Position
from elench.engine.terms.term import BITSTRING, App, Kind, Symbol, Term, Var, subterms, tuple_symbol

FLAGS = (*USER_FLAGS, "strict")
IF_BLOCKING = ", where a failing `if` blocks"
_METHODS = "the else branch is taken, as in the calculus that privacy is defined on"
_AMBIGUITY = {
    BOTH: f"ProVerif takes neither branch, but in UKano {_METHODS}; a proof must hold under both meanings, "
    "unless --failing-if picks one",
    "blocks": "neither branch is taken, as in ProVerif; UKano would take the else branch",
    "else": f"{_METHODS}; ProVerif would take neither branch, and the attacker might notice the silence",
}


class Encoding(NamedTuple):
    """The numbers index the problem's queries. `finishes` asks whether each role can reach its end.

    The `probes` are asked only for the sake of their runs, once a condition has failed. Where a failing `if` has both
    meanings, each conclusion is asked twice, and `twins` leads from either query to the other. The later one blocks.
    """

    problem: Problem
    protocol: Protocol
    idealisations: dict[int, Idealisation]
    runs: list[tuple[TestRun, list[int]]]
    finishes: dict[int, Role]
    conclusions: list[int]
    probes: list[int]
    twins: dict[int, int]


def encode(source: Problem, flags: tuple[str, ...] = (), failing_if: str | None = None) -> Encoding:
    """The conditions as queries. With the flag `strict`, only the default heuristic is used, and must conform."""
    return _Encoder(source, flags, failing_if or BOTH).encoding()


class _Encoder:
    def __init__(self, source: Problem, flags: tuple[str, ...], failing_if: str) -> None:
        self.source, self.flags, self.failing_if = source, flags, failing_if
        self.protocol = extract(source.model, failing_if)
        self.worlds = Worlds(self.protocol)
        self.groups = (False, True) if self.protocol.anonymous else (False,)
        self.queries: list[Query] = []
        self.notices = [each for each in source.notices if each.code != "no-query"]
        ambiguity = f"if this condition fails to evaluate, {_AMBIGUITY.get(failing_if, _AMBIGUITY['else'])}"
        self.notices += [Notice("failing-condition", ambiguity, each) for each in self.protocol.ambiguous]
        self.events: dict[tuple[Step, bool | None], Symbol] = {}

    def encoding(self) -> Encoding:
        ideals = [] if "only-wa" in self.flags else self._idealisations()
        opacity = {self._opacity(ideal, known): ideal for known in self.groups for ideal in ideals}
        runs = [(run, self._authentication(run)) for run in test_runs(self.source, self.protocol)]
        finishes = {} if "only-fo" in self.flags else {self._finish(role): role for role in self.protocol.roles}
        is_partial = "only-fo" in self.flags or "only-wa" in self.flags
        conclusions = [] if is_partial else [self._conclusion(self.worlds, known) for known in self.groups]
        twins: dict[int, int] = {}
        if conclusions and self.failing_if == BOTH and self.protocol.ambiguous:
            blocking = self.worlds.of(self.protocol.blocking())
            others = [self._conclusion(blocking, known, IF_BLOCKING) for known in self.groups]
            twins = dict(zip(conclusions + others, others + conclusions, strict=True))
            conclusions += others
        probes = [] if is_partial else [at for run, _ in runs if (at := self._probe(run)) is not None]
        process = self.worlds.process(known=True, events=self._event_at)
        model, worlds = self.source.model, self.worlds
        tuples = [tuple_symbol(size) for size in (2, len(self.protocol.identity) + 1)]
        added = [*worlds.public.values(), worlds.nobody, *worlds.symbols.values(), *self.events.values(), *tuples]
        symbols = tuple(dict.fromkeys([*model.symbols, *added]))
        model = replace(model, symbols=symbols, process=process, queries=tuple(self.queries), axioms=())
        model = replace(model, secrecy_assumptions=(), selection_hints=_general_hints(model))
        problem = self.source._replace(model=model, notices=tuple(self.notices), privacy=self.flags)
        problem = problem._replace(failing_if=self.failing_if)
        return Encoding(problem, self.protocol, opacity, runs, finishes, conclusions, probes, twins)

    def _ask(self, text: str, kind: QueryKind, claim: Claim, at: Position, known: bool, breach: str = "") -> int:
        text += ", with a known identity" if known and kind != "anonymity" else ""
        is_fallback = kind == "frame-opacity" and any(each.group == known for each in self.queries)
        options = frozenset(["speculative"] if is_fallback or kind in CONCLUSIONS else [])
        self.queries.append(Query(text, kind, claim, at, int(known), options, breach))
        return len(self.queries) - 1

    # Frame opacity

    def _idealisations(self) -> list[Idealisation]:
        model, protocol, flags = self.source.model, self.protocol, self.flags
        named = [each for each in HEURISTICS if f"ideal-{each}" in flags] or ["default"] * ("strict" in flags)
        found: dict[object, Idealisation] = {}
        for heuristic in named or HEURISTICS:
            ideal = idealise(model, protocol, heuristic, "ideal-automatic" not in flags)
            flaws = list(dependences(protocol, ideal))
            if flaws and "ideal-no-check" in flags:
                self.notices += [
                    Notice("idealisation", f"{each.message}, so it is not used", each.position) for each in flaws
                ]
                continue
            given = {send.position for send in ideal.messages if send.ideal and "ideal-automatic" not in flags}
            if "ideal-no-check" not in flags:
                others = irregularities(model, protocol, ideal, "ideal-syntaxic" in flags)
                flaws += [each for each in others if "strict" in flags or each.position in given]
            if flaws:
                raise flaws[0]
            found.setdefault(tuple(_outline(each, ideal) for each in ideal.messages.values()), ideal)
        return list(found.values())

    def _opacity(self, ideal: Idealisation, known: bool) -> int:
        worlds = "with the real outputs", "with the idealised outputs"
        claim = Equivalence(worlds=worlds, process=self.worlds.process(known=known, ideal=ideal))
        text = f"the outputs look like their {ideal.name} idealisation"
        return self._ask(text, "frame-opacity", claim, self.protocol.position, known)

    # Well-authentication

    def _event_at(self, step: Step, known: bool) -> Symbol | None:
        return self.events.get((step, None)) or self.events.get((step, known))

    def _fact(self, role: Role, step: Step, session: Term, transcript: Term, known: bool | None = None) -> Fact:
        """A step's event. A test has one for the known identity and one for the rest; a message, one for both."""
        if (step, known) not in self.events:
            verb = "sends" if isinstance(step, Send) else "receives" if isinstance(step, Receive) else "passes"
            name = f"{role.name}_{verb}_{role.steps.index(step) + 1}" + "_known" * bool(known)
            self.events[step, known] = Symbol(name, Kind.EVENT, (BITSTRING,) * 2, hidden=True, tag="#privacy")
        return Fact("event", (self.events[step, known](session, transcript),))

    def _authentication(self, run: TestRun) -> list[int]:
        if run.safe or "only-fo" in self.flags:
            return []
        role, peer, test = run.role, self.protocol.peer(run.role), run.checks[-1]
        own, its = role.exchanges[: run.exchanged], peer.exchanges
        transcripts: list[Term] = [Var("identity", BITSTRING)]
        for number in range(run.exchanged):
            transcripts.append(tuple_symbol(2)(transcripts[-1], Var(f"m{number + 1}", BITSTRING)))
        session, partner, rival = (Var(name, BITSTRING) for name in ("session", "partner", "rival"))
        last_input = max(at for at, step in enumerate(own) if isinstance(step, Receive))
        honest: list[Formula] = []
        for at in reversed(range(last_input + 1)):
            if at >= len(its) or type(its[at]) is type(own[at]):
                honest = [NEVER]
                break
            facts = (
                self._fact(role, own[at], session, transcripts[at + 1]),
                self._fact(peer, its[at], partner, transcripts[at + 1]),
            )
            honest.append(Nested(*facts) if isinstance(own[at], Receive) else Nested(*facts[::-1]))
        outputs = [at for at in range(last_input) if isinstance(own[at], Send)]
        rivals = transcripts[last_input + 1]  # what the rival sends after that is its own
        for _ in own[last_input + 1 :]:
            rivals = tuple_symbol(2)(rivals, Var("later", BITSTRING))
        subject, found = run.subject, []
        meaning = IF_BLOCKING * run.only_if_blocking
        for known in self.groups:
            passed = self._fact(role, test, session, transcripts[-1], known)
            claim = Correspondence((passed,), (), AllOf(tuple(honest)))
            breach = f"{subject} passes, though no {peer.name} has had the honest exchange with that session."
            text = f"{subject} passes only in an honest exchange{meaning}"
            found.append(self._ask(text, "well-authentication", claim, run.checks[0].position, known, breach))
            if self.protocol.is_shared:
                other = self._fact(role, test, rival, rivals, known)
                other = self._fact(role, own[outputs[-1]], rival, transcripts[outputs[-1] + 1]) if outputs else other
                claim = Correspondence((passed, other), (), Comparison("=", session, rival))
                breach = (
                    f"{subject} passes, and two sessions of {role.name} have had that exchange with one {peer.name}."
                )
                text = f"{subject} passes in only one session for each {peer.name}{meaning}"
                found.append(self._ask(text, "well-authentication", claim, run.checks[0].position, known, breach))
        return found

    def _probe(self, run: TestRun) -> int | None:
        """A run in which two sessions pass on the word of one peer cannot happen when each identity runs once."""
        role, peer = run.role, self.protocol.peer(run.role)
        outputs = [at for at, step in enumerate(peer.exchanges[: run.exchanged]) if isinstance(step, Send)]
        if run.safe or not outputs or not self.protocol.is_shared:
            return None
        identity = Var("identity", BITSTRING)

        def fact(owner: Role, step: Step, length: int, known: bool | None) -> Fact:
            transcript: Term = identity
            for _ in range(length):
                transcript = tuple_symbol(2)(transcript, Var("m", BITSTRING))
            return replace(self._fact(owner, step, Var("session", BITSTRING), transcript, known), injective=True)

        passed = fact(role, run.checks[-1], run.exchanged, False)
        claim = Correspondence((passed,), (), fact(peer, peer.exchanges[outputs[-1]], outputs[-1] + 1, None))
        text = f"each session that passes {run.subject} has a {peer.name} of its own"
        return self._ask(text, "correspondence", claim, run.checks[0].position, False, "One does not.")

    def _finish(self, role: Role) -> int:
        last = role.steps[-1]
        is_message = isinstance(last, Send | Receive)
        reached = self._fact(role, last, Var("session"), Var("transcript"), None if is_message else False)
        claim = Correspondence((reached,), (), NEVER)
        return self._ask(
            f"{role.name} never finishes", "reachability", claim, last.position, False, f"{role.name} ends."
        )

    # The properties themselves

    def _conclusion(self, writer: Worlds, known: bool, meaning: str = "") -> int:
        """Ask a property. The theorem's proof changes only each session's identity, so sessions may be told apart."""
        names = ", ".join(each.name for each in self.protocol.anonymous)
        text, worlds = "unlinkability", ("when an identity may run again", "when each identity runs only once")
        if known:
            text, worlds = f"anonymity of {names}", (f"when the known {names} takes part", "when it does not")
        claim = Equivalence(writer.process(single=not known), worlds, writer.process(known=known), True)
        return self._ask(
            text + meaning, "anonymity" if known else "unlinkability", claim, self.protocol.position, known
        )


def _outline(message: pi.Expression, ideal: Idealisation) -> object:
    """Equal for idealisations that differ only in which variables stand for their holes."""
    if isinstance(message, pi.Apply):
        return message.head, *(_outline(arg, ideal) for arg in message.args)
    return message.name if message in ideal.holes else shape_of(message)


def _general_hints(model: Model) -> tuple[SelectionHint, ...]:
    """The selection hints that name no `new`, since the names are made again."""

    def is_general(hint: SelectionHint) -> bool:
        return not any(isinstance(part, App) and part.head.kind is Kind.FRESH for part in subterms(hint.fact.args))

    return tuple(filter(is_general, model.selection_hints))
