"""Which laws of a prime group change a term, in words."""

from __future__ import annotations

from collections.abc import Iterator

from elench.engine.evidence.explain.naming import Naming
from elench.engine.evidence.wording import series
from elench.engine.language.syntax.printer.notation import DOT
from elench.engine.terms.shapes import operands
from elench.engine.terms.term import App, Term
from elench.engine.terms.theory import Theory


def group_reasons(term: App, theory: Theory, naming: Naming) -> Iterator[str]:
    """The laws used at the root of an operator's application to normal forms. None if it is only put in order."""
    its, notation, normal = naming.notation.operators, naming.notation, theory.normal(term)
    assert its
    if normal is term:
        return
    additive, identity = its.scalar_first, its.identity.name
    if term.head is its.exp:
        yield from _of_power(term, theory, naming)
    elif term.head is its.mul and its.identity() in term.args:
        yield f"{identity} is neutral"
    elif term.head is its.mul and len(operands(normal, its.mul)) < len(operands(term, its.mul)):
        yield "[x]P + [y]P = [x + y]P" if additive else "powers of one base multiply by adding their exponents"
    elif term.head is its.inverse and _head(term.args[0]) is its.exp:
        yield "-[x]P = [-x]P" if additive else "the inverse of a power has the opposite exponent"
    elif term.head in (its.times, its.inv) and its.nought() in term.args:
        yield "a product with 0 is 0" if term.head is its.times else "the inverse of 0 is taken to be 0"
        return
    elif term.head is its.times and its.add in map(_head, term.args) and _head(normal) is its.add:
        yield "a product distributes over a sum"
    if term.head is its.exp and its.identity() in (normal, *term.args):
        return  # nothing cancels against anything
    gone = [each for each in notation.leaves(term) if each not in notation.leaves(normal)]
    if gone:
        yield f"{series(map(naming.text, gone))} cancel{'' if gone[1:] else 's'}"


def _of_power(term: App, theory: Theory, naming: Naming) -> Iterator[str]:
    its = naming.notation.operators
    assert its
    additive, identity = its.scalar_first, its.identity.name
    base, exponent = term.args[:: -1 if additive else 1]
    multiplies = theory.group or (theory.fragment and "power" in theory.fragment.laws)
    if base is its.identity():
        yield f"every {'multiple' if additive else 'power'} of {identity} is {identity}"
    elif exponent is its.nought():
        yield f"[0]P is {identity}" if additive else f"anything to the power 0 is {identity}"
    elif exponent is its.one():
        yield "[1]P = P" if additive else "the power 1 changes nothing"
    elif _head(base) in (its.mul, its.inverse):
        yield "[x](P + Q) = [x]P + [x]Q" if additive else "a power of a product is the product of the powers"
    elif exponent is its.neg(its.one()):
        yield "-[x]P = [-x]P" if additive else "to divide by a power is to subtract its exponent"
    elif _head(base) is its.exp and multiplies:
        yield f"[y][x]P = [x{DOT}y]P" if additive else "a power of a power multiplies the exponents"
    elif _head(base) is its.exp:
        yield "scalars commute" if additive else "exponents commute"


def _head(term: Term) -> object:
    return term.head if isinstance(term, App) else None
