"""A run that is being played, in the words and names in which an attack is explained."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from elench.engine.analyses.play.data import Heard
from elench.engine.analyses.play.state import Play
from elench.engine.evidence.explain.checks import checks_of
from elench.engine.evidence.explain.explanation import Explanation, narrated_run
from elench.engine.evidence.explain.naming import Naming
from elench.engine.evidence.report.trace import Trace
from elench.engine.kernel.evaluate import FAILED
from elench.engine.kernel.machine import Step
from elench.engine.kernel.schedule import Thread, is_own_name
from elench.engine.kernel.signature import projected_field
from elench.engine.language.model.query import Equivalence
from elench.engine.terms.term import SUCCESSOR, App, Term, number_of, projection, subterms

OWN = re.compile(r"own\d+")
_DEEPEST_FIELD = 3  # that is listed


class _Steps(NamedTuple):
    steps: tuple[Step, ...]


class Narration:
    """`handles` has the handle of the message of each step that the attacker has heard."""

    naming: Naming

    def __init__(self, play: Play) -> None:
        self.play, problem, run = play, play.stage.problem, _Steps(tuple(play.machine.steps))
        self._explanation = narrated_run(problem, run, checks_of(problem, run), self._keep)
        self.entries = self._explanation.trace.entries
        self.handles = {each.number: each.step.heard for each in self.entries if each.step.heard}
        self.actors: dict[Thread, str] = {}
        for entry in (each for each in self.entries if each.step.state):
            self.actors[entry.step.thread] = entry.actor
            if entry.step.action and entry.step.receiver and entry.peer:
                self.actors[entry.step.action.partners[0]] = entry.peer

    def _keep(self, trace: Trace, naming: Naming) -> tuple[str, ...]:
        self.naming = naming
        return ()

    @property
    def explanation(self) -> Explanation:
        """It defines every abbreviation that `text` has used so far."""
        return self._explanation._replace(definitions=self.naming.definitions())

    def text(self, term: Term) -> str:
        return "a failure" if term is FAILED else self.naming.text(term)

    def world(self, side: int) -> str:
        """Where a side is, in words that complete "this holds ..."."""
        stage = self.play.stage
        claim = None if stage.compared is None else stage.problem.model.queries[stage.compared].claim
        worlds = claim.worlds if isinstance(claim, Equivalence) else None
        return (worlds or ("on the left side", "on the right side"))[side]

    def heard(self) -> Iterator[Heard]:
        """Each message that was heard, and then its fields."""
        for number, handle in self.handles.items():
            yield from self._with_fields(f"#{number}", handle)

    def _with_fields(self, name: str, recipe: Term) -> Iterator[Heard]:
        value, *others = (each.attempted(recipe, {}) for each in self.play.worlds.values())
        yield Heard(name, self.text(value), "".join(self.text(each) for each in others if each is not value))
        if isinstance(value, App) and value.head.data and value.head is not SUCCESSOR:
            for index in range(value.head.arity if name.count(".") < _DEEPEST_FIELD else 0):
                yield from self._with_fields(f"{name}.{index + 1}", projection(value.head, index)(recipe))

    def own_names(self) -> Iterator[str]:
        """The names that are free for the attacker's next values."""
        taken = {*self.naming.names.values(), *(each.name for each in self.play.stage.problem.model.symbols)}
        return (name for number in count(1) if (name := f"own{number}") not in taken)

    def typed(self, recipe: Term) -> str:
        """A recipe as it would be typed."""
        sums, spare = self.play.stage.problem.theory.sums, self.own_names()
        texts: dict[Term, str] = {handle: f"#{number}" for number, handle in self.handles.items()}
        texts |= {each: self.naming.atoms.get(each) or next(spare) for each in subterms([recipe]) if is_own_name(each)}

        def operands(part: App) -> Iterator[Term]:
            for arg in part.args:
                is_nested = isinstance(arg, App) and arg.head is part.head and part.head in sums
                yield from operands(arg) if is_nested and isinstance(arg, App) else [arg]

        for part in sorted(subterms([recipe]), key=lambda each: each.depth):
            if isinstance(part, App) and part not in texts:
                args = [texts[each] for each in operands(part)]
                if field := projected_field(part.head):
                    texts[part] = f"{args[0]}.{field[1] + 1}"
                elif part.head is SUCCESSOR:
                    texts[part] = str(number_of(part) or f"({args[0]} + 1)")
                else:
                    is_call = args or not part.head.name
                    comma = "," * (len(args) == 1 and not part.head.name)
                    texts[part] = f"{part.head.name}({', '.join(args)}{comma})" if is_call else part.head.name
        return texts[recipe]
