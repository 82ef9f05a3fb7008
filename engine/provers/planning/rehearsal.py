"""Make as much as can be made of a plan that is no run, and find the move that is to blame.

The moves that are left wait for each other. Following who waits for whom ends at a move that can never be made, at one
of another phase, or in a circle. The first move to be stuck is often only a victim, and is not named.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from elench.engine.kernel.machine import Machine, Step
from elench.engine.kernel.schedule import Rejected, handle, is_own_name
from elench.engine.kernel.threads import accepting, operands
from elench.engine.language.lines import line_of
from elench.engine.language.model import process as pi
from elench.engine.language.problem import Problem
from elench.engine.provers.obstacles import Flaw
from elench.engine.provers.planning.knowledge import Knowledge
from elench.engine.provers.planning.plan import Director, Move, Plan
from elench.engine.terms.term import Term, subterms


class Given(NamedTuple):
    """What a move sends, inserts or raises, by the derivation. `channel` is None unless it is a private one."""

    channel: Term | None
    message: Term


class Blame(NamedTuple):
    """The move that cannot be made. `test` is the one on its way that goes wrong, and `rivals` bear on the flaw."""

    move: Move
    flaw: Flaw
    why: str
    rivals: tuple[Move, ...] = ()
    test: pi.Process | None = None


class Rehearsal(Director):
    """A plan carried out as far as it goes. `made` has the kernel's step for each move that was made."""

    def __init__(self, problem: Problem, plan: Plan, given: Mapping[Move, Given], show: Callable[[Term], str]) -> None:
        super().__init__(problem, plan, (), Machine(problem))
        self.given, self.show = dict(given), show
        self.made: dict[Move, Step] = {}
        with suppress(Rejected):
            self.schedule()
        # What the attacker would know if every output were made. The handles go on from those of the run.
        self._imagined = Knowledge(problem, plan.hints)
        self._tellers: dict[Term, Move] = {step.heard: move for move, step in self._outputs() if step.heard}
        for name, message in self.machine.heard.items():
            self._imagined.hear(message, name)
        untold = [each for each in self.pending if isinstance(each.node, pi.Output) and each in self.given]
        while heard := [each for each in untold if self._is_audible(self.given[each].channel)]:
            for move in heard:
                untold.remove(move)
                self._tellers[name := handle(len(self.machine.heard) + len(self._tellers) + 1)] = move
                self._imagined.hear(self.given[move].message, name)

    def _is_audible(self, channel: Term | None) -> bool:
        return channel is None or self._imagined.recipe(channel) is not None

    def _outputs(self) -> list[tuple[Move, Step]]:
        return [(move, step) for move, step in self.made.items() if isinstance(move.node, pi.Output)]

    # Making the moves

    def _is_ready(self, move: Move) -> bool:
        return super()._is_ready(move) and not self._impossibility(move)

    def _make(self, move: Move) -> bool:
        return self._noting(super()._make, move)

    def _unblock(self, move: Move) -> bool:
        return self._noting(super()._unblock, move)

    def _noting(self, making: Callable[[Move], bool], move: Move) -> bool:
        before = [*self.pending]
        if not (move in self.pending and making(move)):
            return False
        self.made |= {each: self.machine.steps[-1] for each in before if each not in self.pending}
        return True

    def operands(self, move: Move) -> tuple[Term | None, Term | None]:
        """A move's channel, if that is private, and its message, as far as they are known."""
        channel, message = self.given.get(move) or (self._private_channel(move), (move.values or [None])[-1])
        if step := self.made.get(move):
            channel, message = step.channel, step.message
        elif isinstance(move.node, pi.Output) and self._is_ready(move):
            channel, message = self.machine.operands(self._arrived(move))
        return None if self._is_audible(channel) else channel, message

    # What a move takes from others

    def givers(self, move: Move) -> list[Move]:
        """The moves that give what this one takes in or deduces."""
        step, wanted = self.made.get(move), move.values
        if step and step.action and step.action.kind in ("receive", "deduce"):
            return [self._tellers[each] for each in subterms(step.action.recipes) if each in self._tellers]
        if not wanted or not isinstance(move.node, pi.Input | pi.Get | None):
            return []
        channel = self._private_channel(move)
        if channel or isinstance(move.node, pi.Get):
            return self._sources(channel, wanted[0])[:1]
        recipes = filter(None, map(self._imagined.recipe, wanted))
        return [self._tellers[each] for each in subterms(recipes) if each in self._tellers]

    def _private_channel(self, move: Move) -> Term | None:
        """The channel of an input, if the attacker cannot send on it."""
        if not isinstance(move.node, pi.Input):
            return None
        if move in self.made:
            channel = self.made[move].channel
        elif self._is_ready(move):
            channel = self.machine.operands(self._arrived(move))[0]
        else:
            channel = next((c for c, message in self.given.values() if move.values == (message,)), None)
        return None if self._is_audible(channel) and not self.machine.model.passive else channel

    def _sources(self, channel: Term | None, message: Term) -> list[Move]:
        """The moves that give a message on a private channel, or a row. Those that are yet to be made come first."""
        given = {move: each for move, each in self.given.items() if move in self.pending}
        given |= {move: Given(step.channel, step.message) for move, step in self.made.items() if step.message}
        kind = pi.Output if channel else pi.Insert
        alike = [move for move, each in given.items() if isinstance(move.node, kind) and each.channel is channel]
        exact = [move for move in alike if given[move].message is message]
        # A value that the derivation leaves open has become a name of the attacker's, and any will do for it.
        return exact or alike * any(map(is_own_name, subterms([message])))

    # The blame

    def blame(self) -> Blame | None:
        """None if every move was made."""
        fronts = [move for move in self.pending if self.pending.keys().isdisjoint(move.after)]
        if not fronts:
            return None
        phase = min(move.phase for move in fronts)
        fronts = sorted((each for each in fronts if each.phase == phase), key=lambda each: each.node is None)
        findings = {move: self._impossibility(move) or self._wait(move) for move in fronts}
        if final := [each for each in findings.values() if isinstance(each, Blame)]:
            return min(final, key=lambda each: each.flaw in ("unheard", "assumed", "other"))
        chain = [fronts[0]]
        while isinstance(awaited := findings.get(chain[-1]), Move) and self._front(awaited) not in chain:
            chain.append(self._front(awaited))
        circle = chain[chain.index(self._front(awaited)) :] if isinstance(awaited, Move) else chain[:-1]
        waits = [(each, awaited) for each in circle if isinstance(awaited := findings[each], Move)]
        why = "no run has these steps in the order that they need: " + "; ".join(self._waiting(*each) for each in waits)
        return Blame(circle[0], "order", why, (waits[0][1],))

    def _front(self, move: Move) -> Move:
        while earlier := [each for each in move.after if each in self.pending]:
            move = earlier[0]
        return move

    def _at(self, move: Move) -> str:
        return line_of(move.node.position, self.machine.model) if move.node else "the end"

    def _named(self, move: Move) -> str:
        kind = {pi.Input: "input", pi.Output: "output", pi.SuchThat: "suchthat"}
        noun = next((word for each, word in kind.items() if isinstance(move.node, each)), type(move.node).__name__)
        return f"the {noun.lower()} on {self._at(move)}" if move.node else "the attacker"

    def _channel(self, channel: Term) -> str:
        return "the private channel " * (not self._is_audible(channel)) + self.show(channel)

    def _waiting(self, move: Move, awaited: Move) -> str:
        front = self._front(awaited)
        what = f"needs {self.show(move.values[0])}, and so" if move.values else "waits for"
        behind = f", which comes after {'it' if front is move else self._named(front)}" * (front is not awaited)
        return f"{self._named(move)} {what} {self._named(awaited)}{behind}"

    def _impossibility(self, move: Move) -> Blame | None:
        """Why the thread, as it now stands, can never make the move."""
        if move.node is None or not self.pending.keys().isdisjoint(move.after):
            return None
        if twin := next((each for each in self.made if (each.thread, each.node) == (move.thread, move.node)), None):
            one, other = (", ".join(map(self.show, each.values or ())) or "its else branch" for each in (twin, move))
            why = f"{self._named(move)} runs once in its session, but would have to take both {one} and {other}"
            return Blame(move, "two-messages", why, (twin,))
        try:
            state = self._arrived(move)
            self.machine.operands(state)
        except Rejected as refusal:
            return self._turned(move) or Blame(move, "other", str(refusal))
        if isinstance(move.node, pi.Get) and move.values is None:
            for inserter, step in self.made.items():
                is_row = isinstance(inserter.node, pi.Insert)
                if is_row and step.message and accepting(self.machine.evaluator, state, step.message):
                    row = f"{self._at(inserter)} has by then inserted {self.show(step.message)}"
                    why = f"it needs the else branch of {self._named(move)}, but {row}, which the get finds"
                    return Blame(move, "get", why, (inserter,))
        return None

    def _turned(self, move: Move) -> Blame | None:
        """The test at which the thread left the way to the move."""
        assert move.node
        own = (step for step in reversed(self.machine.steps) if move.thread[: len(step.thread)] == step.thread)
        passed = (step.state.node for step in own if step.state)
        test = next((each for each in passed if move.node in pi.nodes(each)), None)
        if not isinstance(test, pi.If | pi.Let) or move.node in pi.nodes(self._reached(move)):
            return None
        is_else = move.node in pi.nodes(test.otherwise)
        other = set(pi.nodes(test.then if is_else else test.otherwise))
        kin = [each for each in (*self.made, *self.pending) if each.thread[: len(move.thread)] == move.thread]
        named = f"the {'if' if isinstance(test, pi.If) else 'let'} on {line_of(test.position, self.machine.model)}"
        if rivals := [each for each in kin if each.node in other][:1]:
            why = f"it needs both branches of {named} in one session, for {self._at(rivals[0])} and {self._at(move)}"
        else:
            taken = [self.show(each.values[0]) for each in move.after if each.values]
            branch, outcome = ("else", "passes") if is_else else ("first", "fails")
            why = f"it needs the {branch} branch of {named}, but that test {outcome}"
            why += f" once the session has taken {taken[0]}" if taken else " in this run"
        return Blame(move, "branch", why, (*rivals,), test)

    def _reached(self, move: Move) -> pi.Process:
        threads = self.machine.threads
        return next(
            threads[own].node for end in range(len(move.thread), -1, -1) if (own := move.thread[:end]) in threads
        )

    def _wait(self, move: Move) -> Move | Blame:
        """The move that this one waits for, or why it waits in vain."""
        if isinstance(move.node, pi.Output):
            return self._receiver(move)
        if isinstance(move.node, pi.Sync):
            others = (each for each in self.pending if isinstance(each.node, pi.Sync) and not self._is_ready(each))
            return next(others, Blame(move, "order", f"the barrier on {self._at(move)} does not open"))
        channel, wanted = self._private_channel(move), move.values or ()
        awaited = [each for each in self.givers(move) if each in self.pending]
        for each in awaited:
            if each.phase > move.phase or (channel and each.phase != move.phase):
                needs = f"{self._named(move)} needs {self.show(wanted[-1])} in phase {move.phase}"
                return Blame(move, "phase", f"{needs}, but {self._named(each)} is of phase {each.phase}", (each,))
        if awaited:
            return awaited[0]
        if channel and (sources := self._sources(channel, wanted[0])):
            return self._spent(move, channel, sources)
        lack = f"is sent on {self.show(channel)}" if channel else "is inserted" if isinstance(move.node, pi.Get) else ""
        what = self.show(wanted[-1]) if wanted else "a message"
        why = f"it takes for granted that {f'{what} {lack}' if lack else f'the attacker has {what}'}"
        return Blame(move, "assumed", f"{why}{f', for {self._at(move)}' * bool(move.node)}, and no step gives that")

    def _spent(self, move: Move, channel: Term, sources: list[Move]) -> Blame:
        """An input on a private channel, whose value has already been taken."""
        steps = [self.made[each] for each in sources]
        readers = [each for each, step in self.made.items() if isinstance(each.node, pi.Input) and step in steps]
        assert steps[0].message
        value = f"{self.show(steps[0].message)} is sent on {self._channel(channel)}"
        lines = " and ".join(dict.fromkeys(map(self._at, sources)))
        if sources[0].phase != move.phase:
            why = f"{value} in phase {sources[0].phase} ({lines}), but {self._named(move)} is of phase {move.phase}"
            return Blame(move, "phase", why, (sources[0],))
        if len(readers) < len(sources):
            spare = next(each for each in sources if all(self.made[each] is not self.made[r] for r in readers))
            why = f"{value} on {self._at(spare)}, and must be received before its sender goes on"
            return Blame(move, "order", f"{why}, but {self._named(move)} is reached only after that", (spare,))
        places = [*map(self._at, (*readers, move))]
        read = f"on {' and on '.join(dict.fromkeys(places))}"
        read = f"by {len(places)} sessions {read}" if all(each.node is move.node for each in readers) else read
        why = f"{value} {_times(len(sources))} ({lines}), but is read {_times(len(places))}: {read}"
        return Blame(move, "read-twice", why, (*sources, *readers))

    def _receiver(self, move: Move) -> Move | Blame:
        channel, message = self.machine.operands(self._arrived(move))
        readers = [each for each in self.pending if isinstance(each.node, pi.Input) and each.values == (message,)]
        sent = f"{self._named(move)} sends {self.show(message)} on {self._channel(channel)}"
        if reader := next((each for each in readers if each.phase == move.phase), None):
            return reader
        if readers:
            why = f"{sent} in phase {move.phase}, but {self._named(readers[0])} is of phase {readers[0].phase}"
            return Blame(move, "phase", why, (readers[0],))
        recipe = self._imagined.recipe(channel)
        tellers = (self._tellers[each] for each in subterms([recipe] if recipe else []) if each in self._tellers)
        if teller := next((each for each in tellers if each in self.pending and each.phase <= move.phase), None):
            return teller
        for state in (each for each in self.machine.threads.values() if isinstance(each.node, pi.Input)):
            if state.phase != move.phase and operands(self.machine.evaluator, state) == [channel]:
                other = f"the input on {line_of(state.node.position, self.machine.model)} is of phase {state.phase}"
                return Blame(move, "phase", f"{sent} in phase {move.phase} and blocks, since {other}")
        taken = [each for each, step in self.made.items() if step.channel is channel and step.receiver]
        spent = f"; the one that listened has taken the message of {self._at(taken[-1])}" if taken else ""
        return Blame(move, "unheard", f"{sent} and blocks, since no process is there to receive it{spent}")


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
