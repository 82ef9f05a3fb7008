"""Connect the steps that act on each other: through private channels, tables and barriers."""

from __future__ import annotations

from elench.engine.language.model import process as pi
from elench.engine.provers.asp.cases import Case, Occurrence, Step
from elench.engine.provers.asp.unroll import Unrolling
from elench.engine.provers.symbolic.abilities import is_buildable
from elench.engine.provers.symbolic.constraints import Differ
from elench.engine.terms.term import App, Term
from elench.engine.terms.unify import Pair


class Meetings:
    """The ways for steps to meet. `transfers` maps each case that passes a message to its sender and receiver."""

    def __init__(self, unrolling: Unrolling) -> None:
        self.unrolling = unrolling
        self.solver = unrolling.solver
        self.transfers: dict[Case, tuple[Step, Step]] = {}
        self.stored: list[Term] = []  # what processes tell each other out of the attacker's hearing
        self._connect_channels()
        self._connect_tables()
        self._connect_barriers()

    def occurrences(self, kind: type[pi.Process]) -> list[Occurrence]:
        return [
            Occurrence(step, node, terms)
            for step in self.unrolling.steps
            for node, terms in step.visits
            if isinstance(node, kind) and terms is not None
        ]

    def _may_equal(self, pairs: list[Pair]) -> bool:
        return next(self.solver.unifier.solutions(pairs), None) is not None

    def _connect_channels(self) -> None:
        outputs, inputs = (
            [each for each in self.occurrences(kind) if not each.step.needs and not each.step.gives]
            for kind in (pi.Output, pi.Input)
        )
        options = {
            step: [Case(needs=[sent[0]], gives=[sent[1]], requires=[*step.requires])] for step, _, sent in outputs
        }
        options |= {each.step: [] if self.unrolling.passive else [Case(needs=list(each.terms))] for each in inputs}
        for sender, _, sent in outputs:
            self.stored.append(sent[1])
            for receiver, _, expected in inputs:
                pairs = list(zip(sent, expected, strict=True))
                in_line = sender.follows(receiver) or receiver.follows(sender)
                if sender.phase == receiver.phase and not in_line and self._may_equal(pairs):
                    transfer = Case(equal=pairs, requires=[*sender.requires, *receiver.requires])
                    transfer.implies += [sender, receiver]
                    transfer.gives += [sent[1]] if is_buildable(sent[0], ()) else []
                    options[sender].append(transfer)
                    options[receiver].append(transfer)
                    self.transfers[transfer] = sender, receiver
        for step, choice in options.items():
            step.choices.append(choice)

    def _connect_tables(self) -> None:
        inserts = [(each.step, each.terms[0]) for each in self.occurrences(pi.Insert)]
        self.stored += [row for _, row in inserts]

        def earlier(step: Step, pattern: Term) -> list[tuple[Step, Term]]:
            return [
                (writer, row)
                for writer, row in inserts
                if isinstance(row, App) and writer is not step and not writer.follows(step)
                if writer.phase <= step.phase and self._may_equal([(pattern, row)])
            ]

        for step, _, (pattern,) in self.occurrences(pi.Get):
            step.choices.append([Case(equal=[(pattern, row)], requires=[by]) for by, row in earlier(step, pattern)])
        for step in self.unrolling.steps:
            for ((pattern, _), *others), universal in step.misses:
                for writer, row in earlier(step, pattern):
                    options = [Case(precedes=[(step, writer)])]
                    forms = self.solver.solved_forms(Differ(((pattern, row), *others), universal), {})
                    step.choices.append(options if forms is None else [*options, Case(differ=forms)])

    def _connect_barriers(self) -> None:
        waiting = [(each.step, each.node) for each in self.occurrences(pi.Sync) if isinstance(each.node, pi.Sync)]
        for step, node in waiting:
            for tag in dict.fromkeys(other.tag for _, other in waiting if other.number == node.number):
                if tag != node.tag:
                    peers = [peer for peer, other in waiting if (other.number, other.tag) == (node.number, tag)]
                    step.choices.append([Case(requires=list(peer.requires), implies=[peer]) for peer in peers])
            if earlier := [other.number for _, other in waiting if other.number < node.number]:
                step.choices.append([Case(requires=[peer]) for peer, other in waiting if other.number == max(earlier)])
