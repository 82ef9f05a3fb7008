"""Whether a run and some tests tell two worlds apart.

The schedule opens with a `side` action, runs that side, and closes with `test` actions. A test compares two recipes,
and passes if neither fails and they are equal. The other world must disagree, in the way that the query's kind asks:

- for a weak secret, the same run with a wrong guess in place of the right one;
- with diff patterns, where neither side is a process of its own, the other side of the same run;
- otherwise every run of the other side that looks the same to the attacker, if there is any.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from elench.engine.kernel.evaluate import FAILED, Environment, Evaluator
from elench.engine.kernel.following import MOST_FORKS, Follower
from elench.engine.kernel.machine import Machine, Step
from elench.engine.kernel.schedule import HANDLE, Action, Rejected, Schedule, Thread, handle, is_public_term
from elench.engine.kernel.threads import State
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import Claim, Equivalence, WeakSecrecy
from elench.engine.language.model.sides import Secret, diff_patterns, projected, reads_second, sides_of
from elench.engine.language.problem import Problem
from elench.engine.terms.term import App, Kind, Symbol, Term, Var, subterms

Test: TypeAlias = tuple[Term, Term]
_WRONG_GUESS = "wrong_guess"


class Distinction(NamedTuple):
    """Why a run of one world is no run of the other.

    `values` has the secrets of the first side, then of the second. `outcomes` are those on the side that ran.

    `rival` is a run of the other world that agreed the longest: for `agreed` visible actions, after which it failed
    test number `failed`, or if that is None could not go on. `ways` counts the runs that were ruled out.
    """

    method: Literal["guess", "lockstep", "following"]
    side: int
    values: tuple[Term, ...]
    tests: tuple[Test, ...]
    outcomes: tuple[bool, ...]
    rival: tuple[Step, ...]
    agreed: int
    failed: int | None
    ways: int


class Indistinct(Rejected):
    def __init__(self, rival: Machine) -> None:
        super().__init__("the other side can follow the run, and agrees on every test")
        self.rival = rival


def passes(machine: Machine, test: Test) -> bool:
    left, right = (machine.attempted(recipe, {}) for recipe in test)
    return FAILED not in (left, right) and machine.evaluator.equal(left, right)


def is_visible(action: Action) -> bool:
    return bool(action.recipes) or action.kind == "phase"


class Worlds:
    """The two worlds of a claim. `machine` has run the schedule's actions on the side that it names."""

    def __init__(
        self, problem: Problem, claim: Claim, schedule: Schedule, executed: Callable[[Machine, Schedule], Machine]
    ) -> None:
        if not schedule or schedule[0].kind != "side" or schedule[0].number not in (0, 1):
            raise Rejected("a single run cannot violate this kind of query")
        problem = problem._replace(definite=True)  # which result comes first could differ between two like worlds
        self.problem, self.side, self.values = problem, schedule[0].number, schedule[0].values
        self.actions = tuple(action for action in schedule[1:] if action.kind != "test")
        if any(action.kind in ("side", "deduce") for action in self.actions):
            raise Rejected("a comparison has one side, and no deduction")
        self.processes, secrets = sides_of(problem.model, claim)
        self.scopes = _scopes(problem, secrets, self.values)
        self.guessed = claim.secrets if isinstance(claim, WeakSecrecy) else ()
        self.addressed = isinstance(claim, Equivalence) and claim.addressed
        self.lockstep = bool(diff_patterns(self.processes[0]))
        if problem.model.blocking_predicates or (problem.model.restrictions and not self.guessed):
            raise Rejected("the kernel cannot apply a restriction or a [block] predicate to two runs at once")
        own = projected(self.processes[self.side], self.side, self.scopes[self.side])
        if self.lockstep and (self.side or reads_second(self.processes[0], own)):
            raise Rejected("with diff patterns, the kernel replays only a first side that never reads the second")
        self.machine = executed(Machine(problem, own), self.actions)
        self.guesses = {handle(at): each for at, each in enumerate(self.guessed, len(self.machine.heard) + 1)}
        self.machine.heard.update(self.guesses.items())

    def distinction(self, tests: Sequence[Test], most_forks: int = MOST_FORKS) -> Distinction:
        """How the tests tell the worlds apart. Raises `Indistinct` with a run that they do not rule out."""
        outcomes = tuple(passes(self.machine, test) for test in tests)
        best: tuple[Machine, int, int | None] | None = None
        ways = 0
        for ending in self._endings(tests, outcomes, most_forks):
            ways += 1
            best = ending if best is None or (ending[1], ending[2] is None) > (best[1], best[2] is None) else best
        assert best
        rival, agreed, failed = best
        steps = rival.acted_steps() if isinstance(rival, Follower) else tuple(rival.steps)
        method: Literal["guess", "lockstep", "following"]
        method = "guess" if self.guessed else "lockstep" if self.lockstep else "following"
        return Distinction(method, self.side, self.values, tuple(tests), outcomes, steps, agreed, failed, ways)

    def _endings(
        self, tests: Sequence[Test], outcomes: tuple[bool, ...], most_forks: int
    ) -> Iterator[tuple[Machine, int, int | None]]:
        visible = [action for action in self.actions if is_visible(action)]
        needs = [{part for part in subterms(test) if _is_handle(part)} for test in tests]

        def refuted(rival: Machine, new: Term | None) -> int | None:
            due = (at for at, need in enumerate(needs) if (not new or new in need) and need <= rival.heard.keys())
            return next((at for at in due if passes(rival, tests[at]) != outcomes[at]), None)

        def followed(rival: Follower, agreed: int) -> Iterator[tuple[Machine, int, int | None]]:
            if agreed == len(visible):
                raise Indistinct(rival)
            is_stuck = True
            for further in rival.repeating(visible[agreed]):
                is_stuck, heard = False, further.steps[-1].heard
                failed = refuted(further, heard) if heard else None
                yield from followed(further, agreed + 1) if failed is None else [(further, agreed + 1, failed)]
            yield from [(rival, agreed, None)] if is_stuck else []

        if self.guessed or self.lockstep:
            twin = self._twin()
            if (failed := refuted(twin, None)) is None:
                raise Indistinct(twin)
            yield twin, len(visible), failed
            return
        for step in self.machine.steps:
            if step.action and step.channel and step.action.kind == "pass":
                if not self.problem.model.passive if step.heard else is_public_term(step.channel):
                    raise Rejected("a message on a public channel must go through the attacker")
        other = 1 - self.side
        yield from followed(
            Follower(
                self.problem, projected(self.processes[other], other, self.scopes[other]), self.addressed, most_forks
            ),
            0,
        )

    def _twin(self) -> Machine:
        if self.guessed:
            twin = Machine(self.problem, self.machine.root)
            twin.heard = self.machine.heard | {
                guess: Symbol(_WRONG_GUESS, Kind.NAME, (), each.type, private=True, hidden=True, tag=guess.head.name)()
                for guess, each in self.guesses.items()
            }
            return twin
        shadow = _Shadow(self.problem, self.processes[1], self.machine)
        for action in self.actions:
            shadow.perform(action)
        return shadow


class _ShadowEvaluator(Evaluator):
    def value(self, expression: pi.Expression, environment: Environment) -> Term:
        if isinstance(expression, Var) and expression not in environment:
            raise Rejected(f"the second side reads {expression.name}, which the first has not bound")
        return super().value(expression, environment)


class _Shadow(Machine):
    """The second side of a biprocess with diff patterns, which reads what those bind on the first."""

    def __init__(self, problem: Problem, process: pi.Process, leader: Machine) -> None:
        super().__init__(problem, process, side=1)
        self.leader, self.evaluator = leader, _ShadowEvaluator(problem, side=1)

    def state(self, thread: Thread) -> State:
        state = self.threads.get(thread) or self._spawned(thread)
        self.threads[thread] = state._replace(
            environment={**self.leader.state(thread).environment, **state.environment}
        )
        return super().state(thread)


def _is_handle(term: Term) -> bool:
    return isinstance(term, App) and term.head.tag == HANDLE


def _scopes(problem: Problem, secrets: tuple[Secret, ...], values: tuple[Term, ...]) -> list[dict[Var, Term]]:
    """The strong secrets' values on each side. Each may be any listed value, or else any term with no private name."""
    if len(values) != 2 * len(secrets):
        raise Rejected("each secret needs a value on each side")
    theory = problem.theory
    for (name, variable, among), value in zip(secrets * 2, values, strict=True):
        parts = [part.head if isinstance(part, App) else None for part in subterms([value])]
        if among is None:
            fits = all(p and (p.kind is Kind.CONSTRUCTOR or (p.kind is Kind.NAME and not p.private)) for p in parts)
        else:
            instances = (
                found for each in among for found in theory.match(theory.normal(each), theory.normal(value), {})
            )
            fits = any(all(map(is_public_term, found.values())) for found in instances)
        if not fits or not theory.admits(variable, value):
            raise Rejected(f"{name} cannot take that value")
    count = len(secrets)
    return [{each.variable: values[side * count + at] for at, each in enumerate(secrets)} for side in (0, 1)]
