"""The simplification of clauses about two worlds, in which what the attacker knows is matched one to one."""

from __future__ import annotations

from elench.engine.kernel.proofs.facts import NO_MORE, RECEIVED
from elench.engine.kernel.proofs.sums import lasting_parts
from elench.engine.provers.horn.core.clause import Draft
from elench.engine.provers.horn.simplify import Simplifier, repeated
from elench.engine.terms.term import App, Kind, Term, Var
from elench.engine.terms.unify import Pair


class PairSimplifier(Simplifier):
    """Simplifies clauses about two worlds.

    `unlisted` are the strong secrets that may be any term without a private name.

    The normal form of such a term may still hold what the equations do, which is `equated`.
    """

    unlisted: frozenset[Term]
    equated: frozenset[Term]

    def pieces(self, fact: App) -> tuple[App, ...] | None:
        return None if fact.head is RECEIVED and self.excludes(fact.args[0], fact.args[1]) else super().pieces(fact)

    def excludes(self, place: Term, value: Term) -> bool:
        parts = lasting_parts(value, self.variants.kept) if place in self.unlisted else []
        return any(
            each.head.private and each.head.kind in (Kind.NAME, Kind.FRESH) and each not in self.equated
            for each in parts
        )

    def _forced(self, draft: Draft) -> list[Pair]:
        equal = repeated(draft.premises, draft.conclusion, False)
        partners: tuple[dict[Term, Term], dict[Term, Term]] = {}, {}
        numbers = {side for fact in draft.constraints if fact.head is NO_MORE for side in fact.args}
        for fact in draft.premises:
            if fact.head in self.knowing:
                for known, one, other in (partners[0], *_ends(fact)), (partners[1], *_ends(fact)[::-1]):
                    if (first := known.setdefault(one, other)) is not other:
                        equal.append((other, first))
                    elif one is not other and (one in numbers or self.is_public(one)):
                        equal.append((other, one))
                    elif (
                        isinstance(one, App)
                        and self.is_data(one)
                        and one is not other
                        and fact.head is not self.comparing
                    ):
                        equal.append((other, one.head.of(tuple(Var("field") for _ in one.args))))
                    elif self.typed and one.type not in (None, other.type) and (other.type or isinstance(other, Var)):
                        equal.append((other, Var("alike", one.type)))
        return equal


def _ends(fact: App) -> tuple[Term, Term]:
    return fact.args[0], fact.args[-1]
