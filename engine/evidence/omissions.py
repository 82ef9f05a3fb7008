"""How a model's prime group was read, and which attacks are left out where it has only some of the laws."""

from __future__ import annotations

from collections.abc import Iterator

from elench.engine.evidence.wording import series
from elench.engine.language.problem import Problem
from elench.engine.terms.fragments import Fragment
from elench.engine.terms.term import App, Symbol, subterms


def group_sentence(problem: Problem) -> str | None:
    """The reading of the operators as a whole. The plain commuting equation needs none beyond its own."""
    theory, fragment = problem.theory, problem.theory.fragment
    group = theory.group or (theory.cover and theory.cover.group)
    if not group:
        return None
    its = group.operators
    elements, exponents = (
        [each.name for each in symbols if not each.hidden] for symbols in (its.of_elements, its.of_exponents)
    )
    roles = f"{series(elements)} for its elements" + (f"; {series(exponents)} for its exponents" if exponents else "")
    if not fragment:
        return f"A group of prime order, with all its laws: {roles} (declared by options)"
    if theory.group:
        return f"Read as a group of prime order: {roles}. The equations give every law of these."
    return f"Read as part of a group of prime order: {roles}. They have the laws that are written, and no other."


def left_out(problem: Problem) -> list[str]:
    """What the model's group lacks, each with the attacks that a proof or a search therefore says nothing of."""
    fragment = problem.theory.fragment
    if not fragment:
        return []
    if fragment.laws.keys() == {"commuting"}:
        if _is_cipher(fragment, problem):
            return []
        lacks = "no products of elements, no arithmetic on exponents and no identity element"
        return [f"{lacks}, so no malleability, rogue keys, nonce reuse or forced keys"]
    return [*_lacks(fragment)]


def left_out_sentences(problem: Problem, subject: str) -> list[str]:
    if not (found := left_out(problem)):
        return []
    assert problem.theory.fragment
    power = problem.theory.fragment.operators.exp.name
    return [f"{subject} only the laws that the model gives {power}: {'; '.join(found)}."]


def _lacks(fragment: Fragment) -> Iterator[str]:
    its, laws = fragment.operators, fragment.laws
    if its.mul.hidden:
        yield "no products of elements, so no malleability or rogue keys"
    elif "product" not in laws:
        yield "no power of a product, so no malleability of a message that is then raised"
    elif its.inverse.hidden and its.neg.hidden:
        yield "no quotients of elements, so no rogue keys"
    if its.add.hidden:
        yield "no sums of exponents, so no key recovery from nonce reuse"
    elif not fragment.is_field:
        yield "no field of exponents, so no key recovery from nonce reuse"
    if its.inv.hidden:
        yield "no inverse of an exponent, so no unblinding"
    if its.identity.hidden or not ("identity" in laws or "product" in laws):
        lack = "no identity element" if its.identity.hidden else "no law for a power of the identity element"
        yield f"{lack}, so no key forced by sending it"
    bases = {repr(base) for each in laws.values() if None not in each for base in each}
    if bases:
        yield f"some laws only for the base {series(sorted(bases))}, so no attack that needs them of another"


def _is_cipher(fragment: Fragment, problem: Problem) -> bool:
    """Whether another function undoes the power, as in commutative encryption."""
    its, model = fragment.operators, problem.model
    own: set[Symbol] = {*its.of_elements, *its.of_exponents}
    undoings = [(rule.args, rule.result) for symbol in model.symbols for rule in symbol.rules]
    undoings += [
        (left.args, right) for head, rules in problem.theory.rules.items() if head not in own for left, right in rules
    ]
    return any(
        isinstance(arg, App) and arg.head is its.exp and result is arg.args[its.scalar_first]
        for args, result in undoings
        for arg in subterms(args)
    )
