"""The rules that discharge an *obligation*: a clause whose conclusion must be shown derivable wherever its premises are.

A guide names the rule for each obligation, and the kernel computes those that replace it, so none can be left out. An
obligation may end in a *claim*, which is a clause that then becomes an obligation itself. Claims may so lean on one
another in a circle, provided that the premises weigh less each time round. `docs/kernel.md` has each rule's argument.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple, Protocol

from elench.engine.kernel.proofs.facts import (
    ANY,
    BAD,
    CONSTRAINTS,
    ORDER,
    RAISED,
    RECEIVED,
    SEEN,
    SPENT,
    UNBOUNDED,
    Clause,
    match,
    one_more_spent,
    strictly,
)
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.unification import Given
from elench.engine.kernel.schedule import Rejected
from elench.engine.terms.term import EQUAL, App, Kind, Substitution, Term, Var, substitute, subterms, variables
from elench.engine.terms.unify import resolved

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


def require(condition: object, flaw: str) -> None:
    if not condition:
        raise Rejected(flaw)


class Proving:
    """One proof, with claims of its own. The obligation in hand `is_lighter` than `origin`, the claim that it is for."""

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
        self._unproved.clear()
        try:
            TopologicalSorter(self._level).prepare()
        except CycleError:
            raise Rejected("some claims lean on one another in a circle, with no loss of weight") from None
        for user, used in self._heavier:
            reached, pending = {used}, [used]
            for each in pending:
                pending += self._uses.get(each, set()) - reached
                reached.update(self._uses.get(each, ()))
            require(user not in reached, "a claim leans on itself, with premises that may weigh more")

    def _discharge(self, root: Clause, origin: int | None) -> Iterator[None]:
        pending = [(self.invariant.tidied(root), False)]
        while pending:
            clause, self.is_lighter = pending.pop()
            if clause and not self.invariant.is_given(clause.conclusion, clause):
                self.origin, step = origin, self.guide.step(clause, origin, self.is_lighter)
                require(step.rule.isalpha() and hasattr(self, f"_by_{step.rule}"), f"there is no rule {step.rule!r}")
                cases = ((each, self.is_lighter) for each in getattr(self, f"_by_{step.rule}")(clause, step))
                pending += [
                    (each if step.rule == "solved" else self.invariant.tidied(each), flag) for each, flag in cases
                ][::-1]
                yield

    # What the rules share

    def _premise(self, clause: Clause, place: int) -> App:
        require(0 <= place < len(clause.premises), "a step names a premise that is not there")
        return list(clause.premises)[place]

    def _require_present(self, terms: Iterable[Term], clause: Clause, normal: bool = True) -> None:
        """A term that a hint brings in must hold no name that might not exist. One for a fact must also be `normal`."""
        parts, rewritten = (
            (part for part in subterms(terms) if isinstance(part, App)),
            self.equations.rewritten if normal else (),
        )
        doubtful = {
            each for each in parts if each.head.kind is Kind.FRESH or each.head.tag == ANY or each.head in rewritten
        }
        require(
            not doubtful or doubtful <= set(subterms([clause.conclusion, *clause.premises])),
            "a step brings in a term of its own",
        )

    def _values(self, step: Step, clause: Clause) -> Substitution:
        values = {
            key: value for key, value in zip(step.terms[::2], step.terms[1::2], strict=True) if isinstance(key, Var)
        }
        require(
            all(key.type in (None, value.type) for key, value in values.items()),
            "a step gives a value of the wrong type",
        )
        self._require_present(values.values(), clause, normal=False)
        return values

    def _embedding(self, general: Clause, clause: Clause, step: Step) -> Substitution:
        """The substitution under which `general` has the clause's conclusion, the named premises, and true constraints."""
        facts, lifted, normal = list(clause.premises), self.invariant.lifted, self.equations.sums.normal
        pairs = [
            (each, lifted(facts[at], each.head))
            for each, at in zip(general.premises, step.places, strict=True)
            if at != WANTED
        ]
        pairs += [(general.conclusion, clause.conclusion)] * (general.conclusion is not BAD)
        if step.terms:
            values = self._values(step, clause)
            parts = (normal(substitute(part, values)) for part in subterms(each for each, _ in pairs))
            self._require_present(parts, clause)
            is_instance = all(normal(substitute(pattern, values)) is fact for pattern, fact in pairs)
        else:
            matched: dict[Term, Term] = {}
            is_instance = all(match(pattern, fact, matched) for pattern, fact in pairs)
            values = matched  # type: ignore[assignment]
        require(is_instance, "a clause does not subsume the one that it is named for")
        for each in general.constraints:
            require(
                self.invariant.constraints.entails(clause.constraints, substitute(each, values)),
                "a constraint does not follow",
            )  # type: ignore[arg-type]
        return values

    def _equated(self, clause: Clause, one: Term, other: Term) -> list[Clause]:
        return [self.invariant.instance(clause, each) for each in self.invariant.unifiers([(one, other)])]

    # Rules that end an obligation

    def _by_solved(self, clause: Clause, step: Step) -> Iterator[Clause]:
        """A solved clause gives the conclusion. What it wants of the attacker beyond the premises is still to show."""
        invariant, general = self.invariant, self.invariant.solved[step.number]
        if not invariant.setting.truthful:
            general = general._replace(conclusion=invariant.lifted(general.conclusion, clause.conclusion.head))
        values, whole = (
            self._embedding(general, clause, step),
            general.conclusion.args[0] if general.conclusion.args else None,
        )
        for premise in (each for each, at in zip(general.premises, step.places, strict=True) if at == WANTED):
            require(premise.head in invariant.knowing, "only what the attacker knows can be derived on the way")
            is_field = isinstance(whole, App) and invariant.is_data(whole.head) and premise.args[0] in whole.args
            is_real = is_field and premise.head is clause.conclusion.head
            require(is_real or not invariant.setting.truthful, "a derivation passes through what the attacker may lack")
            wanted = self.equations.sums.normal(substitute(premise, values))
            self._require_present([wanted] if step.terms or not all(map(values.get, premise.args)) else (), clause)
            yield clause._replace(conclusion=wanted)

    def _by_claim(self, clause: Clause, step: Step) -> list[Clause]:
        """A claim subsumes the obligation. One that concludes `bad` may, whatever the conclusion is."""
        if step.number not in self._claims:
            claim = self.guide.claims[step.number]
            self._claims[step.number] = claim._replace(premises=dict(claim.premises))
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

    # Rules that split it into cases

    def _by_resolve(self, clause: Clause, step: Step) -> Iterator[Clause]:
        """A premise is derivable, so its least derivation ends in one of its sources."""
        fact, was_lighter = self._premise(clause, step.places[0]), self.is_lighter
        event = fact.args[0] if fact.head is RAISED else None
        has_rules = (
            self.invariant.is_complete and isinstance(event, App) and event.head in self.invariant.setting.raised
        )
        require(has_rules or self.invariant.is_derived(fact.head), "a step resolves a premise that has no derivation")
        others, mark = dict(clause.premises), clause.premises[fact]
        del others[fact]
        for bindings, source, rest in self.invariant.sources(fact, step.terms[0] if step.terms else None):
            premises = dict(others)
            for each in source.premises if source else ():
                premises[each] = premises.get(each, 0) | strictly(mark)
            if rest:
                premises[rest] = premises.get(rest, 0) | mark
            self.is_lighter = was_lighter or (source is not None and not mark & UNBOUNDED)
            constraints = clause.constraints + (source.constraints if source else ())
            yield self.invariant.instance(Clause(premises, clause.conclusion, constraints), bindings)

    def _by_split(self, clause: Clause, step: Step) -> Iterator[Clause]:
        """A constraint holds, or it does not."""
        (constraint,) = step.terms
        assert isinstance(constraint, App)
        require(constraint.head in CONSTRAINTS - {EQUAL}, "a step splits on what is no constraint")
        self._require_present(constraint.args, clause, normal=False)
        yield clause._replace(constraints=(*clause.constraints, constraint))
        for case in self.invariant.constraints.negations(constraint):
            negated = clause._replace(
                constraints=(*clause.constraints, *(each for each in case.assumed if each.head is not EQUAL))
            )
            bound = [each for each in variables([constraint]) if each in case.bindings]
            for varied, values in self.equations.variants([resolved(each, case.bindings) for each in bound], Given({})):
                for solved in self.equations.exact.solve(zip(bound, values, strict=True), varied):
                    yield self.invariant.instance(negated, solved.bindings)

    def _by_same(self, clause: Clause, step: Step) -> list[Clause]:
        """One execution of an input takes one message. In one world, one of a `new` or an event has one past."""
        one, other = step.terms
        assert isinstance(one, App) and isinstance(other, App)
        self._require_present(step.terms, clause)
        is_input = one.head is RECEIVED and one in clause.premises and other in clause.premises
        is_name = one.head.kind is Kind.FRESH and not self.invariant.is_paired
        require(
            (is_input or is_name) and one.head is other.head and one.args[:-1] == other.args[:-1],
            "two terms need not be the same",
        )
        return self._equated(clause, one, other)

    def _by_matched(self, clause: Clause, step: Step) -> list[Clause]:
        """What the attacker has in two worlds is matched one to one, so one side of a premise tells of the other."""
        first, second = (self._premise(clause, at) for at in step.places)
        require(
            all(each.head in self.invariant.knowing for each in (first, second)),
            "only the attacker's messages are matched",
        )
        side = 0 if step.number else -1
        known, other = first.args[-1 - side], first.args[side]
        if first is not second:
            require(second.args[-1 - side] is known, "two premises do not agree on one side")
            return self._equated(clause, other, second.args[side])
        if self.invariant.is_plain(known, clause):
            return self._equated(clause, other, known)
        if isinstance(known, App) and self.invariant.is_data(known.head):
            return self._equated(clause, known.head.of(tuple(Var("field") for _ in known.args)), other)
        return self._equated(clause, self.equations.fresh("alike", known.type), other)

    # Rules that rewrite it

    def _by_keep(self, clause: Clause, step: Step) -> list[Clause]:
        """A premise held, even once it has been resolved. The term names the phase for which it is kept."""
        fact, (like,) = self._premise(clause, step.places[0]), step.terms
        require(self.invariant.is_derived(fact.head), "a step keeps a premise that is never resolved")
        assert isinstance(like, App)
        seen = SEEN(self.invariant.lifted(fact, like.head))
        return [
            clause._replace(
                premises=clause.premises | {seen: clause.premises[fact] & ORDER | clause.premises.get(seen, 0)}
            )
        ]

    def _by_combine(self, clause: Clause, step: Step) -> list[Clause]:
        """The attacker adds the summands that it has to the rest of the conclusion."""
        knows = clause.conclusion.head
        require(
            knows in self.invariant.knowing
            and all(self.invariant.is_given(knows(each), clause) for each in step.terms),
            "a summand is not given",
        )
        return [clause._replace(conclusion=knows(self.sums.without(clause.conclusion.args[0], step.terms)))]

    def _by_eliminate(self, clause: Clause, step: Step) -> list[Clause]:
        """The attacker takes the summands that it has out of a premise. The rest may be as late as any of them."""
        fact = self._premise(clause, step.places[0])
        givers = [self.invariant.giver(fact.head(each), clause.premises) for each in step.terms]
        require(
            fact.head in self.invariant.knowing
            and self.sums.sum_of(fact.args[0])
            and all(givers)
            and fact not in givers,
            "a summand is not a premise",
        )
        order, spent = ORDER, 0
        for mark in (mark for each, mark in clause.premises.items() if each is fact or each in givers):
            order, spent = order & mark, spent | mark & (SPENT | UNBOUNDED)
        paid = UNBOUNDED if spent >= SPENT or len(self.sums.open) > 1 else one_more_spent(spent)
        premises = {
            each: mark | paid & SPENT * (each in givers) for each, mark in clause.premises.items() if each is not fact
        }
        rest = fact.head(self.sums.without(fact.args[0], step.terms))
        self.is_lighter |= paid != UNBOUNDED
        return [clause._replace(premises=premises | {rest: premises.get(rest, 0) | order | paid})]

    def _by_change(self, clause: Clause, step: Step) -> list[Clause]:
        """A change of coordinates: a sum becomes a new variable, and the equation is solved for one of its summands."""
        unknown, message = step.terms
        self._require_present([message], clause)
        sum, theory = self.sums.sum_of(message), self.equations.sums
        rest = theory.coefficients(message, sum) if sum else {}
        times = rest.pop(unknown, 0)
        require(
            abs(times) == 1 and isinstance(unknown, Var) and unknown not in variables(rest),
            "a step is no change of coordinates",
        )
        assert sum and isinstance(unknown, Var)
        value = theory.total(
            {each: -times * its for each, its in rest.items()}
            | {self.equations.fresh("sum", sum.operator.type): times},
            sum,
        )
        return [self.invariant.instance(clause, {unknown: value})]
