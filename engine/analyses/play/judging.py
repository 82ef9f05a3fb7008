"""Which queries a run violates. The kernel replays it, completed with the attacker's deductions or tests."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice

from elench.engine.analyses.play.data import Standing
from elench.engine.analyses.play.narration import Narration
from elench.engine.analyses.play.state import Play
from elench.engine.evidence.explain.explanation import explain
from elench.engine.evidence.report.document import document
from elench.engine.evidence.report.results import Answer, Attacked, Options, Reason, Report, Result, Unknown
from elench.engine.fields import Json
from elench.engine.kernel.distinction import passes
from elench.engine.kernel.machine import Machine
from elench.engine.kernel.replay import Attack, executed, replay
from elench.engine.kernel.schedule import Action, Rejected, Schedule
from elench.engine.language.model.query import Correspondence, Fact, Unsupported
from elench.engine.language.problem import Problem
from elench.engine.provers.planning.distinguishing import FORKS, Alike, tested
from elench.engine.provers.planning.identities import identities
from elench.engine.provers.planning.worlds import some_instance
from elench.engine.terms.term import Substitution, Term, Undecided
from elench.engine.terms.unify import Unifier, resolved

PLAYER = "simulate"  # in a report, in the place of a back end's name
_MOST_INSTANCES = 200  # of a query's premises


class Judgement:
    """The standing of each query after a run. The `earlier` attacks were found in its beginning, and still count."""

    def __init__(self, problem: Problem, play: Play, earlier: Mapping[int, Schedule]) -> None:
        self.problem, self.play = problem, play
        self.attacks: dict[int, Attack] = {}
        self.standings = tuple(self._standing(at, earlier.get(at)) for at in range(len(problem.model.queries)))

    def _standing(self, index: int, earlier: Schedule | None) -> Standing:
        query = self.problem.model.queries[index]
        if not self.play.stage.judges(index):
            return Standing("elsewhere", ("It speaks of another process than this run does.",))
        if isinstance(query.claim, Unsupported):
            return Standing("not judged", (f"The kernel has no rule for {query.claim.feature}.",))
        doubt = ""
        try:
            attack = attack_in(self.play, index)
        except (Rejected, Undecided) as refusal:
            attack, doubt = None, f"{str(refusal)[:1].upper()}{str(refusal)[1:]}."
        if attack := attack or (replay(self.problem, query, earlier) if earlier else None):
            self.attacks[index] = attack
            return Standing("violated", explain(self.problem, query, attack).violation)
        return Standing("not judged", (doubt,)) if doubt else Standing("not violated")

    def report(self) -> Json:
        """A query that is not violated is `unknown`, since one run proves nothing. Its reason lists the steps."""
        steps = tuple(f"{each.entry.tag}: {each.label}" for each in Narration(self.play).explanation.steps)
        results = []
        for index, query in enumerate(self.problem.model.queries):
            reason = Reason(PLAYER, "gave-up", "the run that was played is not known to violate it", steps)
            attack = self.attacks.get(index)
            answer: Answer = Attacked(PLAYER, 0.0, attack) if attack else Unknown(PLAYER, 0.0, (reason,))
            results.append(Result(index + 1, query, answer))
        return document(Report(self.problem, Options((PLAYER,)), tuple(results), self.problem.notices))


def attack_in(play: Play, index: int) -> Attack | None:
    """The run as an attack on a query of its stage. Raises `Rejected` or `Undecided` if the kernel cannot tell."""
    problem = play.stage.problem
    query = problem.model.queries[index]
    if not isinstance(query.claim, Correspondence):
        actions = tuple(each for each in play.schedule if each.kind != "deduce")
        for side in play.worlds:
            opening = Action("side", number=side, values=play.stage.values)
            try:
                return replay(problem, query, tested(problem, query.claim, (opening, *actions), (), FORKS))
            except Alike:
                continue
        return None
    executed(Machine(problem), play.schedule)  # a run that breaks a restriction says nothing either way
    for schedule in islice(_with_deductions(play, query.claim), _MOST_INSTANCES):
        try:
            return replay(problem, query, schedule)
        except Rejected:
            continue
    return None


def _with_deductions(play: Play, claim: Correspondence) -> Iterator[Schedule]:
    """The run, with a deduction for each premise about the attacker. One is made as late as its phase allows."""
    known = [each for each in claim.premises if each.kind == "attacker"]
    if not known:
        yield play.schedule
        return
    theory, seen = play.stage.problem.theory, set()
    others = [each for each in claim.premises if each.kind in ("event", "table", "mess")]
    equalities = [(each.left, each.right) for each in claim.conditions if each.operator == "="]
    for start, _ in Unifier(theory).solutions(equalities):
        for bindings in _instances(play, [*others, *known], start):
            messages = tuple(theory.normal(some_instance(resolved(each.args[0], bindings))) for each in known)
            states = [_within(play, each.phase) for each in known]
            recipes = [state.knowledge.recipe(each) for state, each in zip(states, messages, strict=True)]
            if messages not in seen and None not in recipes:
                seen.add(messages)
                actions = list(play.schedule)
                for state, recipe in sorted(zip(states, recipes, strict=True), key=lambda each: -len(each[0].schedule)):
                    actions.insert(len(state.schedule), Action("deduce", recipes=(recipe,) if recipe else ()))
                yield tuple(actions)


def _instances(play: Play, facts: list[Fact], bindings: Substitution) -> Iterator[Substitution]:
    """The ways to fit the facts to the run's steps, or to what the attacker has taken out of its messages."""
    if not facts:
        yield bindings
        return
    fact, candidates = facts[0], list[tuple[Term, ...]]()
    if fact.kind == "attacker":
        yield from _instances(play, facts[1:], bindings)
        if not resolved(fact.args[0], bindings).ground:
            play.knowledge.saturate()
            candidates = [(each,) for each in play.knowledge.parts]
    for step in play.machine.steps if fact.kind != "attacker" else ():
        if step.message and bool(step.channel) == (fact.kind == "mess"):
            candidates.append((step.channel, step.message) if step.channel else (step.message,))
    for values in dict.fromkeys(candidates):
        for extended, _ in Unifier(play.stage.problem.theory).solutions(zip(fact.args, values, strict=True), bindings):
            yield from _instances(play, facts[1:], extended)


def _within(play: Play, phase: int) -> Play:
    while play.machine.phase > phase and play.earlier:
        play = play.earlier
    return play


def separating_test(narration: Narration) -> str:
    """A sentence on a test that passes in only one of two worlds that have moved together, if one is found."""
    play = narration.play
    for side, machine in play.worlds.items() if len(play.worlds) > 1 else ():
        for test in identities(play.stage.problem, machine.heard):
            if passes(machine, test) and not passes(play.worlds[1 - side], test):
                left, right = map(narration.typed, test)
                claim = f"{left} can be computed" if left == right else f"{left} = {right} holds"
                return f"The worlds part: {claim} only {narration.world(side)}."
    return ""
