"""The search for a finite model as a problem for plain Z3, with one `check-sat` for each query and domain."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import product

from elench.engine.kernel.conjunctions import Obligation
from elench.engine.kernel.proofs.finite import Obligations, claim_of
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model.query import Correspondence
from elench.engine.language.problem import Problem
from elench.engine.provers.z3.interpretations import interpreted, message_sort
from elench.engine.source import InputError
from elench.engine.terms.term import EQUAL, App, Kind, Symbol, Term, Var, subterms, variables

SIZES = 2, 4
INSTANCES = 1024  # of one clause. Z3 does far better on instances than on a quantifier
MILLISECONDS = 10_000
SYMBOLS = 2_000_000  # in one problem, once shared terms are written out

_HEADER = """\
; A search for finite models. Run: z3 FILE
; `sat` proves that the query's premises never hold, in any number of sessions. Any other answer proves nothing.
; Each query is tried with 2 and with 4 values. Add (get-model) after a (check-sat) to see the tables.
"""


def export(problem: Problem, queries: tuple[int, ...], sessions: int | None) -> str:
    """A finite model covers every number of sessions, so `sessions` plays no part."""
    asked = [index for index in queries if isinstance(problem.model.queries[index].claim, Correspondence)]
    if not asked:
        raise InputError("there is no secrecy, reachability or correspondence query to export")
    parts = [_HEADER]
    for index in asked:
        try:
            required = Obligations(problem, claim_of(problem, index).premises).of(index, "sessions")
        except Rejected as refusal:
            raise InputError(f"cannot export to smt2: {refusal}") from None
        if sum(fact.size for each in required for fact in each.facts) > SYMBOLS:
            raise InputError("the model is too large to export to smt2")
        for size in SIZES:
            body = "".join(_Writer(problem, required).lines(size))
            parts.append(f"\n{_comment(f'Query {index + 1}: {problem.model.queries[index].text}')}")
            parts.append(f'(set-option :timeout {MILLISECONDS})\n(echo "query {index + 1}, {size} values")\n')
            parts.append(f"{message_sort(size)}{body}(check-sat)\n(reset)\n")
    return "".join(parts)


def _comment(text: str) -> str:
    return f"; {ascii(' '.join(text.split()))[1:-1]}\n"


class _Writer:
    """Writes SMT-LIB. Each name of the model ends in a number, so that none clashes with another or with a keyword."""

    def __init__(self, problem: Problem, required: list[Obligation]) -> None:
        self.required, self.fixed = required, interpreted(problem.theory)
        self.names: dict[Symbol | Var, str] = {EQUAL: "="}
        self.names.update((symbol, each.function) for symbol, each in self.fixed.items())

    def lines(self, size: int) -> Iterator[str]:
        yield from (f"\n{source}" for source in dict.fromkeys(each.source() for each in self.fixed.values()))
        yield "\n"
        parts = subterms(fact for each in self.required for fact in each.facts)
        for symbol in dict.fromkeys(part.head for part in parts if isinstance(part, App)):
            if symbol not in self.names:
                result = "Bool" if symbol.kind is Kind.PREDICATE else "Message"
                yield f"(declare-fun {self._name(symbol)} ({' '.join(['Message'] * symbol.arity)}) {result})\n"
        for number, each in enumerate(self.required, 1):
            yield _comment(each.label)
            yield from self._assertion(each, f"rule-{number}", size)

    def _name(self, named: Symbol | Var) -> str:
        if named not in self.names:
            spelling = re.sub(r"^(?![A-Za-z])", "_", re.sub(r"[^A-Za-z0-9_]", "_", named.name or "tuple"))
            self.names[named] = f"{spelling}.{len(self.names)}"
        return self.names[named]

    def _assertion(self, obligation: Obligation, name: str, size: int) -> Iterator[str]:
        text = self._term(obligation.conclusion) if obligation.conclusion else "false"
        if obligation.premises:
            text = f"(=> {' '.join(map(self._term, obligation.premises))} {text})"
        bound = [f"({self._name(each)} Message)" for each in variables(obligation.facts)]
        if not bound:
            yield f"(assert {text})\n"
        elif size ** len(bound) > INSTANCES:
            yield f"(assert (forall ({' '.join(bound)}) {text}))\n"
        else:
            values = [f"#b{value:0{size.bit_length() - 1}b}" for value in range(size)]
            instances = (f"({name} {' '.join(args)})" for args in product(values, repeat=len(bound)))
            yield f"(define-fun {name} ({' '.join(bound)}) Bool {text})\n(assert (and {' '.join(instances)}))\n"

    def _term(self, term: Term) -> str:
        if isinstance(term, Var):
            return self._name(term)
        name, args = self._name(term.head), [self._term(arg) for arg in term.args]
        while len(args) > term.head.arity == 2:
            args[:2] = [f"({name} {args[0]} {args[1]})"]
        return f"({name} {' '.join(args)})" if args else name
