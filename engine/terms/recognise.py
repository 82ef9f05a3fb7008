"""The theory of a model's equations, which may be a prime group's or keep some of its laws.

Equations that state a fragment of the group keep their meaning as written. If they give every identity between their
operators, the group's normal forms are theirs. If not, the whole group is only their *cover*: it equates all that they
do and more, so it can show two messages to differ, and a proof under it holds for them.
"""

from __future__ import annotations

from collections.abc import Sequence

from elench.engine.terms.fragments import Fragment, fragment_of
from elench.engine.terms.prime_group import Operators
from elench.engine.terms.recogniser import Reading, Recogniser
from elench.engine.terms.theory import Equation, Theory


def recognise(
    equations: Sequence[Equation], typed: bool = False, operators: Operators | None = None, *, fragments: bool = True
) -> tuple[Theory, list[Reading]]:
    """The theory of some equations, and how each was read. Raises `InputError` if that takes too many steps."""
    if operators:
        return _with_group(equations, typed, operators).finished()
    written = Recogniser(equations, typed)
    written.find_sums()
    fragment = fragment_of([each[:2] for each in equations], written.theory.sums, typed) if fragments else None
    if not fragment:
        return written.finished()
    whole = None
    if fragment.laws.keys() != {"commuting"}:
        whole = _with_group(equations, typed, fragment.operators, fragment.is_field)
        if whole.theory.collapsing:
            return written.finished()  # some equation about these operators is no law of the group
    sums = dict(written.readings)
    if not whole:
        theory, readings = written.finished()
    else:
        theory, readings = whole.finished() if fragment.is_exact else _covered(written, whole, fragment)
    theory.fragment = fragment
    if whole and (theory.group or theory.cover):
        readings = [_renamed(each, whole, sums, fragment.operators) for each in readings]
    return theory, readings


def _covered(written: Recogniser, whole: Recogniser, fragment: Fragment) -> tuple[Theory, list[Reading]]:
    """The theory as written, with a cover unless it is one that rewriting settles and that has no arithmetic."""
    its, laws = fragment.operators, fragment.laws
    multiplies = "power" in laws and its.times in fragment.sums
    # A rule that takes a sum apart does not stop, and a homomorphism can have no other law.
    spreads = its.mul in fragment.sums and ("product" in laws or ("sum" in laws and its.add in fragment.sums))
    found = None if spreads or fragment.is_ring else written.finished()
    if not found or (multiplies and its.exp in found[0].doubtful):
        partial = Recogniser(written.given, written.theory.typed)
        partial.find_sums()
        partial.add_partial(fragment)
        found = partial.finished()
    if multiplies or its.exp in found[0].doubtful:
        found[0].cover = whole.finished()[0]
    return found


def _with_group(equations: Sequence[Equation], typed: bool, operators: Operators, is_field: bool = False) -> Recogniser:
    recogniser = Recogniser(equations, typed)
    recogniser.add_group(operators, is_field)
    recogniser.find_sums()
    return recogniser


def _renamed(reading: Reading, whole: Recogniser, sums: dict[Equation, tuple[str, str]], its: Operators) -> Reading:
    """A law of the group is called one, unless it is among those of a sum."""
    equation = reading.equation
    if equation in whole.equations or reading.law == "not-understood":
        return reading
    if whole.readings[equation][0] == "field":
        return Reading(equation, *whole.readings[equation])
    if equation in sums:
        return Reading(equation, *sums[equation])
    return Reading(equation, "exponents", f"{its.exp.name} and its exponents follow laws of a group of prime order")
