"""The rules of a process: one for each way to reach an output, an insertion or an event (Blanchet 2016, section 3.2).

Each step of a run that makes a fact true is an instance of a rule, whose premises were true before that step.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from elench.engine.kernel.evaluate import FAILED
from elench.engine.kernel.proofs.cells import Cell, Custody
from elench.engine.kernel.proofs.equations import Equations
from elench.engine.kernel.proofs.evaluation import Evaluation, Thread
from elench.engine.kernel.proofs.facts import (
    BAD,
    HAPPENED,
    RAISED,
    RECEIVED,
    SOMEWHERE,
    bundled,
    occurrence_symbol,
    relation,
)
from elench.engine.kernel.proofs.unification import Given
from elench.engine.kernel.schedule import is_public_term
from elench.engine.language.model import process as pi
from elench.engine.terms.term import SESSION, ZERO, App, Symbol, Term, Var, plus
from elench.engine.terms.unify import resolved


class Rule(NamedTuple):
    """A clause whose terms are meant modulo the equations, in one case. `line` is 0 for the attacker's."""

    premises: tuple[App, ...]
    conclusion: App
    given: Given = Given({})
    line: int = 0


class Setting(NamedTuple):
    """Which true facts the rules mention. Only `relayed` and `truthful` need a condition; any other choice is sound.

    The `raised` events get rules, the `recorded` ones are premises of what follows, and the occurrences of the
    `counted` ones are told apart. With `precise`, each input is recorded, and a private output or a barrier waits for
    its partners. With `relayed`, a message on a public channel goes through the attacker. With `truthful`, only what
    the attacker really knows counts as known. To reach a `probed` node gives `bad`.

    In two worlds, `partners` has the thread of the second side for each of the first, at a fork or at a barrier. After
    a `joined` barrier a thread keeps the past of all the others, and otherwise only its partner's. With `alike`, the
    two sides must also agree on their events and their threads, and only then may a lemma be used.

    The `cells` have conditions of their own, which `Check` requires. With `arithmetic`, terms are read in a prime
    group: the model's, or the cover of its equations.
    """

    raised: frozenset[Symbol] = frozenset()
    recorded: frozenset[Symbol] = frozenset()
    counted: frozenset[Symbol] = frozenset()
    precise: bool = False
    relayed: bool = False
    truthful: bool = True
    probed: frozenset[pi.Process] = frozenset()
    partners: Mapping[object, list[int]] = {}
    joined: frozenset[int] = frozenset()
    alike: bool = False
    cells: tuple[Cell, ...] = ()
    arithmetic: bool = False


def is_open(channel: Term, given: Given, equations: Equations) -> bool:
    """Whether the attacker has the channel from the start."""
    return is_public_term(equations.theory.normal(resolved(channel, given.bindings)))


class Translation:
    def __init__(
        self, equations: Equations, process: pi.Process, setting: Setting, custodies: Sequence[Custody] = ()
    ) -> None:
        self.equations, self.process, self.setting, self.custodies = equations, process, setting, custodies
        self.evaluation, self._is_idle = Evaluation(equations), cache(self._concludes_nothing)
        self.barriers = [
            *dict.fromkeys((each.number, each.tag) for each in pi.nodes(process) if isinstance(each, pi.Sync))
        ]

    def _concludes_nothing(self, node: pi.Process) -> bool:
        concludes = isinstance(node, pi.Output | pi.Insert) or node in self.setting.probed
        concludes |= isinstance(node, pi.Event) and node.event.head in self.setting.raised
        concludes |= isinstance(node, pi.Input | pi.Sync) and self.setting.precise
        return not concludes and all(map(self._is_idle, pi.continuations(node)))

    def rules(self) -> Iterator[Rule]:
        pending: list[tuple[Given, Thread, tuple[App, ...]]] = [(Given({}), Thread(self.process, {}), ())]
        while pending:
            given, thread, premises = pending.pop()
            for custody in self.custodies:
                premises = custody.foreseen(premises, thread.node, thread.scope, given.bindings)
            if thread.node in self.setting.probed:
                yield Rule(premises, BAD, given, thread.node.position.line)
            for case, result, assumed in () if self._is_idle(thread.node) else self._steps(thread, given):
                if isinstance(result, Thread):
                    pending.append((case, result, premises + assumed))
                else:
                    yield Rule(premises, result, case, thread.node.position.line)

    def _steps(self, thread: Thread, given: Given) -> Iterator[tuple[Given, Thread | App, tuple[App, ...]]]:
        """Each fact that the node concludes, and each thread that follows it, with the premises that it adds."""
        node, scope, phase = thread.node, thread.scope, thread.phase
        if isinstance(node, pi.Parallel):
            yield from ((given, thread._replace(node=each), ()) for each in node.branches)
        elif isinstance(node, pi.Replicate):
            yield given, thread.copy(self.equations.fresh("session", SESSION)), ()
        elif isinstance(node, pi.Sync):
            # To wait at a barrier is to listen on a channel that stands for its number and tag.
            waits = {each: relation("listens", 0)(bundled([plus(ZERO(), at)])) for at, each in enumerate(self.barriers)}
            own = waits.pop((node.number, node.tag))
            yield from [(given, own, ())] * self.setting.precise
            awaited = tuple(fact for (number, _), fact in waits.items() if number <= node.number)
            yield given, thread.onward(scope), awaited * self.setting.precise
        elif isinstance(node, pi.Get):
            for before, inner, row, local in self.evaluation.shapes(node.pattern, scope, given):
                for case, truth in self.evaluation.tests(node.condition, inner, before) if row is not FAILED else ():
                    yield from [
                        (case, *self._took(thread, thread.onward(inner), local, relation("table", phase)(row)))
                    ] * bool(truth)
            place = thread.instance(occurrence_symbol(node), ())
            yield (
                given,
                thread.onward(None),
                tuple(fact for each in self.custodies for fact in each.missed(node, scope, place)),
            )
        elif isinstance(node, pi.SuchThat):
            local = tuple(self.equations.fresh(each.name, each.type) for each in node.variables)
            inner = {**scope, **dict(zip(node.variables, local, strict=True))}
            for case, truth in self.evaluation.tests(node.fact, inner, given):
                yield from [(case, *self._took(thread, thread.onward(inner), local))] * bool(truth)
            yield given, thread.onward(None), ()
        elif isinstance(node, pi.Input | pi.Output | pi.Event | pi.Insert):
            for case, values in self.evaluation.all_values(pi.operands(node), scope, given):
                yield from self._actions(thread, values, case) if values else ()
        elif not isinstance(node, pi.Nil):
            yield from ((case, following, ()) for case, following in self.evaluation.silent(thread, given))

    def _actions(
        self, thread: Thread, values: tuple[Term, ...], given: Given
    ) -> Iterator[tuple[Given, Thread | App, tuple[App, ...]]]:
        node, phase, setting, after = thread.node, thread.phase, self.setting, thread.onward(thread.scope)
        if isinstance(node, pi.Insert):
            yield from ((given, relation("table", phase).of(values), ()), (given, after, ()))
            return
        if isinstance(node, pi.Event):
            event = node.event.head
            args = *values, thread.instance(occurrence_symbol(node)) if event in setting.counted else SOMEWHERE
            yield from [(given, RAISED.of(args), ())] * (event in setting.raised)
            yield given, after, (HAPPENED.of(args),) * (event in setting.recorded)
            return
        channel, is_public = values[0], is_open(values[0], given, self.equations)
        listening = (relation("listens", phase)(channel),) * (setting.precise and not is_public)

        def sent(message: Term) -> App:
            return (
                relation("attacker", phase)(message)
                if setting.relayed and is_public
                else relation("mess", phase)(channel, message)
            )

        if isinstance(node, pi.Output):
            yield from ((given, sent(values[1]), ()), (given, after, listening))
            return
        assert isinstance(node, pi.Input)
        yield from ((given, fact, ()) for fact in listening)
        is_choice = isinstance(channel, App) and channel.head.hidden  # an input of our own making, which names ignore
        for case, inner, message, local in self.evaluation.shapes(node.pattern, thread.scope, given):
            if message is not FAILED:
                place = thread.instance(occurrence_symbol(node), ())
                read = (each.read(node, channel, place, message) for each in self.custodies)
                yield (
                    case,
                    *self._took(thread, thread.onward(inner), () if is_choice else local, sent(message), *chain(*read)),
                )

    def _took(
        self, thread: Thread, after: Thread, local: tuple[Var, ...], *facts: App
    ) -> tuple[Thread, tuple[App, ...]]:
        """The thread after it has taken values for these variables, and the premises that say so."""
        assert isinstance(thread.node, pi.Input | pi.Get | pi.SuchThat)
        if local and (self.setting.precise or thread.node.precise):
            facts += (RECEIVED(thread.instance(occurrence_symbol(thread.node), ()), bundled(local)),)
        return after._replace(inputs=thread.inputs + local), facts
