"""A sure sign that the attacker cannot know a message, for queries that conclude `attacker(M)`.

A symbol *keeps* an argument if no rule or equation has a variable under that argument's position that it gives back
outside it. A private name that was only ever heard under such positions stays under one in all that the attacker
computes, so the attacker can neither know it nor build a term that has it in the open.
"""

from __future__ import annotations

from collections.abc import Iterator

from elench.engine.kernel.machine import Machine
from elench.engine.terms.term import App, Kind, Symbol, Term, Var, subterms, variables


def may_be_known(message: Term, heard: list[Term], machine: Machine) -> bool:
    model = machine.model
    rules: list[tuple[tuple[Term, ...], Term]] = [((each.left,), each.right) for each in model.equations]
    rules += [((each.right,), each.left) for each in model.equations]
    rules += [(rule.args, rule.result) for symbol in model.symbols for rule in symbol.rules]
    theory = machine.evaluator.theory
    rules += [((left,), right) for rules in theory.rules.values() for left, right in rules]
    # Their laws have consequences that no one equation shows, such as that two inverses cancel.
    cancelling = (*theory.sums, *theory.doubtful, *(theory.group.symbols if theory.group else ()))
    leaky = {(head, at) for head in cancelling for at in range(head.arity)}
    size = -1
    while size != len(leaky):
        size = len(leaky)
        for patterns, result in rules:
            given = {part for part in _in_the_open([result], leaky) if isinstance(part, Var)}
            for variable in given.difference(_in_the_open(list(patterns), leaky)):
                for part in subterms(patterns):
                    if isinstance(part, App):
                        leaky |= {(part.head, at) for at, arg in enumerate(part.args) if variable in variables([arg])}
    exposed = set(_in_the_open([*heard, *(result for _, result in rules)], leaky))
    # Under an equation a name may cancel, so only names reached through free symbols count.
    needed = _in_the_open([message], set())
    secret = (part for part in needed if isinstance(part, App) and (part.head.private or part.head.kind is Kind.FRESH))
    return all(name in exposed for name in secret if name.head.kind in (Kind.NAME, Kind.FRESH))


def _in_the_open(terms: list[Term], leaky: set[tuple[Symbol, int]]) -> Iterator[Term]:
    seen = set(terms)
    while terms:
        term = terms.pop()
        yield term
        if isinstance(term, App) and term.head.kind is not Kind.FRESH:
            for position, arg in enumerate(term.args):
                if arg not in seen and (term.head.data or (term.head, min(position, term.head.arity - 1)) in leaky):
                    seen.add(arg)
                    terms.append(arg)
