"""Find the loop in a saturation that does not stop, and the `nounif` declarations that might cut it.

A recent clause is followed back through its older ancestors, always by the parent with the longer history. A step of
the model that this line is resolved with again and again, while its clauses grow, is in a loop. The premises on which
it is resolved, made general enough to cover every round, are the ones to avoid.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from elench.engine.kernel.proofs.facts import RELATIONS
from elench.engine.language.lines import line_of
from elench.engine.language.model import process as pi
from elench.engine.language.model.model import Model
from elench.engine.provers.clauses.clause import Origin
from elench.engine.provers.horn.core.clause import Horn, Resolved
from elench.engine.provers.horn.wording import RECENT, WIDEST, root_of, stated, written
from elench.engine.provers.obstacles import Loop, written_place
from elench.engine.terms.term import SUCCESSOR, App, Kind, Symbol, Term, tuple_symbol, unused_name

ROUNDS = 4  # from which a repetition counts as a loop
SHOWN = 3
DEEPEST = 6  # levels of a pattern


class _Link(NamedTuple):
    """A resolution on `fact` that gave `child`. If it `is_forward`, the line gave that fact, and else it needed it."""

    child: Horn
    fact: App
    origin: Origin  # of the other parent
    is_forward: bool


def loop_in(clauses: Sequence[Horn], model: Model) -> tuple[str, Loop] | None:
    """The loop that the latest clauses come from, with a phrase that says where it is."""
    recent = clauses[-RECENT:]
    for clause in dict.fromkeys([max(recent, key=_size), recent[-1]] if recent else []):
        if growing := _growing(clause):
            return _described(sorted(growing, key=_telling, reverse=True), model)
    return None


def denials_behind(failure: Horn, model: Model) -> list[str]:
    """The facts that a query's clause asked for in ever larger forms, until one was left unresolved."""
    return _denials(_growing(failure, 2), model)


def _growing(clause: Horn, rounds: int = ROUNDS) -> list[list[_Link]]:
    """The resolutions with each step that the clause's history repeats, while it grows."""
    repeated: dict[tuple[int, bool, Symbol], list[_Link]] = {}
    for link in _history(clause):
        repeated.setdefault((id(link.origin), link.is_forward, link.fact.head), []).append(link)
    found = []
    for links in (each for each in repeated.values() if len(each) >= rounds):
        first, middle, last = (_size(links[at].child) for at in (0, len(links) // 2, -1))
        found += [links] * (first < middle < last or (len(links) == 2 and first < last))
    return found


def _denials(loop: list[list[_Link]], model: Model) -> list[str]:
    backward = ([each.fact for each in links[1:]] for links in loop if not links[0].is_forward)
    return [*dict.fromkeys(filter(None, (_Pattern(model, DEEPEST, "").written(each) for each in backward)))]


def _hints(loop: list[list[_Link]], model: Model, depth: int) -> list[str]:
    patterns = (_Pattern(model, depth, "*").written([each.fact for each in links[1:]]) for links in loop)
    found = [f"nounif {each}." for each in dict.fromkeys(patterns) if each]
    return [each for each in found if "*" in each] or found  # what never changes is only needed on the way round


def _telling(links: list[_Link]) -> tuple[bool, int]:
    """A step of the process says more than one of the attacker, and most if its message differs in each round."""
    return bool(links[0].origin.position), len(set(_rounds(links)))


def _rounds(links: list[_Link]) -> list[str]:
    return [stated(each.child.conclusion if each.is_forward else each.fact) for each in links[:SHOWN]]


def _size(clause: Horn) -> int:
    return sum(each.size for each in clause.terms())


def _history(clause: Horn) -> list[_Link]:
    """The resolutions on the longest way to a clause, the first one first."""
    depths: dict[Horn, int] = {}
    pending = [clause]
    while pending:
        if unknown := [each for each in pending[-1].parents if each not in depths]:
            pending += unknown
        else:
            last = pending.pop()
            depths[last] = 1 + max((depths[each] for each in last.parents), default=0)
    links = []
    while clause.parents:
        older = max(reversed(clause.parents), key=depths.__getitem__)
        if isinstance(clause.inference, Resolved) and len(clause.parents) == 2:
            is_forward = older is clause.parents[1]
            links.append(_Link(clause, clause.inference.fact, root_of(clause.parents[not is_forward]), is_forward))
        clause = older
    return links[::-1]


def _described(loop: list[list[_Link]], model: Model) -> tuple[str, Loop]:
    origins = [links[0].origin for links in loop]
    positions = sorted({each.position for each in origins if each.position}, key=lambda each: each[1:])
    where = " and ".join(dict.fromkeys(line_of(each, model) for each in positions))
    where = f"through {where}" if where else f"where the attacker {origins[0].label}"
    main = loop[0][:SHOWN]
    is_forward, rounds = main[0].is_forward, _rounds(main)
    how = "gives a larger message, which feeds the next" if is_forward else "asks for a larger message than the last"
    if len(set(rounds)) < len(rounds):
        rounds, how = [written(each.child)[: 2 * WIDEST] for each in main], "builds on one more session"
        rounds = [*dict.fromkeys(each.removeprefix("-> ") for each in rounds)]
    taken = (step.node for each in origins for step in each.trail)
    inputs = {each.position for each in taken if isinstance(each, pi.Input | pi.Get) and not each.precise}
    found: Loop = {
        "places": [*map(written_place, positions)],
        "rounds": rounds,
        "hints": _hints(loop, model, DEEPEST),
        "wider": _hints(loop, model, 1),
        "denials": _denials(loop, model),
        "inputs": [*map(written_place, sorted(inputs, key=lambda each: each[1:]))],
    }
    return f"it loops {where}: each round {how}", found


class _Pattern:
    """Writes what some facts have in common, down to a depth, for a declaration. `star` marks each variable."""

    def __init__(self, model: Model, depth: int, star: str) -> None:
        self.model, self.depth, self.star = model, depth, star
        self.taken = {each.name for each in model.symbols}
        self.variables: list[str] = []
        self.is_specific = False
        self.fresh = [each.symbol.name for each in pi.nodes(model.process) if isinstance(each, pi.New)]

    def written(self, facts: Sequence[App]) -> str | None:
        relation = RELATIONS.get(facts[0].head, ("", 0))[0]
        if relation not in ("attacker", "mess", "table"):
            return None
        columns = zip(*(each.args for each in facts), strict=True)
        types = ["channel", None] if relation == "mess" else [None]
        depths = [DEEPEST, self.depth - 1] if relation == "mess" else [self.depth]
        fact = _applied(relation, [self._text(*each) for each in zip(columns, types, depths, strict=True)])
        opening = f"{', '.join(self.variables)}; " * bool(self.variables)
        return opening + fact if self.is_specific else None

    def _text(self, terms: Sequence[Term], type: str | None, depth: int) -> str:
        first = terms[0]
        if not isinstance(first, App) or any(not isinstance(e, App) or e.head is not first.head for e in terms):
            return self._wildcard(type or first.type)
        head, own = first.head, first.head.type
        if type and own and own != type:  # a type converter stood here
            converters = (each for each in self.model.symbols if (each.argument_types, each.type) == ((own,), type))
            name = next((each.name for each in converters if each.data and (own, type) in self.model.conversions), "")
            return _applied(name, [self._text(terms, own, depth)]) if name else self._wildcard(type)
        if head.kind is Kind.FRESH:
            self.is_specific |= (is_unique := self.fresh.count(head.name) == 1)
            return f"new {head.name}" if is_unique else self._wildcard(type or own)
        rows = [each.args for each in terms if isinstance(each, App)]
        is_written = head is tuple_symbol(head.arity) or not (head.hidden or head is SUCCESSOR)
        if not is_written or (head.arity and depth <= 0) or any(len(each) != head.arity for each in rows):
            return self._wildcard(type or own)
        self.is_specific = True
        parts = zip(zip(*rows, strict=True), head.argument_types, strict=True)
        args = [self._text(column, its, depth - 1) for column, its in parts]
        return _applied(head.name, args) if args or not head.name else head.name

    def _wildcard(self, type: str | None) -> str:
        name = unused_name(f"x{len(self.variables) + 1}", self.taken)
        self.variables.append(f"{name}: {type or 'bitstring'}")
        return self.star + name


def _applied(name: str, args: list[str]) -> str:
    inside = ", ".join(args)
    return f"{name}({' ' * inside.startswith('*')}{inside})"  # or it would open a comment
