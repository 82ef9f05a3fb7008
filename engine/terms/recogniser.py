"""Turn a model's equations into a theory, and say how each was understood. None is dropped silently.

Sums come first, then their homomorphisms, then permutations. What is left is oriented into rewrite rules under one
path order, and completed for a few rounds. If that leaves a critical pair open, its symbols are marked doubtful, and
the kernel will not rely on two terms with those symbols being different.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from elench.engine.terms import shapes
from elench.engine.terms.confluence import MeteredTheory, close_permutations, unjoined_pairs
from elench.engine.terms.fragments import Fragment
from elench.engine.terms.matching import Matcher
from elench.engine.terms.normal_forms import Rewrite, Sum
from elench.engine.terms.order import Precedence, decreasing
from elench.engine.terms.partial_group import PartialGroup
from elench.engine.terms.prime_group import Operators, located
from elench.engine.terms.term import App, Kind, Symbol, Term, Undecided, Var, substitute, subterms, variables
from elench.engine.terms.theory import Equation, Theory
from elench.engine.terms.unify import renamed

COMPLETION_RULES = 6
_SUM_NAMES = {"xor": "exclusive or", "group": "an abelian group", "monoid": "associative and commutative"}


class Reading(NamedTuple):
    """How an equation was read. `law` is a short code for programs, and `meaning` a phrase for people."""

    equation: Equation
    law: str
    meaning: str


class Recogniser:
    """Reads equations in stages: perhaps `add_group`, then `find_sums`, perhaps `add_partial`, and `finished`."""

    def __init__(self, equations: Sequence[Equation], typed: bool) -> None:
        self.theory: Theory = MeteredTheory(equations, typed)
        self.given = self.equations = equations
        self.readings: dict[Equation, tuple[str, str]] = {}
        self.precedence: Precedence = frozenset()

    def finished(self) -> tuple[Theory, list[Reading]]:
        self._find_homomorphisms()
        self._find_permutations()
        try:
            self._find_rules()
            self._complete()
            for each in [each for each, (law, _) in self.readings.items() if law == "not-understood"]:
                self._doubt(self.theory.normal(each.left), self.theory.normal(each.right))  # a rule may remove a head
        except Undecided as reason:
            self._abandon_rules(str(reason))
        self._close_permutations()
        self._tell_doubts()
        theory = Theory()
        vars(theory).update({name: getattr(self.theory, name) for name in vars(theory)})  # without the meter
        if theory.group:
            theory.add_group(theory.group.operators)
        if theory.partial and theory.fragment:
            theory.partial = PartialGroup(theory.fragment, theory)
        return theory, [Reading(each, *self.readings[each]) for each in self.given]

    def _unread(self) -> list[Equation]:
        return [each for each in self.equations if each not in self.readings]

    def add_group(self, operators: Operators, is_field: bool = False) -> None:
        """No other law may touch its operators, though one may abbreviate a term that has them.

        With `is_field`, an equation that fails only where it divides by nought is taken to mean the field's law.
        """
        self.theory.add_group(operators)
        assert self.theory.group
        own = self.theory.group.symbols
        for each in self.equations:
            sides = [side for side in each[:2] if any(getattr(part, "head", None) in own for part in subterms([side]))]
            ways = shapes.both_ways(each.left, each.right)
            names = {part: Symbol(part.name, Kind.NAME)() for part in variables(each[:2])}
            with located(each.position):
                holds = sides and self._holds(each)
                generic = Equation(substitute(each.left, names), substitute(each.right, names))
                holds_generically = sides and is_field and self._holds(generic)
            if holds:
                self.readings[each] = "implied", "follows from the laws of the group"
            elif holds_generically:
                inv, nought = operators.inv.name, operators.nought.name
                self.readings[each] = "field", f"{inv} is read as the inverse in a field, in which {nought} has none"
            elif sides and not any(side not in sides and shapes.is_definition(side, other) for side, other in ways):
                self.theory.collapsing = True
                self.readings[each] = "not-understood", "adds to the laws of the group"
        self.equations = self._unread()

    def add_partial(self, fragment: Fragment) -> None:
        theory, its = self.theory, fragment.operators
        theory.fragment, theory.partial = fragment, PartialGroup(fragment, theory)
        for head in its.of_exponents if fragment.is_ring else ():
            theory.sums.pop(head, None)
        theory.changed()
        self.readings |= {each: ("exponents", "") for each in self._unread() if self._holds(each)}
        theory.doubtful |= {*its.of_elements, *its.of_exponents}

    def find_sums(self) -> None:
        shaped = [(each, shapes.regrouping(each.left, each.right)) for each in self.equations]
        for operator in dict.fromkeys(shape[0] for _, shape in shaped if shape):
            own = [(each, shape[1], shape[2]) for each, shape in shaped if shape and shape[0] is operator]
            commutative = any(len(before) == 2 for _, before, _ in own)
            triples = [(each, before, after) for each, before, after in own if len(before) == 3]
            # With commutativity, any law that changes which two of three operands are bracketed gives associativity.
            if commutative and any(_bracketed(each.left) != _bracketed(each.right) for each, _, _ in triples):
                self._add_sum(operator, [each for each, _, _ in own])
            elif associative := [each for each, before, after in triples if before == after]:
                self.theory.associative.add(operator)
                self.readings |= dict.fromkeys(associative, ("associative", f"{operator.name} is associative"))
        self.theory.changed()

    def _add_sum(self, operator: Symbol, laws: list[Equation]) -> None:
        units = {each: unit for each in self.equations if (unit := shapes.unit_of(*each[:2], operator))}
        zero = next(iter(units.values()), None)
        squares = {each: square for each in self.equations if (square := shapes.square_of(*each[:2], operator))}
        inverses = {each: found for each in self.equations if (found := shapes.inverse_of(*each[:2], operator))}
        cancelling = [each for each in self.equations if shapes.cancels(*each[:2], operator)]
        # Cancellation makes x + x, or x - x, a zero even if the model never names one.
        unnamed = _unnamed_zero(operator)
        if cancelling or (zero and zero in squares.values()):
            sum = Sum("xor", operator, zero or next(iter(squares.values()), unnamed))
        elif inverse := next((found[0] for found in inverses.values() if found[1] in (None, zero)), None):
            named = next((found[1] for found in inverses.values() if found[1]), unnamed)
            sum = Sum("group", operator, zero or named, inverse)
            self.theory.sums[inverse] = sum
        else:
            sum = Sum("monoid", operator, zero)
        self.theory.sums[operator] = sum
        self.theory.changed()
        meaning = f"{operator.name} is {_SUM_NAMES[sum.kind]}"
        meaning += f", with neutral element {sum.zero.head.name}" if sum.zero else ""
        meaning += f" and inverse {sum.inverse.name}" if sum.inverse else ""
        for each in [*laws, *units, *squares, *inverses, *cancelling]:
            if self._holds(each):
                self.readings[each] = "ac" if sum.kind == "monoid" else sum.kind, meaning

    def _find_homomorphisms(self) -> None:
        for each in self._unread():
            found = shapes.homomorphism_of(each.left, each.right, self.theory.sums)
            if found and found.symbol not in self.theory.interpreted:
                self.theory.homomorphisms[found.symbol] = found
                self.theory.changed()
                source, target = found.source.operator.name, found.target.operator.name
                over = f"of {source}" if source == target else f"from {source} to {target}"
                self.readings[each] = "homomorphism", f"{found.symbol.name} is a homomorphism {over}"

    def _find_permutations(self) -> None:
        for each in self._unread():
            left, right = each.left, each.right
            is_circular = shapes.keeps_size(left, right, self.theory.sums) and not self._directions(left, right)
            if self._holds(each) or not (is_circular or shapes.is_permutation(left, right)):
                continue
            assert isinstance(left, App) and isinstance(right, App)
            if left.head in self.theory.interpreted and left.head not in self.theory.permutations:
                continue
            known = self.theory.permutations.setdefault(left.head, [])
            known.append(Rewrite(left, right))
            if not _same_rule(Rewrite(left, right), Rewrite(right, left)):
                known.append(Rewrite(right, left))
            self.theory.changed()
            if shapes.swaps_exponents(left, right):
                self.readings[each] = "diffie-hellman", f"two arguments of {left.head.name} commute (Diffie-Hellman)"
            elif len(left.args) == 2 and left.args == right.args[::-1] and left.size == 3:
                self.readings[each] = "commutative", f"{left.head.name} is commutative"
            else:
                self.readings[each] = "permutation", f"the arguments of {left.head.name} may be rearranged"

    def _close_permutations(self) -> None:
        for head, known in self.theory.permutations.items():
            if not all(self._matched_exactly(rule.left) for rule in known):
                self.theory.doubtful.add(head)
            if head in self.theory.doubtful or not close_permutations(self.theory, head):
                self.theory.unclosed.add(head)

    def _tell_doubts(self) -> None:
        for each, (law, meaning) in self.readings.items():
            doubted = [side.head for side in each[:2] if isinstance(side, App) and side.head in self.theory.doubtful]
            is_expected = self.theory.fragment and doubted and doubted[0] in self.theory.fragment.operators
            if doubted and law != "not-understood" and not is_expected:
                self.readings[each] = law, f"{meaning}, but the laws of {doubted[0].name} could not be completed"

    def _matched_exactly(self, pattern: App) -> bool:
        matcher = Matcher(self.theory)
        next(matcher.matches([pattern], [pattern], {}), None)
        return not matcher.guessed

    def _abandon_rules(self, reason: str) -> None:
        """The path order ignores the other laws, so rules that decrease in it can still loop by way of them."""
        self.theory.rules = {}
        self.theory.changed()
        for each in self.equations:
            if each not in self.readings or self.readings[each][0] in ("rewrite", "implied"):
                self._doubt(each.left, each.right)
                self.readings[each] = "not-understood", f"cannot be used, since {reason}"

    def _find_rules(self) -> None:
        # The rules with one possible direction go first, so that they decide the direction of the others.
        for each in sorted(self._unread(), key=lambda each: len(self._directions(each.left, each.right))):
            if self._holds(each):
                self.readings[each] = "implied", "follows from the other equations"
            elif rule := self._add_rule(self.theory.normal(each.left), self.theory.normal(each.right)):
                self.readings[each] = "rewrite", _rule_meaning(rule)
            else:
                self._doubt(each.left, each.right)
                self.readings[each] = "not-understood", "cannot be made into a rewrite rule that stops"

    def _holds(self, equation: Equation) -> bool:
        return self.theory.normal(equation.left) is self.theory.normal(equation.right)

    def _directions(self, left: Term, right: Term) -> list[tuple[Rewrite, Precedence]]:
        found = []
        for side, other in shapes.both_ways(left, right):
            extended = decreasing(side, other, self.precedence)
            # Patterns and the attacker take data apart, so its shape must last; so must a zero.
            lasting = side.head.data or bool(self.theory.group and side.head in self.theory.group.symbols)
            lasting = lasting or any(side is sum.zero for sum in self.theory.sums.values())
            if extended is not None and not lasting and side.head.kind is Kind.CONSTRUCTOR:
                found.append((Rewrite(side, other), extended))
        # Arguments are compared in another order than from the left only where nothing else will do.
        plain = [each for each in found if not any(type(low) is int and low for _, low in each[1] - self.precedence)]
        return sorted(plain or found, key=lambda each: self._awkwardness(each[0]))

    def _awkwardness(self, rule: Rewrite) -> tuple[bool, bool, bool, int, str]:
        left, right = rule
        linear = self.theory.sum_of(left) is not None
        recurs = any(isinstance(part, App) and part.head is left.head for part in subterms([right]))
        return linear, not shapes.is_definition(left, right), recurs, right.size - left.size, left.head.name

    def _add_rule(self, left: Term, right: Term) -> Rewrite | None:
        directions = self._directions(left, right)
        if not directions:
            return None
        if len(directions) > 1:
            directions.sort(key=lambda each: self._trouble_with(each[0]))
        rule, self.precedence = directions[0]
        self.theory.rules.setdefault(rule.left.head, []).extend(self._with_extensions(rule))
        self.theory.changed()
        self._settle_ground_parts()
        sum = self.theory.sum_of(rule.left)
        if sum and (sum.kind != "monoid" or rule.left.head in self.theory.homomorphisms):
            self._doubt(*rule)  # cancellation or collection can hide the left side
        elif not self._matched_exactly(rule.left):
            self._doubt(*rule)
        return rule

    def _settle_ground_parts(self) -> None:
        """Put each ground part of a left side into normal form. The matcher reads it so, and variants as written."""
        theory = self.theory

        def settled(term: Term) -> Term:
            if isinstance(term, Var) or term.ground:
                return theory.normal(term)
            return term.head.of(tuple(map(settled, term.args)))

        for head, rules in [*theory.rules.items()]:
            theory.rules[head] = [Rewrite(head.of(tuple(map(settled, left.args))), right) for left, right in rules]
            if theory.rules[head] != rules:
                theory.changed()
                return self._settle_ground_parts()
        for head, rules in theory.permutations.items():
            parts = (part for part in subterms(side for rule in rules for side in rule) if part.ground)
            if any(
                isinstance(part, App) and part.head in theory.rules and theory.normal(part) is not part
                for part in parts
            ):
                theory.doubtful.add(head)
        return None

    def _trouble_with(self, rule: Rewrite) -> tuple[bool, int]:
        rules = self.theory.rules
        self.theory.rules = {**rules, rule.left.head: [*rules.get(rule.left.head, ()), rule]}
        self.theory.changed()
        open_pairs = len(unjoined_pairs(self.theory, rule))
        self.theory.rules = rules
        self.theory.changed()
        return self.theory.sum_of(rule.left) is not None, open_pairs

    def _with_extensions(self, rule: Rewrite) -> list[Rewrite]:
        """A rule with its extensions, by which it applies to part of a sum or a sequence (Peterson and Stickel
        1981)."""
        left, right = rule
        head = left.head
        before, after = Var("before", head.type), Var("after", head.type)
        contexts: list[tuple[tuple[Term, ...], tuple[Term, ...]]] = [((), ())]
        if head in self.theory.associative:
            contexts += [((before,), ()), ((), (after,)), ((before,), (after,))]
        elif head in self.theory.sums and head is self.theory.sums[head].operator:
            contexts += [((), (after,))]
        joined = self.theory.joined
        return [Rewrite(head(*pre, *left.args, *post), joined((*pre, right, *post), head)) for pre, post in contexts]

    def _complete(self) -> None:
        added: list[Rewrite] = []
        while pairs := unjoined_pairs(self.theory):
            certain = [pair[:2] for pair in pairs if pair.certain and len(added) < COMPLETION_RULES]
            certain.sort(key=lambda pair: pair[0].size + pair[1].size)
            rule = self._add_rule(*certain[0]) if certain else None
            if rule is None:
                self.theory.doubtful.update(each.left.head for each in added)
                for one, two, sure, head in pairs:
                    self.theory.doubtful.add(head)
                    if sure and (directions := self._directions(one, two)):
                        self.theory.doubtful.add(directions[0][0].left.head)
                    elif sure or (self.theory.group and any(map(self.theory.group.heads, (one, two)))):
                        self._doubt(one, two)
                self._withdraw(added[1:])
                return
            added.append(rule)

    def _withdraw(self, rules: list[Rewrite]) -> None:
        """A completion that does not end makes ever larger rules, which would only slow the searches down."""
        for rule in rules:
            kept = self.theory.rules[rule.left.head]
            kept[:] = [each for each in kept if each != rule]
        self.theory.rules = {head: kept for head, kept in self.theory.rules.items() if kept}
        self.theory.changed()

    def _doubt(self, left: Term, right: Term) -> None:
        if isinstance(left, Var) and isinstance(right, Var):
            self.theory.collapsing = True
        for side, other in ((left, right), (right, left)):
            if isinstance(side, Var):
                self.theory.collapsing |= side not in variables([other])
            elif self.theory.group and self.theory.group.heads(side):
                self.theory.collapsing = True  # one more law of a field makes its atoms equal
            elif self.theory.sum_of(side):
                self.theory.doubtful.update(part.head for part in subterms([side]) if isinstance(part, App))
            else:
                self.theory.doubtful.add(side.head)


@cache
def _unnamed_zero(operator: Symbol) -> App:
    """One term for every theory of the operator, since a theory's normal forms are also read in its cover."""
    return Symbol("zero", Kind.CONSTRUCTOR, (), operator.type, private=operator.private, tag=operator.name)()


def _bracketed(term: Term) -> frozenset[Term]:
    assert isinstance(term, App)
    return frozenset(next(arg.args for arg in term.args if isinstance(arg, App)))


def _same_rule(one: Rewrite, other: Rewrite) -> bool:
    return next(Theory().match_all(tuple(renamed(one)), tuple(other), {}), None) is not None


def _rule_meaning(rule: Rewrite) -> str:
    left, right = rule
    name = left.head.name
    inner = next((arg for arg in left.args if isinstance(arg, App) and arg.args), None)
    if shapes.is_definition(left, right) and isinstance(right, App):
        blocks = {arg.head if isinstance(arg, App) else None for arg in right.args}
        if right.head.data and len(blocks) == 1 and None not in blocks and len(right.args) > 1:
            return f"{name} encrypts each block on its own (ECB)"
        return f"{name} abbreviates a term, and is replaced by it"
    if inner is not None and isinstance(right, App) and len(left.args) == 1 and 1 < len(right.args) < len(inner.args):
        prefix = len(right.args) - 1
        if right.args[:prefix] == inner.args[:prefix] and right.args[-1] is inner.args[-1] and not right.head.data:
            return f"{name} cuts {inner.head.name} down to an encrypted prefix (CBC)"
    if inner is not None and (isinstance(right, Var) or (right.head.data and right.args and right.size < left.size)):
        return f"{name} undoes {inner.head.name}"
    if inner is not None and isinstance(right, App) and right.head is inner.head:
        if any(isinstance(arg, App) and arg.head is left.head for arg in right.args):
            return f"{name} and {inner.head.name} are homomorphic; {name} is moved inside"
    return f"a rewrite rule for {name}"
