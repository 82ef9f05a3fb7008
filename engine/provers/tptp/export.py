"""A model's clauses as a TPTP problem, whose conjecture is that a query is violated.

Every axiom is true of the model's own terms, so a refutation is a derivation from the clauses. Disequalities are kept
as `!=`, beside the axioms that tell free symbols apart. A first-order model may still equate two distinct messages,
so only with the disequalities left out does a saturation show that there is no derivation.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from elench.engine.kernel.proofs.facts import RECEIVED
from elench.engine.language.model.query import AnyOf, Comparison, Correspondence, Query
from elench.engine.language.problem import Problem
from elench.engine.provers.clauses.attacker import ATTACKER_NAME
from elench.engine.provers.clauses.clause import Abstraction, Clause, Origin
from elench.engine.provers.clauses.goals import Refutable, event_of, refutable
from elench.engine.provers.clauses.protocol import Translation
from elench.engine.provers.symbolic.constraints import Differ
from elench.engine.provers.tptp.names import STEP, Spellings, escaped, quoted
from elench.engine.provers.tptp.once import in_one_run, in_run, once_only
from elench.engine.terms.recognise import recognise
from elench.engine.terms.term import (
    SESSION,
    SUCCESSOR,
    App,
    Kind,
    Symbol,
    Term,
    Undecided,
    Var,
    subterms,
    unused_name,
    variables,
)

MOST_SYMBOLS = 2_000_000  # in one problem, once shared terms are written out
_NATURALS = (
    "is_nat(zero_nat)",
    "![X]: (is_nat(X) => is_nat(successor(X)))",
    "![X]: (is_nat(X) => at_most(X, X))",
    "![X, Y]: (at_most(X, Y) => at_most(X, successor(Y)))",
)


class Exported(NamedTuple):
    """Unless it `has_disequalities`, a saturation of the text shows that the clauses do not derive the goal."""

    text: str
    has_disequalities: bool


def obstacle(query: Query) -> str:
    """Why a query has no export, if it has none."""
    claim = query.claim
    if isinstance(claim, Correspondence) and isinstance(claim.conclusion, AnyOf) and not claim.conclusion.parts:
        return ""
    return "first-order provers are asked only secrecy and reachability queries"


def export(problem: Problem, queries: tuple[int, ...]) -> str:
    """A TPTP problem, for any number of sessions, of the first of the queries that has one."""
    for index in queries:
        if not obstacle(problem.model.queries[index]):
            return exported(problem, index).text
    raise Undecided("there is no secrecy or reachability query to state as the conjecture")


def exported(problem: Problem, index: int, disequalities: bool = True) -> Exported:
    problem, claim = problem.seen_by(problem.model.queries[index]), problem.model.queries[index].claim
    assert isinstance(claim, Correspondence)
    if problem.has_unwritten_laws:
        raise Undecided("no finite set of equations gives the laws of a prime group")
    if problem.theory.group:  # its unifier puts equations off in terms of operators that the model may lack
        problem = problem._replace(theory=recognise(problem.model.equations, problem.model.typed, fragments=False)[0])
    clauses, goal = _clauses(problem, claim)
    # Under equations, the provers miss attacks that they find without the extra argument.
    if intakes := [] if problem.model.equations else once_only(clauses):
        run = Var("run")
        clauses, goal = [in_one_run(each, intakes) for each in clauses], tuple(in_run(each, run) for each in goal)
    writer = _Writer(problem, disequalities)
    writer.comment(f"{problem.model.sources[-1].name}, query {index + 1}: {problem.model.queries[index].text}")
    writer.comment("The conjecture says that the query is violated. A refutation is only a candidate attack:")
    writer.comment("`elench explain LOG --model MODEL` replays it.")
    if intakes:
        lines = ", ".join(str(node.position.line) for node, _ in intakes)
        writer.comment(f"A fact's first argument lists what the inputs that run only once take (lines {lines}).")
    if problem.model.equations:
        writer.heading("Equations")
    for equation in problem.model.equations:
        writer.equation(equation.left, equation.right)
    for kinds, title in (
        (("initial", "attacker"), "The attacker"),
        (("predicate",), "Predicates"),
        (("protocol",), "The protocol. The predicate step is always true, and only tags a clause"),
    ):
        chosen = [each for each in clauses if each.origin.kind in kinds]
        if chosen:
            writer.heading(title)
        for clause in chosen:
            writer.clause(clause)
    conjecture = writer.conjecture(goal, claim.conditions)
    writer.background()
    writer.heading("The goal")
    writer.add("goal", conjecture, "conjecture")
    return Exported("\n".join(writer.lines) + "\n", bool(writer.compared))


def _clauses(problem: Problem, claim: Correspondence) -> Refutable:
    """What follows an output on a private channel waits for a listener, as it does in a run."""
    clauses, goal = refutable(problem, claim)
    if not any(each.origin.kind == "protocol" and _relation(each.conclusion) == "mess" for each in clauses):
        return Refutable(clauses, goal)
    events = frozenset(event_of(fact) for fact in claim.premises if fact.kind == "event")
    dropped = {RECEIVED, *problem.model.blocking_predicates}  # nothing concludes these
    waiting = [
        each._replace(premises=tuple(fact for fact in each.premises if fact.head not in dropped))
        for each in Translation(problem, Abstraction(events, precise=True)).clauses()
    ]
    return Refutable([*waiting, *(each for each in clauses if each.origin.kind != "protocol")], goal)


def _relation(fact: App) -> str:
    return fact.head.name.partition("_")[0] if fact.head.hidden else ""


class _Writer:
    def __init__(self, problem: Problem, disequalities: bool) -> None:
        self.theory, self.typed, self.disequalities = problem.theory, problem.model.typed, disequalities
        self.spell = Spellings(problem)
        self.lines: list[str] = []
        self.labels = Counter[str]()
        self.arities: dict[Symbol, int] = {}
        self.compared: list[tuple[Term, Term]] = []
        self.guarded: dict[str, None] = {}
        self.counts = False
        self.names: dict[Var, str] = {}
        self.stated: set[str] = set()
        self.room = MOST_SYMBOLS

    def comment(self, text: str) -> None:
        self.lines.append("% " + " ".join(text.split()).encode("unicode_escape").decode())

    def heading(self, title: str) -> None:
        self.lines += ["", f"% {title}"]

    def add(self, label: str, formula: str, role: str = "axiom", note: str = "") -> None:
        if role == "axiom" and formula in self.stated:
            return
        self.stated.add(formula)
        label = re.sub(r"[^A-Za-z0-9]+", "_", label).strip("_")
        self.labels[label] += 1
        name = label if self.labels[label] == 1 else f"{label}__{self.labels[label]}"
        self.lines.append(f"fof({name}, {role}, {formula})." + (f"  % {note}" if note else ""))

    def term(self, term: Term) -> str:
        if term.size > self.room:
            raise Undecided(f"its clauses have more than {MOST_SYMBOLS:,} symbols once they are written out")
        self.room -= 1
        if isinstance(term, Var):
            if term not in self.names:
                name = re.sub(r"^[^A-Za-z]+|[^A-Za-z0-9_]", "", term.name).capitalize() or "X"
                self.names[term] = unused_name(name, set(self.names.values()))
            return self.names[term]
        head, args = quoted(self.spell(term.head)), [self.term(arg) for arg in term.args]
        flattened = term.head.arity == 2 and len(args) > 2 and term.head.kind is Kind.CONSTRUCTOR
        self.arities[term.head] = 2 if flattened else len(args)
        if flattened:
            return "".join(f"{head}({arg}, " for arg in args[:-1]) + args[-1] + ")" * (len(args) - 1)
        return f"{head}({', '.join(args)})" if args else head

    def _closed(self, quantifier: str, body: str, bound: Iterable[Var] | None = None) -> str:
        names = [self.names.pop(each) for each in list(self.names if bound is None else bound) if each in self.names]
        return f"{quantifier}[{', '.join(names)}]: ({body})" if names else body

    def equation(self, left: Term, right: Term) -> None:
        self.add("equation", self._closed("!", f"{self.term(left)} = {self.term(right)}"))

    def clause(self, clause: Clause) -> None:
        origin = clause.origin
        is_step = origin.kind == "protocol" and _relation(clause.conclusion) != "listens"
        conditions = [f"{STEP}({quoted(escaped(origin.label))})"] * is_step
        conditions += map(self.term, clause.premises)
        conditions += [f"{self.term(left)} = {self.term(right)}" for left, right in clause.equal]
        conditions += [text for each in clause.differ for text in self._differ(each)]
        conditions += [text for each in clause.arithmetic for text in self._comparison(each)]
        conditions += self._guards([*clause.premises, clause.conclusion])
        body = self.term(clause.conclusion)
        body = f"({' & '.join(conditions)}) => {body}" if conditions else body
        label = "listener" if origin.kind == "protocol" and not is_step else _label(origin)
        self.add(label, self._closed("!", body), note=f"line {origin.position.line}" if origin.position else "")

    def conjecture(self, goal: tuple[App, ...], conditions: tuple[Comparison, ...]) -> str:
        parts = [*map(self.term, goal), *self._guards(goal)]
        of_goal = set(variables(goal))
        for condition in conditions:
            if of_goal.issuperset(variables([condition.left, condition.right])):  # the others are about times
                parts += self._comparison(condition)
        return self._closed("?", " & ".join(parts) or "$true")

    def _guards(self, terms: Iterable[Term]) -> list[str]:
        typed = [each for each in variables(terms) if self.typed and each.type not in (None, SESSION)]
        self.guarded |= dict.fromkeys(each.type for each in typed if each.type)
        return [f"{_type_test(each.type)}({self.term(each)})" for each in typed if each.type]

    def _differ(self, differ: Differ) -> list[str]:
        if not self.disequalities:
            return []
        self.compared += differ.pairs
        body = " | ".join(f"{self.term(left)} != {self.term(right)}" for left, right in differ.pairs) or "$false"
        universal = [each for each in self.names if each in differ.universal]
        return [f"({self._closed('!', body, universal)})"]

    def _comparison(self, comparison: Comparison) -> list[str]:
        operator, left, right = comparison.operator, comparison.left, comparison.right
        if operator == "<>":
            return self._differ(Differ(((left, right),)))
        if operator == "=":
            return [f"{self.term(left)} = {self.term(right)}"]
        if operator in ("not_nat", "subterm"):
            return []
        self.counts = True
        if operator == "is_nat":
            return [f"is_nat({self.term(left)})"]
        return [f"at_most({self.term(SUCCESSOR(left) if operator == '<' else left)}, {self.term(right)})"]

    def background(self) -> None:
        self.heading("Tags, and what the tests need")
        self.add("any_step", f"![Tag]: {STEP}(Tag)")
        for law in _NATURALS if self.counts else ():
            self.add("naturals", law)
        kinds = (Kind.CONSTRUCTOR, Kind.NAME, Kind.FRESH, Kind.EVENT, Kind.TABLE)
        heads = [each for each in self.arities if each.kind in kinds]
        for type in self.guarded:
            for head in heads:
                if head.type in (type, None):
                    self.add("typing", self._closed("!", f"{_type_test(type)}({self.term(self._general(head))})"))
        for first, second in self._distinct(heads):
            self.add("distinct", self._closed("!", f"{self.term(first)} != {self.term(second)}"))

    def _general(self, head: Symbol) -> App:
        return head.of(tuple(Var(f"x{at + 1}") for at in range(self.arities[head])))

    def _distinct(self, heads: list[Symbol]) -> Iterator[tuple[App, App]]:
        """Terms whose different heads no equation changes. A test of two variables is served by the names alone."""
        theory = self.theory
        if theory.collapsing:
            return
        free = [each for each in heads if each not in theory.interpreted and each not in theory.doubtful]
        free = [each for each in free if each is ATTACKER_NAME.head or not each.hidden]
        parts = list(subterms(side for pair in self.compared for side in pair))
        tested = {each.head for each in parts if isinstance(each, App)}
        if any(all(isinstance(side, Var) or side.head not in free for side in pair) for pair in self.compared):
            tested |= {each for each in free if each.kind is Kind.FRESH or not self.arities[each]}
        for at, first in enumerate(free):
            for second in free[at + 1 :]:
                if first in tested or second in tested:
                    yield self._general(first), self._general(second)


def _label(origin: Origin) -> str:
    subject = {"protocol": "step", "predicate": "clause"}.get(origin.kind, "attacker")
    return f"{subject} {origin.label}"


def _type_test(type: str) -> str:
    return quoted(f"is_a_{escaped(type)}")
