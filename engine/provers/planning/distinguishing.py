"""From a run of one world to an attack that tells it from the other.

The kernel shows a run of the other world that agrees so far; a test is found that rules it out; and so on until none
is left. A run that does not tell as it stands is tried with every pending output, and with one session repeated.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from elench.engine.kernel.distinction import Indistinct, Test, Worlds, is_visible, passes
from elench.engine.kernel.following import TooManyWays
from elench.engine.kernel.machine import Machine
from elench.engine.kernel.replay import executed
from elench.engine.kernel.schedule import Action, Rejected, Schedule, Thread, handle
from elench.engine.language.model.query import Claim
from elench.engine.language.model.sides import projected
from elench.engine.language.problem import Problem
from elench.engine.provers.planning.identities import identities
from elench.engine.provers.planning.walks import Walker
from elench.engine.terms.term import App, Term, Undecided, subterms

MOST_TESTS = 24
FORKS = 6000  # of the other world, for one candidate
SHORTENINGS = 40


class Alike(Rejected):
    """The other world matches a run. `rival` is how."""

    def __init__(self, rival: Schedule) -> None:
        super().__init__("the other side can follow the run, and no test was found to tell them apart")
        self.rival = rival


def distinguishing(
    problem: Problem, claim: Claim, schedule: Schedule, hints: Sequence[App] = (), forks: int = FORKS
) -> Iterator[Schedule | Rejected]:
    """The schedule opens with its `side`. Yields why each variation fails, and stops at one that the kernel accepts."""
    try:
        for candidate in _variations(problem, claim, schedule):
            try:
                found = tested(problem, claim, candidate, hints, forks)
            except Alike as alike:
                yield Alike(alike.rival)  # without the traceback, which would keep both worlds alive
            except TooManyWays:
                yield TooManyWays()
            except (Rejected, Undecided) as refusal:
                yield Rejected(str(refusal))
            else:
                yield _shortened(problem, claim, found, hints, forks)
                return
    except (Rejected, Undecided) as refusal:
        yield Rejected(str(refusal))


def prolonged(problem: Problem, claim: Claim, schedule: Schedule, copies: int) -> Schedule:
    """The run, and then all that its world will send or take, with a name for each input.

    So many `copies` of each replication take part, beside those that have acted.
    """
    worlds = Worlds(problem, claim, schedule, executed)
    walker = Walker(problem, worlds.machine.root).replaying(worlds.actions)
    walker.copies = copies
    walker.drain(())
    while walker.probe():
        walker.drain(())
    return schedule[0], *walker.actions


def _variations(problem: Problem, claim: Claim, schedule: Schedule) -> Iterator[Schedule]:
    worlds = Worlds(problem, claim, schedule, executed)

    def walker() -> Walker:
        return Walker(problem, worlds.machine.root).replaying(worlds.actions)

    if problem.model.restrictions:  # a further event might break one
        yield schedule
    drained = walker()
    drained.drain()
    yield (schedule[0], *drained.actions)
    for thread in reversed(dict.fromkeys(action.thread for action in schedule if action.kind == "receive")):
        doubled = walker()
        doubled.drain()
        if doubled.repeat(thread):
            yield (schedule[0], *doubled.actions)


def _separating(tests: Sequence[Test], one: Machine, other: Machine) -> Test | None:
    return next((each for each in tests if passes(one, each) != passes(other, each)), None)


def tested(problem: Problem, claim: Claim, schedule: Schedule, hints: Sequence[App], forks: int) -> Schedule:
    """The run as it stands, with tests that rule out every run of the other world. Raises `Alike` if one is left."""
    worlds = Worlds(problem, claim, schedule, executed)
    own = identities(problem, worlds.machine.heard, hints)

    def test_against(rival: Machine) -> Test:
        test = _separating(own, rival, worlds.machine)
        if test := test or _separating(identities(problem, rival.heard, hints), rival, worlds.machine):
            return test
        raise Alike(tuple(step.action for step in rival.steps if step.action))

    if twin := _in_step(worlds):
        test_against(twin)
    tests: list[Test] = []
    for _ in range(MOST_TESTS):
        try:
            worlds.distinction(tests, forks)
        except Indistinct as alike:
            tests.append(test_against(alike.rival))
        else:
            return (*schedule, *(Action("test", recipes=test) for test in tests))
    raise Rejected("it would take too many tests to rule out the other side's runs")


def _in_step(worlds: Worlds) -> Machine | None:
    """The other world after the very same actions, if it can make them. Most runs need no other way to be matched."""
    if worlds.guessed or worlds.lockstep:
        return None
    other = 1 - worlds.side
    process = projected(worlds.processes[other], other, worlds.scopes[other])
    try:
        return executed(Machine(worlds.problem, process), worlds.actions)
    except Rejected:
        return None


def _shortened(problem: Problem, claim: Claim, schedule: Schedule, hints: Sequence[App], forks: int) -> Schedule:
    """The schedule without the actions that the attack can do without, from the last."""
    at, budget = len(schedule), SHORTENINGS
    while (at := at - 1) > 0 and budget:
        run = tuple(action for action in schedule if action.kind != "test")
        if at < len(run) and (fewer := _without(run, at)):
            budget -= is_visible(run[at])
            try:
                schedule = tested(problem, claim, fewer, hints, forks)
            except (Rejected, Undecided):
                continue
    return schedule


def _without(run: Schedule, at: int) -> Schedule | None:
    """The run without one action, or None if a later action needs it."""
    dropped, later = run[at], run[at + 1 :]
    if dropped.kind in ("insert", "phase") and later:
        return None
    threads = (dropped.thread, *dropped.partners)
    if any(_is_within(other, each) for a in later for other in (a.thread, *a.partners) for each in threads):
        return None
    if not _is_heard(dropped):
        return run[:at] + later
    number = sum(map(_is_heard, run[: at + 1]))
    if handle(number) in subterms(recipe for action in later for recipe in action.recipes):
        return None
    moved: dict[Term, Term] = {handle(each): handle(each - 1) for each in range(number + 1, len(run))}

    def renumbered(recipe: Term) -> Term:
        if recipe not in moved:
            assert isinstance(recipe, App)
            moved[recipe] = recipe.head.of(tuple(map(renumbered, recipe.args)))
        return moved[recipe]

    return run[:at] + tuple(action._replace(recipes=tuple(map(renumbered, action.recipes))) for action in later)


def _is_heard(action: Action) -> bool:
    return action.kind in ("send", "pass") and bool(action.recipes)


def _is_within(thread: Thread, ancestor: Thread) -> bool:
    return thread[: len(ancestor)] == ancestor
