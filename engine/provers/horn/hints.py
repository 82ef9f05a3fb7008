"""The hints with which the kernel checks a saturation: for each of its obligations, the step that the search took.

The kernel's clauses are not quite the prover's, so nothing is recorded during the search. Each obligation is simplified
as the prover would, one kernel rule at a time, until a stored clause subsumes it. If none does, it becomes a claim of
its own and is resolved further. One that is solved and follows from no stored clause is a hole in the proof.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from mypy_extensions import mypyc_attr

from elench.engine.kernel.proofs.facts import (
    BAD,
    DIFFER,
    ORDER,
    RAISED,
    SPENT,
    SUBTERM,
    Clause,
    as_fact,
    bundled,
)
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.obligations import WANTED, Step
from elench.engine.kernel.schedule import Rejected
from elench.engine.provers.horn.core.clause import Draft, Horn
from elench.engine.provers.horn.core.index import Index
from elench.engine.provers.horn.core.matching import Matched, fact_image, is_instance
from elench.engine.provers.horn.core.substitution import UNSTORED
from elench.engine.provers.horn.elimination import known_summands
from elench.engine.provers.horn.prover import Prover
from elench.engine.provers.horn.redundancy import Derivations
from elench.engine.provers.horn.simplify import MOST_SPLITS, repeated
from elench.engine.provers.horn.wording import written
from elench.engine.terms.term import App, Term, Var, variables

SPARE_CLAIMS = 3000  # beyond twice the stored clauses
DEEPEST = 40  # claims in a row that made no progress, or resolved an avoided premise
DERIVATION_STEPS = 2000


def stored(clause: Clause | Draft | Horn, keeping: int = ORDER | SPENT) -> Horn:
    premises = {fact: mark & keeping for fact, mark in clause.premises.items()}
    return Horn(Draft(premises, clause.conclusion, clause.constraints))


class Library:
    """What the guides of one invariant share: its solved clauses, and the facts that the prover found underivable."""

    def __init__(self, prover: Prover, invariant: Invariant) -> None:
        self.prover, self.invariant, self.simplifier = prover, invariant, prover.simplifier
        self.numbers = {stored(each): at for at, each in enumerate(invariant.solved)}
        self.solved: Index[Horn] = Index(prover.variants.uncompiled)
        for clause in self.numbers:
            self.simplifier.subsumption.prepare(clause)
            self.solved.add(clause.conclusion, clause)
        self._denials: Index[Horn] = Index(prover.variants.uncompiled)
        self._probed: dict[App, Horn] = {}
        self._denied: set[App] = set()
        self._found: dict[App, list[Horn]] = {}

    def deny(self) -> None:
        """Take in the `not` declarations, and the premises that clauses are by now dormant on."""
        earlier = self.invariant.earlier
        secrets = [
            head.of(each.args)
            for each in self.simplifier.secrets
            for head in earlier.get(each.head, [each.head])
            if head.arity == each.head.arity
        ]
        for fact in [
            each
            for each in (*secrets, *self.prover.saturation.dormancy.underivable)
            if each not in self._denied and each.head is not RAISED
        ]:
            self._denied.add(fact)
            denial = stored(self.invariant.instance(Clause({fact: 0}, BAD), {}))
            (denial.selected,) = denial.premises
            self._denials.add(denial.selected, denial)
            self._found = {}

    def denials(self, fact: App) -> list[Horn]:
        if (found := self._found.get(fact)) is None:
            candidates = self._denials.generalisations(fact)
            found = self._found[fact] = [
                each for each in candidates if each.selected and is_instance(fact, each.selected)
            ]
        return found

    def probed(self, fact: App) -> tuple[Horn, list[Term]] | None:
        """Under sums, the denial of a fact that nothing gives, and each of its variables followed by its value."""
        probes = self.prover.saturation.probes
        found = probes.denial(fact) if probes else None
        if found is None:
            return None
        if found[0] not in self._probed:
            self._probed[found[0]] = stored(Clause({found[0]: 0}, BAD))
            self._probed[found[0]].selected = found[0]
        return self._probed[found[0]], [term for pair in found[1].items() for term in pair]


class _KernelDerivations(Derivations):
    """Derivations by the kernel's solved clauses, from what the kernel takes as given."""

    def __init__(self, library: Library, draft: Draft) -> None:
        super().__init__(library.simplifier, library.solved, draft, DERIVATION_STEPS)
        self.invariant, self.clause = library.invariant, Clause(draft.premises, draft.conclusion, draft.constraints)

    def is_given(self, fact: App) -> bool:
        return self.invariant.is_given(fact, self.clause)

    def forms(self, fact: App) -> list[App]:
        heads = self.invariant.earlier.get(fact.head, [fact.head])
        forms = [head.of(fact.args[: head.arity]) for head in reversed(heads)]
        return [each for each in forms if self.invariant.lifted(each, fact.head) is fact]


@mypyc_attr(allow_interpreted_subclasses=True)
class Guide:
    """The guide for one part of a proof. The prover's `unsolved` clauses become claims once they are used."""

    def __init__(self, library: Library, unsolved: Iterable[Horn]) -> None:
        self.library, self.invariant, self.simplifier = library, library.invariant, library.simplifier
        self.claims: list[Clause] = []
        self.steps: list[Step] = []
        self._index: Index[Horn] = Index(self.simplifier.variants.uncompiled)
        self._numbers: dict[Horn, int] = {}
        self._claimed: list[Horn] = []
        self._begun: set[int | None] = {None}
        self._level: dict[int, set[int]] = {}
        self._planned: list[Step] = []
        self._spare, self._splits = SPARE_CLAIMS, 0
        self.origin: int | None = None
        self.is_level = False
        library.deny()
        for clause in unsolved:
            self._spare += 2
            self._offer(clause)

    def _offer(self, clause: Horn) -> None:
        self.simplifier.subsumption.prepare(clause)
        self._index.add(clause.conclusion, clause)

    def step(self, clause: Clause, origin: int | None, is_lighter: bool) -> Step:
        self.origin, self.is_level = origin, origin is not None and not is_lighter
        self.steps.append(self._planned.pop() if self._planned else self.chosen(clause))
        return self.steps[-1]

    def chosen(self, clause: Clause) -> Step:
        if self.origin not in self._begun:
            assert self.origin is not None
            self._begun.add(self.origin)
            claim = self._claimed[self.origin]
            if claim.premises.keys() == clause.premises.keys():
                return self.first_step(claim, clause)
        for at, fact in enumerate(clause.premises):
            for denial in self.library.denials(fact):
                if self._may_use(denial):
                    return Step("claim", self._number(denial), [at])
            probed = None if clause.premises[fact] & SPENT else self.library.probed(fact)
            if probed and self._may_use(probed[0]):
                return Step("claim", self._number(probed[0]), [at], probed[1])
        known = tuple(each for each in clause.constraints if each.head is not SUBTERM)
        solved = self.simplifier.constraining.solve(known) if known else None
        draft = Draft(clause.premises, clause.conclusion, solved.facts if solved else known)
        step = next(self._simplifications(clause, draft, solved.equal if solved else []), None)
        return (
            step
            or self._subsumed(draft)
            or self._lemma(draft)
            or self._derived(draft)
            or self._eliminated(draft)
            or self._promoted(draft)
        )

    # Simplification

    def _simplifications(self, clause: Clause, draft: Draft, equal: list[tuple[Term, Term]]) -> Iterator[Step]:
        invariant, sums, conclusion = self.invariant, self.simplifier.sums, clause.conclusion
        yield from [
            Step("same", terms=pair)
            for pair in repeated(clause.premises, conclusion, not invariant.is_paired)
            if {} not in invariant.unifiers([pair])
        ]
        yield from self._matches(clause) if invariant.is_paired else ()
        differs = [DIFFER(bundled([one]), bundled([other])) for one, other in equal]
        yield from [Step("split", terms=[each]) for each in differs if each not in clause.constraints]
        for fact in clause.premises if sums.open else ():
            if change := self.simplifier.recentring(fact, clause.premises):
                yield Step("change", terms=[*change[1], change[0]])
        if conclusion.head in invariant.knowing:
            summands = sums.summands(conclusion.args[0]) if invariant.sums.is_summable(conclusion) else []
            if given := [each for each in summands if self._is_known(each, clause)]:
                # The prover may have kept the sum whole.
                yield self._subsumed(draft) or Step("combine", terms=given)
            if self.simplifier.fields(conclusion) is not None:
                yield from self._built(conclusion)

    def _is_known(self, summand: Term, clause: Clause) -> bool:
        """Whether the prover too has a summand of the conclusion. It takes data among the premises apart first."""
        holder = self.invariant.holder(clause.conclusion.head, 0, summand, clause.premises)
        return self.invariant.is_plain(summand, clause) or bool(holder and self.simplifier.fields(holder) is None)

    def _built(self, data: App) -> Iterator[Step]:
        """The attacker builds data from its fields, and a longer sequence from its first item and the rest."""
        for built in self.library.solved.generalisations(data):
            shape, message = built.conclusion.args[0], data.args[0]
            if self.simplifier.fields(built.conclusion) == [*built.premises] and built.conclusion.head is data.head:
                assert isinstance(shape, App) and isinstance(message, App)
                step = Step("solved", self.library.numbers[built], [WANTED] * len(built.premises))
                if is_instance(data, built.conclusion):
                    yield step
                elif shape.head is message.head and shape.head in self.simplifier.variants.uncompiled:
                    yield step._replace(
                        terms=[shape.args[0], message.args[0], shape.args[1], shape.head.of(message.args[1:])]
                    )

    def _matches(self, clause: Clause) -> Iterator[Step]:
        invariant, partners = self.invariant, (dict[Term, int](), dict[Term, int]())
        for at, fact in enumerate(clause.premises):
            for side in (0, 1) if fact.head in invariant.knowing else ():
                one, other = fact.args[-side], fact.args[side - 1]
                first = partners[side].setdefault(one, at)
                is_data = (
                    isinstance(one, App)
                    and invariant.is_data(one)
                    and not (isinstance(other, App) and other.head is one.head)
                    and fact.head is not invariant.comparing
                )
                is_typed = (
                    one.type in invariant.types
                    and one.type != other.type
                    and bool(other.type or isinstance(other, Var))
                )
                if first != at and self._tells(list(clause.premises)[first].args[side - 1], other):
                    yield Step("matched", side, [at, first])
                elif one is not other and (
                    is_data or is_typed or (invariant.is_plain(one, clause) and self._tells(one, other))
                ):
                    yield Step("matched", side, [at, at])

    def _tells(self, one: Term, other: Term) -> bool:
        """Whether to equate the two would bind something. An equation between sums may have to be put off."""
        return one is not other and not (self.invariant.comparing and {} in self.invariant.unifiers([(one, other)]))

    def _lemma(self, draft: Draft) -> Step | None:
        split = (
            self.simplifier.lemmas.split(draft)
            if self.simplifier.lemmas.in_force and self._splits < MOST_SPLITS
            else None
        )
        self._splits = self._splits + 1 if split else 0
        if not split:
            return None
        places = [[*draft.premises, draft.conclusion].index(fact) for fact in split.used]
        if split.lemma.number is None:
            like = split.lemma.premises[0].args[0]
            return Step("keep", 0, places, [as_fact(like).head.of(split.used[0].args)])
        return Step("lemma", split.lemma.number, places)

    def _eliminated(self, draft: Draft) -> Step | None:
        sums = self.simplifier.sums
        for at, (fact, mark) in enumerate(draft.premises.items()) if sums.open else ():
            side, givers = known_summands(self.simplifier, fact, draft.premises)
            has_fuel = all(its & SPENT != SPENT for its in (mark, *[draft.premises[each] for each in givers.values()]))
            if givers and (has_fuel or self.origin is None):
                return Step("eliminate", side, [at], [*givers])
        return None

    # Subsumption

    def _may_use(self, claim: Horn) -> bool:
        """Whether the claim can end the obligation in hand, with no circle in which nothing gets lighter."""
        if not self.is_level or claim not in self._numbers:
            return True
        reached = [self._numbers[claim]]
        for each in reached:
            reached += self._level.get(each, set()).difference(reached)
        return self.origin not in reached

    def _number(self, claim: Horn) -> int:
        """The claim's number, now that the obligation in hand ends in it."""
        if claim not in self._numbers:
            self._numbers[claim] = len(self.claims)
            self.claims.append(Clause(claim.premises, claim.conclusion, claim.constraints))
            self._claimed.append(claim)
        if self.is_level and self.origin is not None:
            self._level.setdefault(self.origin, set()).add(self._numbers[claim])
        self._splits = 0
        return self._numbers[claim]

    def _subsumed(self, draft: Draft) -> Step | None:
        specific, subsumption = (
            stored(draft, ORDER if self.origin is None else ORDER | SPENT),
            self.simplifier.subsumption,
        )
        subsumption.prepare(specific)
        for general in self.library.solved.generalisations(draft.conclusion):
            if (matched := subsumption.instance(general, specific)) is not None:
                self._splits = 0
                return self._step("solved", self.library.numbers[general], general, matched, draft)
        for general in self._index.generalisations(draft.conclusion):
            if (matched := subsumption.instance(general, specific)) is not None and self._may_use(general):
                return self._step("claim", self._number(general), general, matched, draft)
        return None

    def _step(self, rule: str, number: int, general: Horn, matched: Matched, draft: Draft) -> Step:
        places, facts = (
            {fact: at for at, fact in enumerate(draft.premises)},
            [fact_image(each, matched) for each in general.premises],
        )
        variants = self.simplifier.variants
        is_modulo = bool(variants.uncompiled) and any(variants.has_uncompiled(each) for each in general.terms())
        values = [
            term
            for each in (variables(general.terms()) if is_modulo else [])
            if each in matched and not _is_apart(matched[each])
            for term in (each, matched[each])
        ]
        return Step(rule, number, [places.get(fact, WANTED) for fact in facts], values)

    def _derived(self, draft: Draft) -> Step | None:
        """The first step of a derivation of the conclusion from the solved clauses. The others are planned."""
        if self.invariant.setting.truthful or not self.invariant.is_derived(draft.conclusion.head):
            return None
        self._planned = [
            self._step("solved", self.library.numbers[clause], clause, matched, draft)._replace(terms=())
            for clause, matched in reversed(_KernelDerivations(self.library, draft).of(draft.conclusion) or [])
        ]
        return self._planned.pop() if self._planned else None

    # Further resolution

    def _promoted(self, draft: Draft) -> Step:
        """Make the obligation a claim, less what the prover would drop from it."""
        keeping = ORDER if self.origin is None else ORDER | SPENT
        claim = stored(self.simplifier.reduced(stored(draft, keeping).draft()))
        origin = self._claimed[self.origin] if self.origin is not None else None
        claim.unfolded = origin.unfolded + (self.is_level or not origin.selected) if origin else 0
        data = [each for each in claim.premises if self.simplifier.fields(each) is not None]
        claim.selected = data[0] if data else self.library.prover.saturation.selection.select(claim)
        self._spare -= 1
        self._offer(claim)
        self.simplifier.subsumption.prepare(specific := stored(draft, keeping))
        matched = self.simplifier.subsumption.instance(claim, specific)
        if self._spare < 0 or claim.unfolded > DEEPEST or matched is None:
            raise self.hole(claim)
        return self._step("claim", self._number(claim), claim, matched, draft)

    def first_step(self, claim: Horn, clause: Clause) -> Step:
        avoided = self.library.prover.saturation.selection.selectable(claim)
        if not (claim.selected or avoided):
            raise self.hole(claim)
        return self.resolving(claim.selected or avoided[0], clause)

    def resolving(self, fact: App, clause: Clause) -> Step:
        sums = self.simplifier.sums
        choice = sums.chosen(fact) if sums.open and fact.head in self.invariant.knowing else None
        return Step(
            "resolve",
            choice.side if choice else 0,
            [list(clause.premises).index(fact)],
            [choice.atom] if choice else [],
        )

    def hole(self, claim: Horn) -> Rejected:
        return Rejected(f"the stored clauses do not account for {written(claim)}")


def _is_apart(term: Term) -> bool:
    return bool(term.mask & UNSTORED)
