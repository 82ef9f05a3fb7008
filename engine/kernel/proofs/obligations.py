"""The discharge of *obligations*: clauses whose conclusions must be shown derivable wherever their premises are.

A guide names the rule for each obligation, and the kernel computes those that replace it, so none can be left out. An
obligation may end in a *claim*, which is a clause that then becomes an obligation itself. Claims may so lean on one
another in a circle, provided that the premises weigh less each time round. `docs/kernel.md` has each rule's argument.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import cycle
from typing import NamedTuple, Protocol

from mypy_extensions import mypyc_attr

from elench.engine.kernel.proofs.facts import (
    ANY,
    BAD,
    ORDER,
    RAISED,
    SPENT,
    UNBOUNDED,
    Clause,
    arguments,
    as_fact,
    match,
    require,
)
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.terms.term import (
    App,
    Kind,
    Substitution,
    Term,
    Var,
    substitute,
    subterms,
)

WANTED = -1  # the place of a premise that is not there, and becomes an obligation of its own


class Step(NamedTuple):
    """A rule with its hints: the number of a clause or lemma, the `places` of some premises, and some terms.

    Where a clause is matched, there is a place for each of its premises, which gives the substitution. Under sums it
    does not, and `terms` then has each variable followed by its value.
    """

    rule: str
    number: int = 0
    places: Sequence[int] = ()
    terms: Sequence[Term] = ()


class Guide(Protocol):
    """The source of hints, which is not trusted. It may add to its claims as it goes."""

    claims: list[Clause]

    def step(self, clause: Clause, origin: int | None, is_lighter: bool) -> Step:
        """The step for an obligation, which arose from the claim `origin` or else from the model."""


@mypyc_attr(allow_interpreted_subclasses=True)
class Discharging:
    """One proof, with claims of its own. The obligation in hand is for the claim `origin`, and perhaps `is_lighter`.

    A rule is a method `_by_NAME`, which gives the obligations that replace the one in hand.
    """

    def __init__(self, invariant: Invariant, guide: Guide) -> None:
        self.invariant, self.guide, self.equations, self.sums = invariant, guide, invariant.equations, invariant.sums
        self.origin: int | None = None
        self.is_lighter = False
        self._claims: dict[int, Clause] = {}
        self._unproved: list[int] = []
        self._uses: dict[int | None, set[int]] = {}  # the claims in which each one's proof ends
        self._level: dict[int, set[int]] = {}  # those of them that may weigh as much
        self._heavier: set[tuple[int, int]] = set()  # or more

    def cover(self, clauses: Iterable[Clause]) -> Iterator[None]:
        """Discharge the obligations, and the claims that they use. It yields after each step, to share out the time."""
        for clause in clauses:
            yield from self._discharge(clause, None)
        for number in self._unproved:
            yield from self._discharge(self.invariant.instance(self._claims[number], {}), number)
        try:
            TopologicalSorter(self._level).prepare()
        except CycleError:
            require(False, "some claims lean on one another in a circle, with no loss of weight")
        for user, used in self._heavier:
            reached = [used]
            for each in reached:
                reached += self._uses.get(each, set()).difference(reached)
            require(user not in reached, "a claim leans on itself, with premises that may weigh more")

    def _discharge(self, root: Clause, origin: int | None) -> Iterator[None]:
        tidy = self.invariant.tidied(root)
        pending = [(tidy, False)] if tidy and not self.invariant.is_given(tidy.conclusion, tidy) else []
        while pending:
            (clause, self.is_lighter), self.origin = pending.pop(), origin
            pending += reversed(self.cases(clause, self.guide.step(clause, origin, self.is_lighter)))
            yield

    def cases(self, clause: Clause, step: Step) -> list[tuple[Clause, bool]]:
        """The obligations that replace one and need a step themselves, and whether each is lighter than its claim."""
        found: list[tuple[Clause, bool]] = []
        for each in getattr(self, f"_by_{step.rule}")(clause, step):
            is_tidy = each.premises is clause.premises and each.constraints is clause.constraints
            case = each if is_tidy else self.invariant.tidied(each)
            if case and not self.invariant.is_given(case.conclusion, case):
                found.append((case, self.is_lighter))
        return found

    def _premise(self, clause: Clause, place: int) -> App:
        return list(clause.premises)[place]

    def _require_present(self, terms: Iterable[Term], clause: Clause, normal: bool = True) -> None:
        """A hint may bring in no name that might not exist, and nothing ill typed. For a fact it must be `normal`."""
        rewritten, doubtful = self.equations.rewritten if normal else (), set[Term]()
        for part in [each for each in subterms(terms) if isinstance(each, App)]:
            is_unknown = part.head.kind is Kind.FRESH or part.head.tag == ANY or part.head in rewritten
            doubtful |= {part} if is_unknown or not self.invariant.is_well_typed(part) else set()
        if doubtful:
            require(doubtful <= set(subterms([clause.conclusion, *clause.premises])), "a step makes up a term")

    def _require_instances(self, patterns: Iterable[Term], values: Substitution, clause: Clause) -> None:
        """The same of each part of some facts, since one that cancels in a sum does not show in the whole."""
        theory, parts = self.equations.sums, [*subterms(patterns)]
        self._require_present([theory.normal(substitute(each, values)) for each in parts], clause)
        if theory.typed and theory.interpreted:
            summed = self._operands(subterms([clause.conclusion, *clause.premises]))
            for type, operand in self._operands(parts):
                value = theory.normal(substitute(operand, values))
                require(value.type == type or (type, value) in summed, "a step adds up a message of another type")

    def _operands(self, terms: Iterable[Term]) -> set[tuple[str | None, Term]]:
        """The arguments of those that are sums or sequences, each with the type that it must have."""
        sums = [each for each in terms if isinstance(each, App) and each.head in self.equations.sums.interpreted]
        return {pair for each in sums for pair in zip(cycle(each.head.argument_types), each.args)}

    def _values(self, pairs: Iterable[tuple[Term, Term]], clause: Clause) -> Substitution:
        """The values that a hint gives to some variables."""
        values = {key: value for key, value in pairs if isinstance(key, Var)}
        is_typed = all(key.type in (None, value.type) for key, value in values.items())
        require(is_typed or not self.equations.theory.typed, "a step gives a value of the wrong type")
        self._require_present(values.values(), clause, normal=False)
        return values

    def _require_constraints(self, constraints: Iterable[App], values: Substitution, clause: Clause) -> None:
        for each in [as_fact(substitute(each, values)) for each in constraints]:
            if self.equations.theory.interpreted and self.equations.theory.typed and each not in clause.constraints:
                # The equations say nothing of an ill-typed term.
                parts = [part for part in subterms(each.args) if isinstance(part, App)]
                self._require_present([part for part in parts if not self.invariant.is_well_typed(part)], clause, False)
            normal = as_fact(self.equations.sums.normal(each))
            require(self.invariant.constraints.entails(clause.constraints, normal), "a constraint does not follow")

    def _embedding(self, general: Clause, clause: Clause, step: Step) -> Substitution:
        """The substitution under which `general` has the clause's conclusion, those premises, and true constraints."""
        facts, lifted, normal = list(clause.premises), self.invariant.lifted, self.equations.sums.normal
        placed = zip(general.premises, step.places, strict=True)
        pairs = [(each, lifted(facts[at], each.head)) for each, at in placed if at != WANTED]
        pairs += [(general.conclusion, clause.conclusion)] * (general.conclusion is not BAD)
        if step.terms:
            values = self._values(zip(step.terms[::2], step.terms[1::2], strict=True), clause)
            self._require_instances(dict(pairs), values, clause)
            is_instance = all(normal(substitute(pattern, values)) is fact for pattern, fact in pairs)
        else:
            matched: dict[Term, Term] = {}
            is_instance = all(match(pattern, fact, matched) for pattern, fact in pairs)
            values = {key: value for key, value in matched.items() if isinstance(key, Var)}
        require(is_instance, "a clause does not subsume the one that it is named for")
        self._require_constraints(general.constraints, values, clause)
        return values

    def _by_solved(self, clause: Clause, step: Step) -> Iterator[Clause]:
        """A solved clause gives the conclusion. What it wants of the attacker beyond the premises is still to show."""
        invariant, general = self.invariant, self.invariant.solved[step.number]
        if not invariant.setting.truthful:
            general = general._replace(conclusion=invariant.lifted(general.conclusion, clause.conclusion.head))
        values, whole = self._embedding(general, clause, step), general.conclusion
        for premise in [each for each, at in zip(general.premises, step.places, strict=True) if at == WANTED]:
            require(premise.head in invariant.knowing, "only what the attacker knows can be derived on the way")
            is_real = premise.head is whole.head and invariant.is_data(whole.args[0])
            is_real = is_real and premise.args[0] in arguments(whole.args[0])
            require(is_real or not invariant.setting.truthful, "a derivation passes through what the attacker may lack")
            if step.terms or not values.keys() >= set(premise.args):
                self._require_instances([premise], values, clause)
            yield clause._replace(conclusion=as_fact(self.equations.sums.normal(substitute(premise, values))))

    def _by_claim(self, clause: Clause, step: Step) -> list[Clause]:
        """A claim subsumes the obligation. One that concludes `bad` may, whatever the conclusion is."""
        if step.number not in self._claims:
            self._claims[step.number] = self.invariant.admitted(self.guide.claims[step.number])
            self._unproved.append(step.number)
        general, marks = self._claims[step.number], list(clause.premises.values())
        require(min(step.places, default=0) >= 0, "a claim wants a premise that is not there")
        self._embedding(general, clause, step)
        weighed, is_heavier = set[int](), False
        for (premise, mark), at in zip(general.premises.items(), step.places, strict=True):
            require(not mark & ~marks[at] & ORDER, "a claim takes a premise to be earlier than it is")
            if premise.head is RAISED or self.invariant.is_derived(premise.head):
                is_heavier |= at in weighed or bool(marks[at] & UNBOUNDED or marks[at] & ~mark & SPENT)
                weighed.add(at)
        self._uses.setdefault(self.origin, set()).add(step.number)
        if self.origin is not None and is_heavier:
            self._heavier.add((self.origin, step.number))
        elif self.origin is not None and not self.is_lighter:
            self._level.setdefault(self.origin, set()).add(step.number)
        return []
