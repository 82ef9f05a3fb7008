"""Obligations over a domain as propositional clauses, after Claessen and Sorensson's Paradox.

There is a variable for each row of a predicate, and for each row and result of a function. A clause with many slots is
split: each step of the kernel's elimination order defines a new predicate, which clauses with the same step share.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise, product
from typing import NamedTuple

from elench.engine.kernel.conjunctions import EQUALITY, Atom, Obligation, Table, counterexample, eliminations, tables_of
from elench.engine.kernel.proofs.facts import relation
from elench.engine.provers.symbolic.abilities import in_clear
from elench.engine.provers.z3.interpretations import XOR, Domain, is_knowledge, rows_of
from elench.engine.terms.term import App, Kind, Symbol

CLAUSES = 900_000  # Z3 needs about half a kilobyte for each


class TooLarge(Exception):
    pass


def pieces_of(obligations: Iterable[Obligation]) -> list[tuple[Atom, ...]]:
    """Narrow conjunctions, which can all be kept unsolvable exactly if the obligations can be met."""
    defined: dict[tuple[tuple[Atom, ...], tuple[int, ...]], Table] = {}
    pieces: dict[tuple[Atom, ...], None] = {}
    for obligation in (part for each in obligations for part in _without_data(each)):
        atoms = counterexample(obligation)
        *steps, (last, _) = eliminations([atom.slots for atom in atoms])
        for joined, kept in steps:
            body, numbers = _renumbered([atoms[part] for part in joined])
            kept = tuple(sorted(kept, key=numbers.__getitem__))
            key = body, tuple(numbers[slot] for slot in kept)
            if key not in defined:
                defined[key] = Table(Symbol("step", Kind.PREDICATE, hidden=True), len(kept))
                pieces[*body, Atom(defined[key], key[1], holds=False)] = None
            atoms.append(Atom(defined[key], kept))
        pieces[_renumbered([atoms[part] for part in last])[0]] = None
    return list(pieces)


def _renumbered(atoms: list[Atom]) -> tuple[tuple[Atom, ...], dict[int, int]]:
    numbers = {slot: at for at, slot in enumerate(dict.fromkeys(slot for atom in atoms for slot in atom.slots))}
    return tuple(atom._replace(slots=tuple(numbers[slot] for slot in atom.slots)) for atom in atoms), numbers


def _without_data(obligation: Obligation) -> Iterator[Obligation]:
    """The attacker knows a tuple exactly if it knows the fields. The clauses that say so are left as they are."""

    def fields(fact: App) -> list[App]:
        return [fact.head(each) for each in in_clear(fact.args)] if is_knowledge(fact.head) else [fact]

    premises = tuple(dict.fromkeys(field for fact in obligation.premises for field in fields(fact)))
    if obligation.conclusion is None:
        yield obligation._replace(premises=premises)
    elif conclusions := [each for each in fields(obligation.conclusion) if each not in premises]:
        yield from (obligation._replace(premises=premises, conclusion=each) for each in conclusions)
    else:
        yield obligation


class _Instances(NamedTuple):
    """The ground instances of a piece: each row of values for the `bound` slots, with any values for the `free`."""

    atoms: list[Atom]
    bound: list[int]
    rows: list[tuple[int, ...]]
    free: list[int]


class Grounding:
    def __init__(self, pieces: Sequence[Sequence[Atom]], domain: Domain) -> None:
        self.size = size = domain.size
        self.fixed = {Table(symbol, each.arity): rows_of(each, size) for symbol, each in domain.fixed.items()}
        self.fixed[EQUALITY] = [int(left == right) for left, right in product(range(size), repeat=2)]
        self.first: dict[Table, int] = {}
        self.variables = self.clauses = 0
        for table in tables_of(pieces):
            if table not in self.fixed:
                self.first[table] = self.variables + 1
                self.variables += size ** (table.arity + (not table.is_predicate))
        self._instances = [self._instances_of(piece) for piece in pieces]
        # Values can be renamed so that the attacker's come first, even under xor, of which they form a subspace.
        self._is_ordered = all(each is XOR and not symbol.private for symbol, each in domain.fixed.items())

    def _instances_of(self, piece: Sequence[Atom]) -> _Instances:
        bound: list[int] = []
        rows: list[tuple[int, ...]] = [()]
        for atom in sorted((atom for atom in piece if atom.table in self.fixed), key=lambda atom: -len(atom.slots)):
            added = [slot for slot in dict.fromkeys(atom.slots) if slot not in bound]
            if len(rows) * self.size ** len(added) > CLAUSES:
                raise TooLarge
            bound += added
            columns, true = [bound.index(slot) for slot in atom.slots], self._true_rows(atom)
            wider = (row + more for row in rows for more in product(range(self.size), repeat=len(added)))
            rows = [row for row in wider if tuple([row[at] for at in columns]) in true]
        atoms = [atom for atom in piece if atom.table not in self.fixed]
        free = sorted({slot for atom in atoms for slot in atom.slots}.difference(bound))
        self.clauses += len(rows) * self.size ** len(free)
        if self.clauses > CLAUSES:
            raise TooLarge
        return _Instances(atoms, bound, rows, free)

    def _true_rows(self, atom: Atom) -> set[tuple[int, ...]]:
        entries = zip(product(range(self.size), repeat=atom.table.arity), self.fixed[atom.table], strict=True)
        if atom.table.is_predicate:
            return {args for args, truth in entries if bool(truth) == atom.holds}
        return {(*args, value) for args, value in entries}

    def dimacs(self) -> str:
        lines = [line for table, first in self.first.items() for line in self._functional(table, first)]
        if self._is_ordered and (first := self.first.get(Table(relation("attacker", 0), 1))):
            lines += [f"{lower} -{higher}" for lower, higher in pairwise(range(first, first + self.size))]
        for each in self._instances:
            columns = [map(str, self._literals(atom, each)) for atom in each.atoms]
            lines += map(" ".join, zip(*columns, strict=True)) if columns else [""] * len(each.rows[:1])
        return f"p cnf {self.variables} {len(lines)}\n" + "".join([f"{line} 0\n" for line in lines])

    def _functional(self, table: Table, first: int) -> Iterator[str]:
        for row in range(0 if table.is_predicate else self.size**table.arity):
            results = range(first + row * self.size, first + (row + 1) * self.size)
            yield " ".join(map(str, results))
            yield from (f"-{one} -{other}" for one, other in combinations(results, 2))

    def _literals(self, atom: Atom, instances: _Instances) -> list[int]:
        """For each instance, the literal that says that the atom does not hold."""
        sign = -1 if atom.holds else 1
        strides = dict.fromkeys([*instances.bound, *instances.free], 0)
        for place, slot in enumerate(reversed(atom.slots)):
            strides[slot] += sign * self.size**place
        first, used = sign * self.first[atom.table], [(at, strides[slot]) for at, slot in enumerate(instances.bound)]
        literals = [first + sum([row[at] * stride for at, stride in used]) for row in instances.rows]
        for slot in instances.free:
            offsets = [value * strides[slot] for value in range(self.size)]
            literals = [literal + offset for literal in literals for offset in offsets]
        return literals

    def rows(self, table: Table, true: set[int]) -> list[int]:
        """A table, from the variables that a solution makes true."""
        if table in self.fixed:
            return self.fixed[table]
        first, count, size = self.first.get(table), self.size**table.arity, self.size
        if first is None:
            return [0] * count
        if table.is_predicate:
            return [int(first + row in true) for row in range(count)]
        return [next((at for at in range(size) if first + row * size + at in true), 0) for row in range(count)]
