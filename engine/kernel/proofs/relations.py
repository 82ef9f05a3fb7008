"""What holds of a model's facts whatever its solved clauses are: how they last, and which messages are public."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import cycle

from elench.engine.kernel.proofs import attacker
from elench.engine.kernel.proofs.constraints import Constraints
from elench.engine.kernel.proofs.equations import Equations
from elench.engine.kernel.proofs.facts import (
    ANY,
    CONSTRAINTS,
    DIFFER,
    NO_MORE,
    RELATIONS,
    Clause,
    Instantiation,
    Premises,
    as_fact,
    made_up,
    relation,
    require,
)
from elench.engine.kernel.proofs.sums import Sums
from elench.engine.kernel.proofs.translation import Rule
from elench.engine.kernel.proofs.unification import Given
from elench.engine.kernel.schedule import own_name
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import (
    Claim,
    Correspondence,
    RealOrRandom,
    Unsupported,
    WeakSecrecy,
)
from elench.engine.language.model.sides import TEST_CHANNEL, sides_of
from elench.engine.language.problem import Problem
from elench.engine.terms.term import (
    EQUAL,
    ZERO,
    App,
    Kind,
    Substitution,
    Symbol,
    Term,
    Undecided,
    Var,
    substitute,
    subterms,
    variables,
)
from elench.engine.terms.unify import Pair, resolved


class Relations:
    """The relations of one process, or of the two that `claim` compares.

    `knowing` has the attacker's, by phase, and `acting` those of them that have rules. For each of those and of the
    tables', `earlier` has all that imply it.
    """

    def __init__(self, problem: Problem, claim: Claim, arithmetic: bool = False) -> None:
        self.problem, self.claim, self.equations = problem, claim, Equations(problem, arithmetic)
        self.constraints, self.sums = Constraints(self.equations), Sums(self.equations)
        self.sides, self.is_paired = sides_of(problem.model, claim), not isinstance(claim, Correspondence)
        if isinstance(claim, Unsupported):
            raise Undecided("the kernel has no rule for this query")
        others = set(self.equations.sums.interpreted)
        for sum in self.sums.open[:1]:
            others.difference_update([sum.operator, sum.inverse])
        self.theory, self.group = self.equations.theory, self.equations.sums.group
        is_mixed = self.group and (self.theory.sums or self.theory.associative)
        if self.equations.opaque or self.theory.collapsing or (self.is_paired and others) or is_mixed:
            raise Undecided("the kernel has no rule for resolution under these equations")
        nodes = [node for process in self.sides.processes for node in pi.nodes(process)]
        self.phases = sorted(
            {0, *problem.model.asked_phases, *[node.number for node in nodes if isinstance(node, pi.Phase)]}
        )
        # A weak secret is guessed after one world's run, in a phase of its own.
        self.guessing = relation("attacker2", self.phases[-1] + 1) if isinstance(claim, WeakSecrecy) else None
        name = "attacker2" if self.is_paired and not self.guessing else "attacker"
        self.knowing = [*[relation(name, each) for each in self.phases], *filter(None, [self.guessing])]
        # Under a sum, the combination that may break the match has a relation too, after all the others.
        self.comparing = relation("attacker2", self.phases[-1] + 2) if self.is_paired and self.sums.open else None
        self.acting, self.knowing = self.knowing, [*self.knowing, *filter(None, [self.comparing])]
        chains = self.knowing, *[[relation(name, each) for each in self.phases] for name in ("table", "table2")]
        self.earlier = {head: heads[: at + 1] for heads in chains for at, head in enumerate(heads)}
        self.types = attacker.types_of(problem)
        listed = variables([value for each in self.sides.secrets for value in each.among or ()])
        functions = [*attacker.computable(problem), *[own_name(1, each.type).head for each in listed]]
        functions += [TEST_CHANNEL] * isinstance(claim, RealOrRandom)
        self.names = [made_up(each) for each in self.types] or [made_up(None)]
        # A symbol that only a certificate has is not the attacker's, since no rule applies it.
        self._public = {each for each in (*functions, *self.names) if each.kind is not Kind.DESTRUCTOR}
        # Open sums and a prime group need no rules, since what is derivable is closed under them.
        functions = [each for each in functions if not (self.group and each in self.group.symbols)]
        self.functions = [each for each in functions if self.equations.sums.sums.get(each) not in self.sums.open]
        self.is_public = cache(self._is_public)

    def admitted(self, clause: Clause) -> Clause:
        """A copy of a certificate's clause, which must be written as the kernel's own are."""
        heads = {each.head for each in clause.constraints}
        require(heads <= CONSTRAINTS - {EQUAL}, "a clause has an unknown constraint")
        plain, differs = [[*subterms([t for t in clause.terms() if (t.head is DIFFER) == kind])] for kind in (0, 1)]
        require(
            not any(isinstance(t, App) and t.head.tag == ANY for t in plain), "a universal variable is out of place"
        )
        types = [each.type for each in plain + differs if isinstance(each, Var) or each.head.tag == ANY]
        require(self.theory.typed or not any(types), "a variable has a type where none counts")
        return clause.adding(())

    def is_derived(self, head: Symbol) -> bool:
        """Whether facts of this kind have derivations. The others are true of the run, or are not."""
        if head in RELATIONS:
            return RELATIONS[head][0].removesuffix("2") in ("attacker", "mess", "table", "listens")
        return head.kind is Kind.PREDICATE and not head.hidden and head not in self.problem.model.blocking_predicates

    def is_data(self, term: Term) -> bool:
        """Whether the attacker can both build the term from its fields and take it apart."""
        if isinstance(term, Var) or term.head not in self._public or not term.head.data:
            return False
        return term.head not in self.theory.interpreted or term.head in self.theory.associative

    def is_well_typed(self, term: App) -> bool:
        """Whether each argument is sure to have the type that the symbol asks for, where types count."""
        types = zip(term.args, cycle(term.head.argument_types) if self.theory.typed else (), strict=False)
        return all(type in (None, arg.type) for arg, type in types)

    def _is_public(self, term: Term) -> bool:
        if isinstance(term, Var) or term.head in self.names or any(term is each.zero for each in self.sums.open):
            return isinstance(term, App)
        return term.head in self._public and self.is_well_typed(term) and all(map(self.is_public, term.args))

    def is_plain(self, message: Term, clause: Clause) -> bool:
        """Whether the attacker has the message from the start: it is public, or a number."""
        if isinstance(message, Var) and any(each.head is NO_MORE for each in clause.constraints):
            return self.constraints.entails(clause.constraints, NO_MORE(ZERO(), message))
        return self.is_public(message)

    def lifted(self, fact: App, head: Symbol) -> App:
        """The fact in a later phase, if it lasts into that one. Otherwise it stays as it is."""
        is_lifted = fact.head is not head and fact.head in self.earlier.get(head, ())
        return head.of(fact.args * (head.arity // fact.head.arity)) if is_lifted else fact

    def giver(self, fact: App, premises: Premises) -> App | None:
        """A premise that states the fact, in its own phase or an earlier one."""
        for head in self.earlier.get(fact.head, [fact.head])[::-1]:
            if (premise := head.of(fact.args[: head.arity])) in premises and self.lifted(premise, fact.head) is fact:
                return premise
        return None

    def holder(self, head: Symbol, side: int, message: Term, premises: Premises) -> App | None:
        """A premise by which the attacker has the message in that world, in the phase of `head` or before."""
        for earlier in self.earlier[head][::-1]:
            for fact in premises if earlier is not self.comparing else ():
                if fact.head is earlier and fact.args[-side] is message:
                    return fact
        return None

    def is_given(self, fact: App, clause: Clause) -> bool:
        """Whether the fact is among the clause's premises, or the attacker has it from the start."""
        if fact.head in self.knowing and fact.args[0] is fact.args[-1] and self.is_plain(fact.args[0], clause):
            return True
        return self.is_derived(fact.head) and self.giver(fact, clause.premises) is not None

    def unifiers(self, pairs: Iterable[Pair]) -> list[Substitution]:
        """Unifiers that cover all the instances in normal form. An equation that is put off is left out."""
        return [case.bindings for case in self.equations.exact.solve(pairs, Given({}))]

    def instance(self, clause: Clause, bindings: Substitution) -> Clause:
        """The clause with the bindings applied, its variables numbered, and its sums in normal form."""
        clause = clause.mapped(Instantiation(bindings, clause.terms()).fact)
        return clause.mapped(self.equations.sums.normal) if self.equations.sums.interpreted else clause

    def apart(self, terms: Iterable[Term]) -> Callable[[Term], Term]:
        """A renaming to variables that no obligation has."""
        return partial(substitute, values={each: Var(f"y{at}", each.type) for at, each in enumerate(variables(terms))})

    def clauses(self, rule: Rule, marks: Sequence[int] = ()) -> Iterator[Clause]:
        """The variants of a rule. Its first premises get the marks."""
        found: set[object] = set()
        for bindings, assumed in self.equations.equal([], rule.given):
            value = partial(resolved, bindings=bindings, done={})
            constraints = [as_fact(value(each)) for each in assumed if each.head in CONSTRAINTS - {EQUAL}]
            constraints *= self.equations.is_faithful
            facts = rule.conclusion, *rule.premises, *[each for each in assumed if each.head not in CONSTRAINTS]
            normal = [self.theory.normal(value(each)) for each in facts]
            for case, (conclusion, *premises) in self.equations.variants(normal, Given({})):
                clause = Clause({}, as_fact(conclusion)).adding(premises, 0, constraints)
                for premise, mark in zip(premises, marks, strict=False):
                    clause = clause.adding([premise], mark)
                clause = self.instance(clause, case.bindings)
                if (key := (*clause.premises.items(), *clause[1:])) not in found:
                    found.add(key)
                    yield clause
