"""Ground one program, and solve it for one query at a time."""

from __future__ import annotations

import time
from collections.abc import Generator, Hashable
from contextlib import closing
from operator import countOf

import clingo

from elench.engine.kernel.replay import Attack
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.problem import Problem
from elench.engine.provers.asp.answer import Answer, Atom
from elench.engine.provers.asp.encoding import Encoding
from elench.engine.provers.planning.plan import realise
from elench.engine.terms.term import Undecided

OPTIONS = ["--heuristic=Domain", "--models=0", "--opt-mode=ignore", "--project=show", "--warn=none"]
CANDIDATES = 40  # different runs that the kernel may reject before a query is left for a deeper bound
ANSWERS = 1000  # for those, since many answers may come to one run
REPEATS = 20  # of one run, after which the solver must find another
_DECIDING = ("holds", 1), ("value", 2), ("link", 2), ("coefficient", 3)
_Found = tuple[list[Atom], clingo.Model]


class OutOfTime(Exception):
    pass


class Grounding:
    """A ground program. For each query, `rejected` has the answers that the kernel refused, with their runs.

    `doubts` has the reasons for which other answers were passed over, though they might be attacks.
    """

    options = OPTIONS

    def __init__(self, problem: Problem, encoding: Encoding, typed: bool, slots: int) -> None:
        self.problem, self.encoding = problem, encoding
        self.control = clingo.Control(self.options)
        self.control.add("base", [], encoding.program(typed, slots))
        self.control.ground([("base", [])])
        self.rejected: dict[int, dict[Hashable, Hashable]] = {}
        self.doubts: dict[int, list[str]] = {}

    def attack(self, query: int, seconds: float) -> Attack | None:
        """An attack that the kernel has replayed.

        With None and nothing `rejected`, there is none within the bounds.

        Raises `OutOfTime`, and can then be called again. An answer that comes a second time is not counted twice.
        """
        rejected, until = self.rejected.setdefault(query, {}), time.monotonic() + seconds
        most = ANSWERS if self.encoding.queries == (query,) else CANDIDATES  # it will get a program of its own
        with closing(self._answers(query, seconds, "ignore")) as answers:
            for atoms, model in answers:
                if (answer := frozenset((name, tuple(args)) for name, args in atoms)) in rejected:
                    continue
                if attack := self._realised(query, atoms):
                    return attack
                rejected[answer] = outline = self._outline(atoms)
                if outline and countOf(rejected.values(), outline) >= REPEATS:
                    self._exclude(atoms, model)
                if len(rejected) >= most or len(set(rejected.values())) >= CANDIDATES:
                    break
                if time.monotonic() > until:
                    raise OutOfTime
        return None

    def shortened(self, query: int, attack: Attack, seconds: float) -> Attack:
        """The shortest attack that can be found in the time."""
        try:
            with closing(self._answers(query, seconds, f"opt,{cost(attack) - 1}")) as answers:
                for atoms, _ in answers:
                    other = self._realised(query, atoms)
                    if other and cost(other) < cost(attack):
                        attack = other
        except OutOfTime:
            pass
        return attack

    def _realised(self, query: int, atoms: list[Atom]) -> Attack | None:
        try:
            return realise(self.problem, self.problem.model.queries[query], Answer(self.encoding, atoms).plan())
        except (Rejected, Undecided):
            return None

    def _outline(self, atoms: list[Atom]) -> Hashable:
        """Equal for answers that take the same steps with the same messages."""
        try:
            return tuple((each.thread, each.node, each.values) for each in Answer(self.encoding, atoms).plan().moves)
        except (Rejected, Undecided):
            return None

    def _exclude(self, atoms: list[Atom], model: clingo.Model) -> None:
        """Until the solver is next started, have no more answers with these steps and values."""
        deciding = Answer(self.encoding, atoms).deciding()
        shown = (each for signature in _DECIDING for each in self.control.symbolic_atoms.by_signature(*signature))
        literals = [each.literal for each in shown if each.symbol.arguments[0].number in deciding and each.literal]
        model.context.add_nogood([each if model.is_true(each) else -each for each in literals])

    def _answers(self, query: int, seconds: float, optimisation: str) -> Generator[_Found, None, None]:
        until = time.monotonic() + seconds
        self.control.configuration.solve.opt_mode = optimisation  # type: ignore[union-attr]
        attacked = clingo.Function("attacked", [clingo.Number(query + 1)])
        if self.control.symbolic_atoms[attacked] is None:
            return
        with self.control.solve([(attacked, True)], yield_=True, async_=True) as handle:
            while True:
                handle.resume()
                if not handle.wait(max(until - time.monotonic(), 0.001)):
                    handle.cancel()
                    raise OutOfTime
                if (model := handle.model()) is None:
                    return
                shown = model.symbols(shown=True)
                yield [(each.name, [arg.number for arg in each.arguments]) for each in shown], model


def cost(attack: Attack) -> int:
    return sum({"send": 1, "receive": 1, "event": 1, "pass": 2}.get(action.kind, 0) for action in attack.schedule)
