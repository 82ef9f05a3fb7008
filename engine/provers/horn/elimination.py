"""Elimination of known variables from a sum: att(x) && att(x + t) becomes att(x) && att(t).

The two say the same, but the attacker may learn t later than x + t, when x is the later one. So this is the one step
that can make a derivation longer, and a clause that comes back to itself through it has made no progress. Each premise
involved therefore pays one unit of *fuel*, and no clause is subsumed by an unsolved one that has more fuel left. Once
the fuel is spent the sum stays, unselected. Nothing needs paying before the first resolution.
"""

from __future__ import annotations

from collections.abc import Iterator

from elench.engine.kernel.proofs.facts import ORDER, SPENT, Premises, add_premise, one_more_spent
from elench.engine.provers.horn.core.clause import Draft
from elench.engine.provers.horn.simplify import Simplifier
from elench.engine.terms.term import App, Term, Var

MOST = 64  # in an initial clause: of two worlds, each side may hand a variable back to the other


def known_summands(simplifier: Simplifier, fact: App, premises: Premises) -> tuple[int, dict[Term, App]]:
    """A side of the fact, and the premise that gives each variable among its summands. None where there is no need."""
    sums = simplifier.sums
    for side in range(len(fact.args)) if fact.head in simplifier.knowing and not sums.chosen(fact) else ():
        unknowns: list[Term] = [each for each in sums.summands(fact.args[side]) if isinstance(each, Var)]
        holders = {each: simplifier.holder(fact.head, side, each, premises) for each in unknowns}
        if known := {each: holder for each, holder in holders.items() if holder}:
            return side, known
    return 0, {}


def eliminated(simplifier: Simplifier, draft: Draft, paying: bool = True) -> Draft | None:
    """The draft with the known variables taken out of one premise. None if there is no such premise with fuel."""
    sums = simplifier.sums
    for fact, mark in draft.premises.items() if sums.open else ():
        side, known = known_summands(simplifier, fact, draft.premises)
        givers, spent = [*known.values()], 0
        for its in (mark, *(draft.premises[each] for each in givers)):
            spent |= its & SPENT
            mark &= its | ~ORDER  # the rest is known only once all of these are
        if known and spent != SPENT:
            spent = one_more_spent(spent) if paying else spent
            premises = {
                each: its | spent * (each in givers) for each, its in draft.premises.items() if each is not fact
            }
            add_premise(premises, sums.without(fact, side, givers), mark | spent)
            return draft.with_premises(premises)
    return None


def fully_eliminated(simplifier: Simplifier, draft: Draft, most: int = MOST) -> Iterator[Draft]:
    """An initial clause, simplified, and with every known variable taken out at no cost."""
    for simple in simplifier.simplified(draft):
        lighter = eliminated(simplifier, simple, paying=False) if most else None
        yield from fully_eliminated(simplifier, lighter, most - 1) if lighter else [simple]
