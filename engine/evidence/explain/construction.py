"""How the attacker obtains a message: its recipe, told from the messages heard up to the whole."""

from __future__ import annotations

from elench.engine.evidence.explain.equations import Laws
from elench.engine.evidence.explain.naming import LONG_OPERAND, Naming
from elench.engine.evidence.report.trace import Trace
from elench.engine.evidence.wording import because, series
from elench.engine.kernel.evaluate import Evaluator
from elench.engine.kernel.schedule import is_own_name
from elench.engine.kernel.signature import projected_field
from elench.engine.language.problem import Problem
from elench.engine.terms.term import SUCCESSOR, App, Kind, Term, number_of, subterms

_SHORT = 32  # characters: a longer message is referred to by its step


class Constructions:
    """Tells how the attacker builds each message. What was told for one step is only referred to at later ones."""

    def __init__(self, problem: Problem, trace: Trace, naming: Naming, laws: Laws) -> None:
        self.evaluator = Evaluator(problem)
        self.theory = problem.theory
        self.intruder = trace.intruder
        self.naming = naming
        self.laws = laws
        self._heard: dict[Term, int] = {}
        self._values: dict[Term, Term] = {}
        for entry in trace.entries:
            if entry.step.heard and entry.step.message:
                self._heard[entry.step.heard], self._values[entry.step.heard] = entry.number, entry.step.message
        self._obtained: dict[Term, int] = {}  # each recipe that was told, with the step at which
        self._channels: set[Term] = set()
        self._simplest: dict[Term, Term] = {}  # by value
        self._letters: dict[Term, str] = {}  # for the long operands of a formula, by value
        self._step = 0
        self._told: set[Term] = set()
        self._sentences: list[str] = []

    def told(self, recipe: Term, step: int) -> list[str]:
        self._step, self._told, self._sentences = step, set(), []
        recipe = self._shortened(recipe, {})
        if recipe in self._heard:
            return [f"{self.intruder} heard it at step {self._heard[recipe]}."]
        self._tell(recipe, whole=True)
        return self._sentences

    def of_channel(self, recipe: Term, step: int) -> list[str]:
        """How the attacker gets a channel. Nothing for one that it has used before."""
        if recipe in self._channels:
            return []
        self._channels.add(recipe)
        self._step, self._told, self._sentences = step, set(), []
        self._tell(self._shortened(recipe, {}))
        return [*self._sentences, f"So {self.intruder} can use the channel {self._text(recipe)}."]

    def _shortened(self, recipe: Term, done: dict[Term, Term]) -> Term:
        """Leave out a detour to a value that an earlier recipe, or a part of this one, has given."""
        if recipe not in done:
            assert isinstance(recipe, App)
            rebuilt = recipe.head.of(tuple([self._shortened(arg, done) for arg in recipe.args]))
            known = self._simplest.setdefault(self._value(recipe), rebuilt)
            done[recipe] = self._simplest[self._value(recipe)] = known if known.size < rebuilt.size else rebuilt
        return done[recipe]

    def _value(self, recipe: Term) -> Term:
        if recipe not in self._values:
            assert isinstance(recipe, App)
            self._values[recipe] = self.evaluator.apply(recipe.head, tuple([self._value(arg) for arg in recipe.args]))
        return self._values[recipe]

    def _text(self, recipe: Term) -> str:
        return self.naming.text(self._value(recipe))

    def _tell(self, recipe: Term, whole: bool = False) -> None:
        assert isinstance(recipe, App)
        if recipe in self._told:
            return
        self._told.add(recipe)
        if recipe in self._heard:
            self._sentences.append(f"{self._text(recipe)} is the message of step {self._heard[recipe]}.")
        elif is_own_name(recipe):
            self._sentences.append(f"{self._text(recipe)} is a value that {self.intruder} makes up.")
        elif self._is_public(recipe):
            self._sentences.append(self._publicity([recipe]))
        elif recipe in self._obtained and not self._is_field_of_heard(recipe):
            self._sentences.append(f"{self._text(recipe)} was obtained at step {self._obtained[recipe]}.")
        else:
            self._obtained.setdefault(recipe, self._step)
            self._sentences.append(self._application(recipe, whole))

    def _application(self, recipe: App, whole: bool) -> str:
        if projected_field(recipe.head):
            return f"{self._text(recipe)} is {self._field(recipe)}."
        if self.naming.notation.heads(recipe):
            return self._formula(recipe)
        if self._is_plain(recipe):
            return self._composition(recipe, whole)
        operands = self._leaves(recipe) if recipe.head in self.theory.sums else list(recipe.args)
        references = {self._value(each): text for each in operands if (text := self._reference(each, recipe))}
        for operand in operands:
            if self._value(operand) not in references:
                self._tell(operand)
        written = self._written(recipe)
        computed = f"{self._text(recipe)} = {self.naming.text(written, references, expand=True)}"
        if recipe.head.kind is not Kind.CONSTRUCTOR:
            lines = {rule.line for rule in recipe.head.rules}
            return f"{computed}, by the rule on line {min(lines)}." if len(lines) == 1 else f"{computed}."
        reasons = self.laws.reasons(written)
        return f"{computed}, because {because(reasons)}." if reasons else f"{computed}."

    def _formula(self, recipe: App) -> str:
        """Arithmetic in the group, told as one formula over the messages that it starts from."""
        notation, value = self.naming.notation, self._value(recipe)
        operands = sorted(notation.leaves(recipe), key=self._source)
        letters = {self._value(each): letter for each in operands if (letter := self._introduced(each))}
        written = self._over_values(recipe, {})
        result, formula = self._text(recipe), self.naming.text(written, letters, expand=True)
        if formula in (result, self.naming.text(value, expand=True)):
            return f"{self.intruder} builds {' = '.join(dict.fromkeys([result, formula]))}."
        values = [*dict.fromkeys(map(self._value, operands))]
        shared: dict[tuple[Term, ...], list[Term]] = {}  # the unknowns that cancel, by the operands that hold them
        for atom in dict.fromkeys(atom for each in values for atom in notation.leaves(each)):
            holders = tuple([each for each in values if atom in notation.leaves(each)])
            if holders[1:] and atom not in (*values, *notation.leaves(value)):
                shared.setdefault(holders, []).append(atom)
        reasons = [
            f"{series(self.naming.text(each, letters) for each in holders)} {'all' if holders[2:] else 'both'} "
            f"use {series(map(self.naming.text, atoms))}, which cancel{'' if atoms[1:] else 's'}"
            for holders, atoms in shared.items()
        ]
        reasons = reasons or self.laws.reasons(written)
        return f"{result} = {formula}, since {because(reasons)}." if reasons else f"{result} = {formula}."

    def _source(self, recipe: Term) -> tuple[int, int]:
        """The order in which to tell operands: what was heard, from the first step on, and then what is built."""
        steps = [self._heard[each] for each in subterms([recipe]) if each in self._heard]
        return not self._is_field_of_heard(recipe), max(steps, default=0)

    def _introduced(self, operand: Term) -> str | None:
        """Tell an operand of a formula, and give it a letter if it is long, or would merge with the others."""
        its, value, told = self.naming.notation.operators, self._value(operand), len(self._sentences)
        self._tell(operand)
        assert its and isinstance(value, App)
        is_compound = value.head in (its.add, its.mul, its.times) and value not in self.naming.names
        if len(text := self._text(operand)) <= LONG_OPERAND and not is_compound:
            return None
        if value not in self._letters:
            is_element = value.head in its.of_elements or value.type != its.exp.argument_types[not its.scalar_first]
            self._letters[value] = self.naming.unused("A" if is_element else "s")
        letter, last = self._letters[value], self._sentences[-1] if len(self._sentences) > told else ""
        if last.startswith(f"{text} "):
            self._sentences[-1] = f"{letter} = {last}"
        elif last.startswith(building := f"{self.intruder} builds "):
            self._sentences[-1] = f"{building}{letter} = {last.removeprefix(building)}"
        elif not any(f"{letter} = {text}" in each for each in self._sentences):
            self._sentences.append(f"Let {letter} = {text}.")
        return letter

    def _over_values(self, recipe: Term, done: dict[Term, Term]) -> Term:
        if not (isinstance(recipe, App) and self.naming.notation.heads(recipe)):
            return self._value(recipe)
        if recipe not in done:
            done[recipe] = recipe.head.of(tuple([self._over_values(arg, done) for arg in recipe.args]))
        return done[recipe]

    def _reference(self, operand: Term, recipe: App) -> str | None:
        """The words by which a line refers to an operand. In a sum the reader needs to see what cancels."""
        is_long = len(self.naming.notation.show(self._value(operand), self.naming.names)) > _SHORT
        if operand in self._heard and recipe.head not in self.theory.sums and is_long:
            return f"<step {self._heard[operand]}>"
        return None

    def _field(self, recipe: Term) -> str:
        if recipe in self._heard:
            return f"step {self._heard[recipe]}"
        assert isinstance(recipe, App)
        if projected := projected_field(recipe.head):
            whole = self._field(recipe.args[0])
            return f"one less than {whole}" if projected[0] is SUCCESSOR else f"field {projected[1] + 1} of {whole}"
        self._tell(recipe)
        return self._text(recipe)

    def _is_field_of_heard(self, recipe: Term) -> bool:
        while isinstance(recipe, App) and projected_field(recipe.head):
            recipe = recipe.args[0]
        return recipe in self._heard

    def _composition(self, recipe: App, whole: bool) -> str:
        parts: dict[Term, None] = {}
        functions: dict[str, None] = {}
        seen: set[Term] = set()
        stack: list[Term] = [recipe]
        while stack:
            part = stack.pop()
            if isinstance(part, App) and part.args and not self._is_public(part) and self._is_plain(part):
                functions[part.head.name] = None
                stack += [] if part in seen else reversed(part.args)
                seen.add(part)
            else:
                parts[part] = None
        public = [part for part in parts if self._is_public(part) and part not in self._told]
        own = [part for part in parts if is_own_name(part) and part not in self._told]
        if len(own) > 1:
            self._sentences.append(f"{series(map(self._text, own))} are values that {self.intruder} makes up.")
            self._told.update(own)
        for part in parts:
            if part not in public:
                self._tell(part)
        if public:
            self._sentences.append(self._publicity(public))
            self._told.update(public)
        if not whole:
            forms = dict.fromkeys([self._text(recipe), self.naming.text(self._value(recipe), expand=True)])
            return f"{self.intruder} builds {' = '.join(forms)}."
        if names := [name for name in reversed(functions) if name]:
            return f"{self.intruder} builds it from {'these' if len(parts) > 1 else 'this'} with {series(names)}."
        return f"{self.intruder} puts the tuple together."

    def _publicity(self, names: list[Term]) -> str:
        listed = series(map(self._text, names))
        return f"The constant {listed} is public." if len(names) == 1 else f"The constants {listed} are public."

    def _is_public(self, recipe: Term) -> bool:
        is_constant = isinstance(recipe, App) and (not recipe.args or number_of(recipe) is not None)
        return is_constant and recipe not in self._heard and not is_own_name(recipe)

    def _is_plain(self, recipe: App) -> bool:
        """A constructor whose arguments all show in its result."""
        if recipe.head.kind is not Kind.CONSTRUCTOR or self.naming.notation.heads(recipe):
            return False
        written = self._written(recipe)
        if (sum := self.theory.sums.get(recipe.head)) is None:
            return written is self._value(recipe)
        absorbed = any(getattr(self._value(leaf), "head", None) is sum.operator for leaf in self._leaves(recipe))
        return not absorbed and not self.laws.reasons(written)

    def _written(self, recipe: App) -> Term:
        """The application on the values of its operands, with a sum of sums taken as one."""
        args = [
            self._written(inner) if (inner := self._nested(arg, recipe)) else self._value(arg) for arg in recipe.args
        ]
        return recipe.head.of(tuple(args))

    def _leaves(self, recipe: App) -> list[Term]:
        leaves: list[Term] = []
        for arg in recipe.args:
            leaves += self._leaves(inner) if (inner := self._nested(arg, recipe)) else [arg]
        return leaves

    def _nested(self, arg: Term, recipe: App) -> App | None:
        """The argument, if it is a part of the same sum that has not been told by itself."""
        sum = self.theory.sums.get(recipe.head)
        is_part = isinstance(arg, App) and sum and self.theory.sums.get(arg.head) is sum and arg not in self._obtained
        return arg if is_part and isinstance(arg, App) else None
