"""Changes of variables: `new n; P` is equivalent to the process that makes n later, and uses n + t in its place.

If t is a value from before n is made, then n -> n + t is an automorphism of the messages, which fixes all that the
attacker has at the start. So the same recipes give the same run, and pass the same tests.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from elench.engine.fields import Json
from elench.engine.kernel.proofs.facts import require
from elench.engine.kernel.proofs.theorem import SEAL, Theorem
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import Claim, Equivalence, RealOrRandom, StrongSecrecy
from elench.engine.language.model.sides import TEST_CHANNEL, diff_patterns, parts_of, sides_of
from elench.engine.language.problem import Problem
from elench.engine.terms.normal_forms import Sum
from elench.engine.terms.term import CHOICE, Kind, Var


class Masking:
    """The `problem` in which one query's processes have had these changes, one after another.

    A mask names a `process`, a `name` in it, the `delay` in nodes, and for each of its `sides` the summands of t with
    their signs. A name or a summand is a number among the process's parts.
    """

    def __init__(self, problem: Problem, query: int, masks: Sequence[Json]) -> None:
        self._original, self._query, model = problem, query, problem.model
        claim, queries = model.queries[query].claim, list(model.queries)
        processes = compared(problem, claim)
        for mask in masks:
            processes[mask["process"]] = masked(problem, processes[mask["process"]], mask)
        if isinstance(claim, StrongSecrecy):
            model = replace(model, process=processes[0])
        else:
            other = processes[1] if len(processes) > 1 else None
            queries[query] = replace(queries[query], claim=Equivalence(other, None, processes[0]))
        symbols = (*model.symbols, *[TEST_CHANNEL] * isinstance(claim, RealOrRandom))
        self.problem = problem._replace(model=replace(model, symbols=symbols, queries=tuple(queries)))

    def theorem(self, changed: Theorem) -> Theorem:
        require(changed.problem is self.problem and changed.query == self._query, "a proof is of another model")
        return Theorem(self._original, self._query, changed.rests_on, False, SEAL)


def compared(problem: Problem, claim: Claim) -> list[pi.Process]:
    """The biprocess of a claim, or its two processes."""
    is_compared = isinstance(claim, Equivalence | StrongSecrecy | RealOrRandom)
    require(is_compared and not problem.model.restrictions, "only a comparison with no restriction changes variables")
    processes = (
        [problem.model.process] if isinstance(claim, StrongSecrecy) else sides_of(problem.model, claim).processes
    )
    return [*dict.fromkeys(processes)]


def masked(problem: Problem, root: pi.Process, mask: Json) -> pi.Process:
    parts = [*parts_of(root)]
    new: pi.New = parts[mask["name"]]
    sides = [[(sign, parts[at]) for sign, at in side] for side in mask["sides"]]
    require(isinstance(new, pi.New) and len(sides) == 2, "a mask is of no name")
    (sum,) = dict.fromkeys(each for each in problem.theory.sums.values() if each.kind != "monoid")
    summands, fresh = tuple(part for side in sides for _, part in side), new.variable.renamed()
    require(all(map(is_total, parts_of(summands))), "a mask may fail")
    types = {each.type if isinstance(each, Var) else each.head.type for each in (fresh, *summands)}
    require(not (problem.theory.typed and summands) or types == {sum.operator.type}, "a mask is ill typed")
    if is_joint := bool(diff_patterns(root)):  # each side reads the other's values, so one automorphism must serve both
        require(
            sides[0] == sides[1] and is_shared(summands, root), "a mask differs between two sides that share values"
        )
    value = pi.Apply(CHOICE, tuple(_total(fresh, side, sum) for side in sides))

    def delayed(node: pi.Process, delay: int) -> pi.Process:
        if delay <= 0:
            shifted = pi.Let(new.position, new.variable, value, node, pi.Nil(new.position))
            return replace(new, variable=fresh, then=shifted) if summands else replace(new, then=node)
        require(may_pass(new.variable, node, is_joint), "a name is made after its use, or for several threads")
        then, *others = pi.continuations(node)
        others = [replace(new, then=each) if new.variable in parts_of(each) else each for each in others]
        return pi.continued(node, (delayed(then, delay - 1), *others))

    @cache
    def rebuilt(node: pi.Process) -> pi.Process:
        following = () if node is new else tuple(map(rebuilt, pi.continuations(node)))
        return delayed(new.then, mask["delay"]) if node is new else pi.continued(node, following)

    return rebuilt(root)


def may_pass(name: Var, node: pi.Process, is_joint: bool) -> bool:
    """Whether the name can be made after the node: it starts no thread, and has no use for the name.

    Sides that share values might take different branches, so then its else branch has no use for it either.
    """
    following = [each if at and is_joint else pi.Nil(node.position) for at, each in enumerate(pi.continuations(node))]
    alone = pi.continued(node, tuple(following))
    return not isinstance(node, pi.Nil | pi.Parallel | pi.Replicate) and name not in parts_of(alone)


def is_total(part: object) -> bool:
    """Whether this part of an expression cannot fail, if its arguments do not."""
    if isinstance(part, pi.Apply):
        return part.head is CHOICE or part.head.kind in (Kind.CONSTRUCTOR, Kind.NAME)
    return isinstance(part, Var) and not part.may_fail


def is_shared(summands: tuple[pi.Expression, ...], root: pi.Process) -> bool:
    """Whether the summands have one value for both sides: they have only names, and what diff patterns bind."""
    apart: set[object] = {CHOICE}
    for part in (each for each in parts_of(root) if not isinstance(each, pi.New)):
        joint = [variable for each in diff_patterns(getattr(part, "pattern", ())) for variable in pi.bound_by(each)]
        apart.update(each for each in pi.bindings_of(part) if joint.count(each) != 1)
    return apart.isdisjoint(getattr(each, "head", each) for each in parts_of(summands))


def _total(name: Var, summands: list[tuple[int, pi.Expression]], sum: Sum) -> pi.Expression:
    total: pi.Expression = name
    for sign, part in summands:
        total = pi.Apply(sum.operator, (total, pi.Apply(sum.inverse, (part,)) if sign < 0 and sum.inverse else part))
    return total
