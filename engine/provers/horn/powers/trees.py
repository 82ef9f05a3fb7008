"""A search for the steps that discharge an obligation, depth first, with the kernel's rules to compute the cases."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from itertools import chain, islice

from elench.engine.kernel.proofs.answers import Answering
from elench.engine.kernel.proofs.facts import GOAL, ORDER, UNBOUNDED, Clause
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.obligations import Step
from elench.engine.kernel.proofs.saturation import Check
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model.query import Correspondence
from elench.engine.provers.horn.powers.choices import Choices
from elench.engine.provers.horn.powers.conclusions import Conclusions
from elench.engine.terms.term import variables

DEEPEST = 120  # steps in a row
TRIED = 3  # last resorts on one obligation


class Exhausted(Exception):
    """The search was over while it worked on this clause."""

    def __init__(self, clause: Clause, invariant: Invariant) -> None:
        self.clause, self.invariant = clause, invariant


@dataclass(eq=False)
class Tree:
    """An obligation with its step. A `claim` step leans on the `ancestor`, which then `is_claim`."""

    clause: Clause
    step: Step | None = None
    cases: list[Tree] = field(default_factory=list)
    ancestor: Tree | None = None
    is_claim: bool = False


class _Unguided:
    """The guide of rules that are applied from outside."""

    def __init__(self) -> None:
        self.claims: list[Clause] = []

    def step(self, clause: Clause, origin: int | None, is_lighter: bool) -> Step:
        raise Rejected("a fact of the conclusion is no premise")


class Search:
    """One part of a proof. An obligation of the model's that no step fits is among the `holes`; a query's is `stuck`.

    No more than `resorts` last resorts are taken on one path. Where more might have helped, the search `is_cut`.
    """

    def __init__(self, check: Check, claim: Correspondence, is_over: Callable[[], bool]) -> None:
        self.rules = Answering(check.invariant, _Unguided(), check.lemmas, claim)
        self.choices = Choices(check.invariant)
        self.instances = self.choices.instances
        self.conclusions = Conclusions(self.rules, self.instances)
        self.is_injective = any(fact.injective for fact in self.rules.facts)
        self.holes: list[Clause] = []
        self.stuck: Clause | None = None
        self._known: dict[Hashable, Tree | None] = {}
        self.is_over, self.resorts, self.is_cut = is_over, 0, False

    def trees(self, obligations: Iterable[Clause]) -> list[Tree] | None:
        invariant = self.rules.invariant
        tidy = (each for each in map(invariant.tidied, obligations) if each)
        return self._all([each for each in tidy if not invariant.is_given(each.conclusion, each)], [], self.resorts)

    def _all(self, clauses: list[Clause], path: list[Tree], resorts: int) -> list[Tree] | None:
        found = []
        for clause in clauses:
            if not (tree := self._known.get(_key(clause)) or self._tree(clause, path, resorts)):
                return None
            found.append(tree)
        return found

    def _cases(self, clause: Clause, step: Step) -> list[Clause] | None:
        """None if the kernel refuses the step."""
        if self.is_over():
            raise Exhausted(clause, self.rules.invariant)
        try:
            return [each for each, _ in self.rules.cases(clause, step)]
        except Rejected:
            return None

    def _tree(self, clause: Clause, path: list[Tree], resorts: int) -> Tree | None:
        if len(path) > DEEPEST:
            raise Exhausted(clause, self.rules.invariant)
        tree, resolutions = Tree(clause), self.choices.resolutions(clause)
        closing = (
            self.choices.subsuming(clause)
            if clause.conclusion.head is not GOAL
            else self.conclusions.concluding(clause)
        )
        # Which execution of an event serves is known only once the premises are resolved.
        for step in chain(self.choices.forced(clause), () if self.is_injective and resolutions else closing):
            if (cases := self._cases(clause, step)) is not None:
                return self._grown(tree, step, cases, path, resorts)
        if self._is_circle(tree, path):
            return tree
        if resolved := self._resolved(clause, resolutions):
            return self._grown(tree, *resolved, path, resorts)
        if clause.conclusion.head is not GOAL:
            self.holes.append(clause)
            return tree
        return self._chosen(tree, path, resorts)

    def _grown(self, tree: Tree, step: Step, cases: list[Clause], path: list[Tree], resorts: int) -> Tree | None:
        tree.step = step
        found = self._all(cases, [*path, tree], resorts)
        tree.cases = found or []
        return None if found is None else tree

    def _resolved(self, clause: Clause, resolutions: list[Step]) -> tuple[Step, list[Clause]] | None:
        """The resolution with the fewest cases."""
        found = []
        for step in resolutions:
            if (cases := self._cases(clause, step)) is not None:
                found.append((step, cases))
                if len(cases) <= 1:
                    break
        return min(found, key=lambda each: len(each[1]), default=None)

    def _chosen(self, tree: Tree, path: list[Tree], resorts: int) -> Tree | None:
        """Take a last resort: one whose cases all close with no other, or else those that leave the fewest open."""
        clause, before = tree.clause, self.stuck
        options: dict[frozenset[Hashable], tuple[Step, list[Clause]]] = {}
        for step in chain(self.conclusions.last_resorts(clause), self.choices.last_resorts(clause)) if resorts else ():
            cases = self._cases(clause, step)
            if cases is not None and resorts > 1:
                options.setdefault(frozenset(_key(each) for each in cases if not self._closed(each)), (step, cases))
            if cases is not None and all(map(self._closed, cases)):
                tree.step, tree.cases, self.stuck = step, [*filter(None, map(self._closed, cases))], before
                return tree
        ranked = (options[each] for each in sorted(options, key=len))
        useful = (each for each in ranked if not any(self._is_as_wide(case, clause) for case in each[1]))
        for step, cases in islice(useful, TRIED):
            self.is_cut = True
            if self._grown(tree, step, cases, path, resorts - 1):
                self.stuck = before
                return tree
        self.stuck = clause
        return None

    def _closed(self, clause: Clause) -> Tree | None:
        """Its proof with no last resort, and with no help from its ancestors."""
        if (key := _key(clause)) not in self._known:
            self._known[key] = self._tree(clause, [], 0)
        return self._known[key]

    def _is_as_wide(self, case: Clause, clause: Clause) -> bool:
        """Whether the case says no more than the clause did."""
        return not any(self.choices.forced(case)) and self.instances.subsumes(self.instances.reduced(case), clause)

    def _is_circle(self, tree: Tree, path: list[Tree]) -> bool:
        """Whether the obligation is a lighter instance of one on its path. If so, it ends in that one."""
        marks, is_lighter = list(tree.clause.premises.values()), False
        for ancestor in reversed(path) if not any(mark & UNBOUNDED for mark in marks) else ():
            general, step = ancestor.clause, ancestor.step
            if not step or any(mark & UNBOUNDED for mark in general.premises.values()) or step.rule == "expand":
                break
            is_lighter |= step.rule == "resolve" or (
                step.rule == "power" and self.choices.algebra.is_atom(list(general.premises)[step.places[0]].args[0])
            )
            for values, places in self.instances.embeddings(general, tree.clause) if is_lighter else ():
                is_early = not any(
                    own & ~marks[at] & ORDER for own, at in zip(general.premises.values(), places, strict=True)
                )
                if is_early and len(set(places)) == len(places):
                    tree.step, tree.ancestor = Step("claim", 0, places, [*chain(*values.items())]), ancestor
                    ancestor.is_claim = True
                    return True
        return False


def _key(clause: Clause) -> Hashable:
    return tuple(clause.premises.items()), *clause[1:]


def script(trees: list[Tree]) -> tuple[list[Clause], list[Step]]:
    """The claims, and the steps in the order in which the kernel asks for them."""
    claims: list[Tree] = []
    steps: list[Step] = []

    def write(tree: Tree, is_root: bool = False) -> None:
        assert tree.step
        if tree.is_claim and not is_root:
            same = [each for variable in variables(tree.clause.terms()) for each in (variable, variable)]
            steps.append(Step("claim", len(claims), range(len(tree.clause.premises)), same))
            claims.append(tree)
            return
        steps.append(tree.step._replace(number=claims.index(tree.ancestor)) if tree.ancestor else tree.step)
        for case in tree.cases:
            write(case)

    for tree in trees:
        write(tree)
    for claim in claims:
        write(claim, is_root=True)
    return [each.clause for each in claims], [each._replace(places=list(each.places)) for each in steps]
