"""The domains to try, and the operators whose meaning is fixed by a file in `rules/`."""

from __future__ import annotations

from functools import cache
from importlib.resources import files
from itertools import product
from typing import NamedTuple

import z3

from elench.engine.kernel.proofs.facts import RELATIONS
from elench.engine.terms.term import Symbol
from elench.engine.terms.theory import Theory


class Interpretation(NamedTuple):
    file: str
    function: str
    arity: int
    wording: str

    def source(self) -> str:
        return files("elench.rules").joinpath(self.file).read_text(encoding="utf-8")


XOR = Interpretation("exclusive-or.smt2", "exclusive-or", 2, "bitwise exclusive or")
SUM = Interpretation("abelian-group.smt2", "group-sum", 2, "addition modulo {size}")
INVERSE = Interpretation("abelian-group.smt2", "group-inverse", 1, "negation modulo {size}")


class Domain(NamedTuple):
    size: int
    fixed: dict[Symbol, Interpretation]


def is_knowledge(predicate: Symbol) -> bool:
    return predicate in RELATIONS and RELATIONS[predicate][0] == "attacker"


def interpreted(theory: Theory) -> dict[Symbol, Interpretation]:
    return {
        symbol: XOR if sum.kind == "xor" else SUM if symbol is sum.operator else INVERSE
        for symbol, sum in theory.sums.items()
        if sum.kind != "monoid"
    }


def domains(theory: Theory) -> list[Domain]:
    """Smallest first. Only a power of two has room for xor."""
    fixed = interpreted(theory)
    xors = {symbol: each for symbol, each in fixed.items() if each is XOR}
    found = []
    for size in (2, 4, 8, 16) if xors else (2, 3, 4, 5, 6, 7, 8):
        if size.bit_count() == 1:
            found.append(Domain(size, fixed))
        if size.bit_count() > 1 or (size > 2 and fixed != xors):
            found.append(Domain(size, xors))
    return found


def message_sort(size: int) -> str:
    return f"(define-sort Message () (_ BitVec {size.bit_length() - 1}))\n"


@cache
def rows_of(interpretation: Interpretation, size: int) -> list[int]:
    bits = size.bit_length() - 1
    calls = (
        " ".join(f"(_ bv{arg} {bits})" for arg in args) for args in product(range(size), repeat=interpretation.arity)
    )
    asserted = "".join(f"(assert (= result ({interpretation.function} {args})))" for args in calls)
    text = f"{message_sort(size)}{interpretation.source()}(declare-const result Message){asserted}"
    return [z3.simplify(each.arg(1)).as_long() for each in z3.parse_smt2_string(text)]
