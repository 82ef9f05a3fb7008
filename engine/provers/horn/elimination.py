"""Elimination of known variables from a sum: att(x) && att(x + t) becomes att(x) && att(t).

The two say the same, but the attacker may learn t later than x + t, when x is the later one. So this is the one step
that can make a derivation longer, and a clause that comes back to itself through it has made no progress. Each premise
involved therefore pays one unit of *fuel*, and no clause is subsumed by an unsolved one that has more fuel left. Once
the fuel is spent the sum stays, unselected. Nothing needs paying before the first resolution.
"""

from __future__ import annotations

from collections.abc import Iterator

from elench.engine.kernel.proofs.facts import ORDER, SPENT, add_premise, one_more_spent
from elench.engine.provers.horn.core.clause import Draft
from elench.engine.provers.horn.simplify import Simplifier
from elench.engine.terms.term import Term, Var


def eliminated(simplifier: Simplifier, draft: Draft, paying: bool = True) -> Draft | None:
    """The draft with the known variables taken out of one premise. None if there is no such premise with fuel."""
    sums = simplifier.sums
    for fact, mark in draft.premises.items() if sums.open else ():
        if fact.head not in simplifier.knowing:
            continue
        known: dict[Term, int] = {}
        givers = []
        for summand in sums.summands(fact.args[0]):
            if isinstance(summand, Var) and (giver := simplifier.giver(fact.head(summand), draft.premises)):
                known[summand] = draft.premises[giver]
                givers.append(giver)
        spent = 0
        for its in (mark, *known.values()):
            spent |= its & SPENT
            mark &= its | ~ORDER  # the rest is known only once all of these are
        if known and spent != SPENT:
            spent = one_more_spent(spent) if paying else spent
            premises = {
                each: its | spent * (each in givers) for each, its in draft.premises.items() if each is not fact
            }
            rest = fact.head(sums.without(fact.args[0], set(known)))
            add_premise(premises, rest, mark | spent)
            return draft.with_premises(premises)
    return None


def fully_eliminated(simplifier: Simplifier, draft: Draft) -> Iterator[Draft]:
    """An initial clause, simplified, and with every known variable taken out at no cost."""
    for simple in simplifier.simplified(draft):
        lighter = eliminated(simplifier, simple, paying=False)
        yield from fully_eliminated(simplifier, lighter) if lighter else [simple]
