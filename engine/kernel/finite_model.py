"""Check a finite model (Selinger 2001; Goubault-Larrecq 2010), with no solver.

The certificate gives only the number of values and the tables, each under a heading and with a row for every tuple of
arguments in lexicographic order. A table that it leaves out is 1 throughout. The obligations never come from it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from elench.engine.kernel.conjunctions import EQUALITY, Atom, Obligation, Table, counterexample, eliminations, tables_of
from elench.engine.kernel.schedule import Rejected
from elench.engine.terms.term import Undecided

KIND = "finite-model"
LARGEST = 32  # values
ROWS = 2_000_000  # in one join

Tables: TypeAlias = Mapping[Table, Sequence[int]]


class _Solutions(NamedTuple):
    slots: tuple[int, ...]
    rows: set[tuple[int, ...]]


def certificate_of(names: str, size: int, order: Sequence[Table], tables: Tables) -> dict[str, Any]:
    written = [{**_heading(table), "rows": list(tables[table])} for table in order]
    return {"kind": KIND, "names": names, "size": size, "tables": written}


def check_structure(required: Sequence[Obligation], certificate: dict[str, Any]) -> None:
    size, written = certificate["size"], certificate["tables"]
    # Two values show that the equations do not make all terms equal, which the translation relies on.
    if type(size) is not int or not 2 <= size <= LARGEST:
        raise Rejected(f"a finite model has 2 to {LARGEST} values")
    conjunctions = [counterexample(each) for each in required]
    tables = {table: _rows(table, written, size) for table in tables_of(conjunctions)}
    tables[EQUALITY] = [int(left == right) for left, right in product(range(size), repeat=2)]
    for obligation, atoms in zip(required, conjunctions, strict=True):
        if is_solvable(atoms, tables, size):
            raise Rejected(f"the finite model does not satisfy {obligation.label}")


def _heading(table: Table) -> dict[str, Any]:
    return {"symbol": table.symbol.name, "tag": table.symbol.tag, "arity": table.arity, "stage": table.stage}


def _rows(table: Table, written: list[dict[str, Any]], size: int) -> list[int]:
    entries = (each["rows"] for each in written if _heading(table).items() <= each.items())
    rows, values = list(next(entries, [1] * size**table.arity)), range(2 if table.is_predicate else size)
    if len(rows) != size**table.arity or not all(type(row) is int and row in values for row in rows):
        raise Rejected(f"the table of {table.symbol.name!r} does not give one value for each tuple of arguments")
    return rows


def is_solvable(atoms: Sequence[Atom], tables: Tables, size: int) -> bool:
    parts = [_solutions(atom, tables[atom.table], size) for atom in atoms]
    for joined, kept in eliminations([part.slots for part in parts]):
        result = _Solutions((), {()})
        for part in sorted(joined, key=lambda part: len(parts[part].rows)):
            result = _join(result, parts[part])
        columns = [result.slots.index(slot) for slot in kept]
        parts.append(_Solutions(kept, {tuple([row[at] for at in columns]) for row in result.rows}))
        if not result.rows:
            return False
    return True


def _solutions(atom: Atom, rows: Sequence[int], size: int) -> _Solutions:
    entries = zip(product(range(size), repeat=atom.table.arity), rows, strict=True)
    if atom.table.is_predicate:
        found = [args for args, truth in entries if bool(truth) == atom.holds]
    else:
        found = [(*args, value) for args, value in entries]
    slots = tuple(dict.fromkeys(atom.slots))
    if len(slots) < len(atom.slots):
        first = [atom.slots.index(slot) for slot in atom.slots]
        agreeing = [row for row in found if all(row[at] == value for at, value in zip(first, row, strict=True))]
        found = [tuple([row[at] for at in dict.fromkeys(first)]) for row in agreeing]
    return _Solutions(slots, set(found))


def _join(left: _Solutions, right: _Solutions) -> _Solutions:
    shared = [at for at, slot in enumerate(right.slots) if slot in left.slots]
    added = [at for at, slot in enumerate(right.slots) if slot not in left.slots]
    extensions: dict[tuple[int, ...], list[tuple[int, ...]]] = {}
    for row in right.rows:
        extensions.setdefault(tuple([row[at] for at in shared]), []).append(tuple([row[at] for at in added]))
    columns = [left.slots.index(right.slots[at]) for at in shared]
    rows: set[tuple[int, ...]] = set()
    for row in left.rows:
        rows.update([row + more for more in extensions.get(tuple([row[at] for at in columns]), ())])
        if len(rows) > ROWS:
            raise Undecided("the finite model is too large to check")
    return _Solutions(left.slots + tuple(right.slots[at] for at in added), rows)
