"""A random run of a process with a cell, and queries that deny what happened in it.

A wrong order about cells says that two things cannot both happen. So each query denies two things that both did.
"""

from contextlib import suppress
from itertools import combinations

from elench.engine.kernel.machine import Machine
from elench.engine.kernel.replay import replay
from elench.engine.kernel.schedule import NOTHING, Action, Rejected
from elench.engine.kernel.threads import accepting, operands
from elench.engine.language.model import process as pi
from elench.engine.language.syntax.printer.values import show
from elench.engine.terms.term import ZERO, Kind, plus, subterms, tuple_symbol
from tests.planted.algebra import problem_of
from tests.planted.cells import Stateful
from tests.planted.confirm import Planted
from tests.planted.draft import Draft

STEPS, QUERIES, RUNS = 70, 6, 4
COPIES = 4  # of a role. There are two of each device


class _Wanderer:
    """Makes a run by drawing each action from those that are possible."""

    def __init__(self, problem, rng):
        self.machine, self.rng, self.actions = Machine(problem), rng, []
        self.symbols = {each.name: each for each in problem.model.symbols}
        self.numbers = [plus(ZERO(), each) for each in rng.sample(range(4), rng.randint(1, 3))]
        self.messages = [self.symbols[each]() for each in ("a", "a", rng.choice(("a", "b", "off", "on")))]

    def _threads(self, thread=()):
        state = self.machine.state(thread)
        node = state.node
        if isinstance(node, pi.Parallel):
            children = range(len(node.branches))
        elif isinstance(node, pi.Replicate):
            children = range(1, 1 + (COPIES if thread else 2))
        else:
            return [(thread, state)]
        return [each for child in children for each in self._threads((*thread, child))]

    def _recipe(self, channel):
        heard = (handle for handle, value in self.machine.heard.items() if value is channel)
        return next(heard, None) if channel.head.private else channel

    def _options(self):
        machine, threads, rng = self.machine, self._threads(), self.rng
        values = {thread: operands(machine.evaluator, state) for thread, state in threads}
        inputs = [(thread, values[thread][0]) for thread, state in threads if isinstance(state.node, pi.Input)]
        for thread, state in (each for each in threads if values[each[0]] is not None):
            node, own = state.node, values[thread]
            recipe = self._recipe(own[0]) if isinstance(node, pi.Input | pi.Output) else None
            is_open = recipe is self.symbols["c"]()
            if isinstance(node, pi.Output):
                yield from [Action("send", thread, (recipe,))] * is_open
                takers = [other for other, channel in inputs if channel is own[0] and not is_open]
                yield from [Action("pass", thread, partners=(rng.choice(takers),))] * 3 if takers else ()
            elif isinstance(node, pi.Input) and recipe:
                yield Action("receive", thread, (recipe, self._message(node.pattern)))
            elif isinstance(node, pi.Event | pi.Insert):
                yield Action(type(node).__name__.lower(), thread)
            elif isinstance(node, pi.Get):
                rows = [at for at, row in enumerate(machine.rows) if accepting(machine.evaluator, state, row)]
                yield Action("get", thread, number=rng.choice(rows or [NOTHING]))
            elif isinstance(node, pi.SuchThat):
                channels = [each for _, each in inputs if each.head.private]
                yield from [Action("choose", thread, values=(rng.choice(channels),))] if channels else ()

    def _message(self, pattern):
        if isinstance(pattern, pi.Destructure):
            return tuple_symbol(len(pattern.fields)).of(tuple(map(self._message, pattern.fields)))
        return self.rng.choice(self.numbers if pattern.type == "nat" else self.messages)

    def wander(self):
        while len(self.actions) < STEPS and (options := [*self._options()]):
            self.actions.append(self.rng.choice(options))
            self.machine.perform(self.actions[-1])
        shown = [step for step in self.machine.steps if step.heard and step.message.head.name.startswith("shown")]
        self.actions += [Action("deduce", recipes=(step.heard,)) for step in shown]
        events = [step.message for step in self.machine.steps if step.action and step.action.kind == "event"]
        return [each for each in events if each.head.name != "began"] + [*dict.fromkeys(step.message for step in shown)]


def _denial(facts):
    """The query that these never all happen. It has a variable for each fresh name."""
    fresh = [each for each in subterms(facts) if each.head.kind is Kind.FRESH]
    names = {each: f"u{at}" for at, each in enumerate(fresh)}
    texts = [f"{'event' if each.head.kind is Kind.EVENT else 'attacker'}({show(each, names)})" for each in facts]
    declared = [f"{name}: {'nat' if each.head.name == 'junk' else 'bitstring'}" for each, name in names.items()]
    if facts[0] is not facts[1]:
        return f"query {', '.join(declared) + '; ' if declared else ''}{' && '.join(texts)}."
    once = f"{texts[0]}@i && {texts[0]}@j ==> i = j"
    as_injective = f"inj-{texts[0]} ==> inj-event(began({show(facts[0].args[0], names)}))"
    return f"query {', '.join([*declared, 'i, j: time'])}; {once}; {as_injective}."


def _suspicion(pair):
    """Two reads of one value, on one cell, are what most flaws allow and no order does."""
    return pair[0].args[0] is pair[1].args[0], pair[0] is pair[1], pair[0].args[1] is pair[1].args[1]


def planted_cell(rng, wanted=()):
    """Raises `Rejected` if nothing happens in the run."""
    model, runs = Stateful(rng, wanted), []
    problem = problem_of(model.text())
    for _ in range(RUNS):
        wanderer = _Wanderer(problem, rng)
        pairs = [*dict.fromkeys(combinations(wanderer.wander(), 2))]
        runs.append((sum(sum(_suspicion(each)) == 3 for each in pairs), len(pairs), pairs, wanderer.actions))
    *_, pairs, actions = max(runs, key=lambda run: run[:2])
    rng.shuffle(pairs)
    chosen = [*sorted(pairs, key=_suspicion, reverse=True)[: QUERIES // 2], *pairs[: QUERIES // 2]]
    text = model.text([*dict.fromkeys(map(_denial, chosen))])
    problem, violated = problem_of(text), []
    schedule = tuple(_carried(each, problem) for each in actions)
    for at, query in enumerate(problem.model.queries):
        with suppress(Rejected):
            replay(problem, query, schedule)
            violated.append(at)
    if not violated:
        raise Rejected("the run violates no query")
    return Planted(text, problem, tuple(violated), schedule, Draft([], ()))


def _carried(action, problem):
    """The action, in the symbols of another reading of the model."""
    fresh = [node.symbol for node in pi.nodes(problem.model.process) if isinstance(node, pi.New)]
    symbols = {(each.name, each.tag): each for each in (*problem.model.symbols, *fresh)}

    def carried(term):
        return symbols.get((term.head.name, term.head.tag), term.head).of(tuple(map(carried, term.args)))

    return action._replace(recipes=tuple(map(carried, action.recipes)), values=tuple(map(carried, action.values)))
