"""What the attacker can do beyond building terms: the rules of public destructors, and of public equations."""

from __future__ import annotations

from collections.abc import Container
from typing import NamedTuple

from elench.engine.language.problem import Problem
from elench.engine.terms.term import FAIL, App, Kind, Symbol, Term, Var, renaming, substitute, subterms


class Ability(NamedTuple):
    """A deduction of the attacker's: from `args`, applying `head` gives `result`."""

    head: Symbol
    args: tuple[Term, ...]
    result: Term

    def renamed(self) -> Ability:
        fresh = renaming([*self.args, self.result])
        return Ability(self.head, tuple(substitute(arg, fresh) for arg in self.args), substitute(self.result, fresh))

    def anchors(self) -> list[App]:
        """The parts of the arguments that it is worth taking from a heard message rather than building."""
        found = []
        for arg in self.args:
            for part in _buildable_down_to(arg):
                if not part.head.data and not part.ground and not is_buildable(self.result, _around(self.args, part)):
                    found.append(part)
        return list(dict.fromkeys(found))

    def builds(self) -> bool:
        """Whether the result is a new term, not a part of the arguments."""
        return not self.result.ground and not set(in_clear([self.result])) <= set(subterms(self.args))

    def grows(self) -> bool:
        return not self.result.ground and self.result.size > max((arg.size for arg in self.args), default=0)


def is_public(symbol: Symbol) -> bool:
    return not symbol.private and symbol.kind in (Kind.CONSTRUCTOR, Kind.DESTRUCTOR, Kind.NAME)


def is_buildable(term: Term, given: Container[Term]) -> bool:
    """Whether the term is made of the given ones with public symbols."""
    if term in given:
        return True
    return isinstance(term, App) and is_public(term.head) and all(is_buildable(arg, given) for arg in term.args)


def in_clear(terms: tuple[Term, ...] | list[Term]) -> list[Term]:
    """The terms, with data taken apart."""
    found: list[Term] = []
    for term in terms:
        found += in_clear(term.args) if isinstance(term, App) and term.head.data and is_public(term.head) else [term]
    return found


def _buildable_down_to(term: Term) -> list[App]:
    if isinstance(term, Var):
        return []
    return [term, *(part for arg in term.args for part in _buildable_down_to(arg) if is_public(term.head))]


def _around(args: tuple[Term, ...], anchor: App) -> set[Term]:
    """What the attacker must have had to build the arguments round an anchor."""
    found: set[Term] = set()
    for arg in in_clear(args):
        found.add(arg)
        if isinstance(arg, App) and arg is not anchor and anchor in subterms([arg]):
            found |= _around(arg.args, anchor)
    return found


def abilities(problem: Problem) -> list[Ability]:
    """The deductions that can give something that the attacker could not simply build."""
    return [each for each in public_rules(problem) if not is_buildable(each.result, set(in_clear(each.args)))]


def public_rules(problem: Problem) -> list[Ability]:
    """The rules of public destructors and equations that give a message."""
    rules = [
        Ability(symbol, rule.args, rule.result)
        for symbol in problem.model.symbols
        for rule in symbol.rules
        if FAIL() is not rule.result
    ]
    for group in problem.theory.rules.values():
        rules += [Ability(left.head, left.args, right) for left, right in group]
    return [each for each in rules if is_public(each.head)]
