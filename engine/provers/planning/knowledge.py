"""Ground deduction: a recipe for a message, from the messages heard so far.

Heard messages are taken apart by the rules that give something back, and sums and powers by linear algebra. A message
is then composed from the parts. That is complete for the usual theories. For the others a search adds *hints*:
applications of public functions that its attack relies on.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from elench.engine.kernel.evaluate import FAILED, Evaluator
from elench.engine.kernel.schedule import Rejected, own_name
from elench.engine.language.problem import Problem
from elench.engine.provers.planning.linear import Span, add_to, natural_combination
from elench.engine.provers.symbolic.abilities import Ability, abilities, is_public
from elench.engine.terms.matching import Matcher
from elench.engine.terms.normal_forms import Sum, Vector, Word, under
from elench.engine.terms.term import App, Kind, Substitution, Symbol, Term, Var, projection, subterms, variables

Element = tuple[Word, Term]


class Knowledge:
    def __init__(self, problem: Problem, hints: Iterable[App] = ()) -> None:
        self.theory = problem.theory
        self.symbols = frozenset(problem.model.symbols)
        self.evaluator = Evaluator(problem)
        self.parts: dict[Term, Term] = {}  # each message that was heard or taken out of one, with its recipe
        # A rule such as f(g(x), g(y)) -> g(f(x, y)) would make ever larger parts, so it is left to the hints.
        self._abilities = [each for each in abilities(problem) if not each.grows()]
        self._anchors = [(each, anchor) for each in self._abilities for anchor in each.anchors()]
        self._attempts: list[tuple[Symbol, tuple[Term, ...], Substitution]] = [(h.head, h.args, {}) for h in hints]
        self._attempts += [(each.head, each.args, {}) for each in self._abilities if not each.anchors()]
        self._adding = [(each, anchor) for each in abilities(problem) if self._adds(each) for anchor in each.anchors()]
        self._reworkings: list[tuple[Ability, Substitution]] = []
        self._composed: dict[Term, Term | None] = {}
        self._spans: dict[Sum, tuple[list[Term], list[Vector], Span[Element]]] = {}
        self._saturated = False
        self._arithmetic = None
        if self.theory.group:
            from elench.engine.provers.planning.exponents.deduction import Deduction  # it loads flint

            self._arithmetic = Deduction(self.theory.group, self.parts, self._compose)

    def _adds(self, ability: Ability) -> bool:
        """Whether it is an equation whose result has a new sum in it."""
        if ability.head.kind is not Kind.CONSTRUCTOR or isinstance(ability.result, Var):
            return False
        return any(self.theory.sum_of(each) and each not in subterms(ability.args) for each in ability.result.args)

    def hear(self, message: Term, recipe: Term) -> None:
        if message in self.parts or (isinstance(message, App) and not message.args and is_public(message.head)):
            return
        self.parts[message] = recipe
        self._saturated = False
        self._composed.clear()
        self._spans.clear()
        assert isinstance(message, App)
        if message.head.data and message.head not in self.theory.interpreted:
            for index, arg in enumerate(message.args):
                self.hear(arg, projection(message.head, index)(recipe))
        elif message.head.data:
            for index in range(message.head.arity):
                part = projection(message.head, index)
                self._apply(part, (message,), (recipe,))
        for ability, anchor in self._anchors:
            if anchor.head is message.head or anchor.head in self.theory.interpreted:
                self._attempts += [(ability.head, ability.args, values) for values in self._matches(anchor, message)]
        for ability, anchor in self._adding:
            self._reworkings += [(ability, values) for values in self._matches(anchor, message)]

    def _matches(self, anchor: App, message: Term) -> Iterator[Substitution]:
        return Matcher(self.theory).matches([anchor], [message], {})

    def recipe(self, message: Term) -> Term | None:
        # A public channel is asked for at every output, and needs no deduction.
        if not (isinstance(message, App) and message.head.kind is Kind.NAME and not message.head.private):
            self.saturate()
        return self._compose(message)

    def saturate(self) -> None:
        while not self._saturated:
            self._saturated = True
            attempts, self._attempts = self._attempts, []
            failed = [each for each in attempts if not self._attempt(*each)]
            self._attempts = failed + self._attempts
            for sum in dict.fromkeys(self.theory.sums.values()):
                self._separate(sum)
            self._isolate()

    def _attempt(self, head: Symbol, patterns: tuple[Term, ...], values: Substitution) -> bool:
        for completed in self._completions(patterns, values):
            args = tuple(self.theory.instance(pattern, completed) for pattern in patterns)
            recipes = [recipe for arg in args if (recipe := self._compose(arg)) is not None]
            if len(recipes) == len(args):
                self._apply(head, args, tuple(recipes))
                return True
        return False

    def _completions(self, patterns: tuple[Term, ...], values: Substitution) -> Iterator[Substitution]:
        """Values for the variables that the anchor left open: from another part, or a name of the attacker's."""
        open_variables = [variable for variable in variables(patterns) if variable not in values]
        yield {**values, **{variable: own_name(0, variable.type) for variable in open_variables}}
        for pattern in patterns:
            if isinstance(pattern, App) and set(variables([pattern])) & set(open_variables):
                for part in list(self.parts):
                    for extended in self._fits(pattern, part, values):
                        yield from self._completions(patterns, extended)
                return

    def _fits(self, pattern: App, part: Term, values: Substitution) -> Iterator[Substitution]:
        if self._arithmetic:  # two unknown exponents fit in endless ways, and a hint names the one that is needed
            return Matcher(self.theory).matches([pattern], [part], values)
        return self.theory.match(pattern, part, values)

    def _apply(self, head: Symbol, args: tuple[Term, ...], recipes: tuple[Term, ...]) -> None:
        try:
            result = self.evaluator.apply(head, args)
        except Rejected:
            return
        if result is not FAILED:
            self.hear(result, head.of(recipes))

    def _separate(self, sum: Sum) -> None:
        """Take out each summand that some combination of known sums leaves alone."""
        if sum.kind != "monoid" and is_public(sum.operator):
            found = []
            for word, atom in {element: None for vector in self._span(sum)[1] for element in vector}:
                summand = self.theory.normal(under(word, atom))
                if summand not in self.parts and self._element((word, atom)) is None:
                    if (recipe := self._combined({(word, atom): 1}, sum)) is not None:
                        found.append((summand, recipe))
            for summand, recipe in found:
                self.hear(summand, recipe)

    def _isolate(self) -> None:
        """Take out each exponent and each base that arithmetic leaves alone."""
        if self._arithmetic and self._arithmetic.refresh():
            self._saturated = False
            self._composed.clear()
            self._spans.clear()
        elif self._arithmetic:
            for operand, recipe in list(self._arithmetic.isolated()):
                self.hear(operand, recipe)

    def _compose(self, message: Term) -> Term | None:
        if message in self.parts:
            return self.parts[message]
        if message not in self._composed:
            self._composed[message] = None  # a recipe never needs the message itself
            self._composed[message] = self._built(message)
        return self._composed[message]

    def _built(self, message: Term) -> Term | None:
        assert isinstance(message, App)
        head = message.head
        if self._arithmetic and self._arithmetic.group.heads(message):
            return self._arithmetic.recipe(message)
        zero_of = next((sum for sum in self.theory.sums.values() if sum.zero is message), None)
        if zero_of and (head.private or head not in self.symbols):
            return self._total([(own_name(0, head.type), 1), (own_name(0, head.type), -1)], zero_of)
        if head not in self.theory.sums and is_public(head):
            if head in self.theory.associative:
                return self._sequence(message.args, head)
            for form in self.theory.forms(message):
                recipes = [recipe for arg in form.args if (recipe := self._compose(arg)) is not None]
                if len(recipes) == len(form.args):
                    return head.of(tuple(recipes))
        sum = self.theory.sum_of(message)
        return self._combined(self.theory.vector(message, sum), sum) if sum else self._reworked(message)

    def _reworked(self, message: App) -> Term | None:
        """Made of a part by a rule that adds to a sum in it, as exp(exp(g, x), y) gives exp(g, x * y) for any y."""
        reworkings = self._reworkings
        fitting = [each for each in reworkings if getattr(each[0].result, "head", None) is message.head]
        if not fitting:
            return None
        # One within another might not end. What fails for want of that is forgotten afterwards.
        composed, self._composed, self._reworkings = self._composed, dict(self._composed), []
        try:
            for ability, values in fitting:
                for extended in Matcher(self.theory).matches([ability.result], [message], values):
                    args = tuple(self.theory.instance(each, extended) for each in ability.args)
                    recipes = [recipe for arg in args if arg.ground and (recipe := self._compose(arg)) is not None]
                    if len(recipes) == len(args) and self.theory.apply(ability.head, args) is message:
                        return ability.head.of(tuple(recipes))
            return None
        finally:
            self._reworkings, self._composed = reworkings, composed

    def _sequence(self, items: tuple[Term, ...], operator: Symbol) -> Term | None:
        for cut in range(1, len(items)):
            if (first := self._compose(self.theory.joined(items[:cut], operator))) is not None:
                if (rest := self._compose(self.theory.joined(items[cut:], operator))) is not None:
                    return operator(first, rest)
        return None

    # Sums

    def _element(self, element: Element) -> Term | None:
        word, atom = element
        if not word:
            return self._compose(atom)
        whole = self.theory.normal(under(word, atom))
        if whole in self.parts:
            return self.parts[whole]
        inner = self._element((word[1:], atom))
        if inner is None or not is_public(word[0].homomorphism.symbol):
            return None
        hole = Var("hole")
        shell = under(word[:1], hole)
        assert isinstance(shell, App)
        recipes = [recipe for arg in shell.args if (recipe := inner if arg is hole else self._compose(arg)) is not None]
        return shell.head.of(tuple(recipes)) if len(recipes) == len(shell.args) else None

    def _unknown_part(self, vector: Vector) -> Vector:
        return {element: count for element, count in vector.items() if self._element(element) is None}

    def _span(self, sum: Sum) -> tuple[list[Term], list[Vector], Span[Element]]:
        if sum not in self._spans:
            known = [part for part in self.parts if self.theory.sum_of(part) is sum]
            vectors = [self.theory.vector(part, sum) for part in known]
            span = Span([self._unknown_part(vector) for vector in vectors], 2 if sum.kind == "xor" else 0)
            self._spans[sum] = known, vectors, span
        return self._spans[sum]

    def _combined(self, target: Vector, sum: Sum) -> Term | None:
        known, vectors, span = self._span(sum)
        unknown = self._unknown_part(target)
        found = natural_combination(unknown, vectors, target) if sum.kind == "monoid" else span.combination(unknown)
        if found is None:
            return None
        recipes = [(self.parts[known[index]], count) for index, count in sorted(found.items())]
        rest = dict(target)
        for index, count in found.items():
            add_to(rest, vectors[index], -count, span.modulus)
        for element, count in rest.items():
            if (recipe := self._element(element)) is None:
                return None
            recipes.append((recipe, count))
        return self._total(recipes, sum)

    def _total(self, recipes: list[tuple[Term, int]], sum: Sum) -> Term | None:
        summands: list[Term] = []
        for recipe, count in recipes:
            if count < 0 and sum.kind != "xor":
                if sum.inverse is None or sum.inverse.private:
                    return None
                recipe = sum.inverse(recipe)
            summands += [recipe] * abs(count)
        if not summands or (len(summands) > 1 and sum.operator.private):
            return None
        total = summands.pop()
        for summand in reversed(summands):
            total = sum.operator(summand, total)
        return total
