"""What a typed term means in a run: a message, and the attacker's recipe for it.

A name is that of the model, of the run, or of a variable of the selected role, in that order. Where a term names what
the attacker does not have as such, for example a nonce that it has heard, deduction finds the recipe for that part.
"""

from __future__ import annotations

from collections.abc import Iterator
from difflib import get_close_matches
from typing import NamedTuple

from elench.engine.analyses.play.data import Mistake
from elench.engine.analyses.play.narration import OWN, Narration
from elench.engine.analyses.play.notation import POWER, Phrase, parsed
from elench.engine.analyses.play.state import FIRST_OWN, Place
from elench.engine.evidence.explain.naming import is_users
from elench.engine.kernel.evaluate import FAILED
from elench.engine.kernel.schedule import is_own_name, own_name
from elench.engine.language.model import process as pi
from elench.engine.language.syntax.printer.notation import XOR
from elench.engine.provers.symbolic.abilities import is_public
from elench.engine.terms.term import FALSE, TRUE, ZERO, App, Kind, Symbol, Term, Var, plus, projection, tuple_symbol


class Meaning(NamedTuple):
    """The value of a phrase, and its parts' meanings. `head` is what the attacker applies to those, if it may."""

    phrase: Phrase
    value: Term
    head: Symbol | None = None
    parts: tuple[Meaning, ...] = ()


class Vocabulary:
    """The words that a term may use, with the role at `place` selected. Its methods raise `Mistake`."""

    def __init__(self, narration: Narration, place: Place | None = None) -> None:
        self.narration, self.play, self.place = narration, narration.play, place
        self.theory, self.evaluator = self.play.stage.problem.theory, self.play.machine.evaluator
        kinds = Kind.CONSTRUCTOR, Kind.DESTRUCTOR, Kind.NAME
        symbols = [each for each in (TRUE, FALSE, *self.play.stage.problem.model.symbols) if each.kind in kinds]
        self.symbols = {each.name: each for each in sorted(symbols, key=lambda each: not each.hidden) if each.name}
        scope = place.state.environment if place else {}
        self.values = {each.name: value for each, value in scope.items() if is_users(each) and value is not FAILED}
        self.values |= {name: term for term, name in narration.naming.names.items()}

    def words(self) -> Iterator[tuple[str, str]]:
        """The words that do not depend on the selected role, each with a note. A function's has its bracket."""
        for name, symbol in self.symbols.items():
            types = ", ".join([*map(str, symbol.argument_types), *["..."] * self._is_chain(symbol)])
            note = "private " * symbol.private + (f"function of {types}" if types else f"{symbol.type}")
            yield from [(name + "(" * bool(types), note)] * (not symbol.hidden)
        naming = self.narration.naming
        for term, name in naming.names.items():
            note = "your own name" if is_own_name(term) else "fresh name" if term in naming.atoms else "abbreviation"
            yield name, note
        yield next(self.narration.own_names()), "a new name of your own"

    def message(self, text: str) -> Term:
        return self._meaning(parsed(text), None).value

    def recipe(self, text: str) -> Term:
        """For the input at which the selected role waits. Its pattern gives the types of new names."""
        node = self.place.state.node if self.place else None
        return self._recipe(self._meaning(parsed(text), node.pattern if isinstance(node, pi.Input) else None), text)

    def _recipe(self, meaning: Meaning, text: str) -> Term:
        phrase, head = meaning.phrase, meaning.head
        lack = Mistake(f"no recipe was found for {text[phrase.start : phrase.end]}", phrase.start, phrase.end)
        try:
            parts = [self._recipe(each, text) for each in meaning.parts]
        except Mistake as inner:
            lack = inner  # the whole may have been heard, though a part is secret
        else:
            if phrase.kind == "plus":
                return plus(parts[0] if parts else ZERO(), int(phrase.word))
            if head:
                return _applied(head, parts)
        if (recipe := self.play.knowledge.recipe(meaning.value)) is None:
            raise lack
        return recipe

    def _meaning(self, phrase: Phrase, wanted: pi.Pattern | None) -> Meaning:
        if phrase.kind == "step":
            if not (handle := self.narration.handles.get(int(phrase.word))):
                raise _mistake(f"the attacker has heard no message at step {phrase.word}", phrase)
            return Meaning(phrase, self.play.machine.heard[handle], handle.head)
        if phrase.kind == "call":
            return self._call(phrase, wanted)
        parts = tuple(self._meaning(each, None) for each in phrase.parts)
        whole, number = parts[0].value if parts else ZERO(), int(phrase.word)
        its = self.theory.group.operators if self.theory.group else None
        if its and not parts and number < 2 and isinstance(wanted, Var) and wanted.type == its.one.type:
            constant = its.one if number else its.nought  # which is how these exponents are shown
            return Meaning(phrase._replace(kind="call"), self.evaluator.apply(constant, ()), constant)
        if phrase.kind == "plus":
            return Meaning(phrase, plus(whole, number), None, parts)
        if not (isinstance(whole, App) and whole.head.data and whole.args):
            raise _mistake(f"{self.narration.text(whole)} has no fields", phrase)
        if not 1 <= number <= whole.head.arity:
            raise _mistake(f"that message has the fields 1 to {whole.head.arity}", phrase)
        head = projection(whole.head, number - 1)
        return Meaning(phrase, self.evaluator.apply(head, (whole,)), head, parts)

    def _call(self, phrase: Phrase, wanted: pi.Pattern | None) -> Meaning:
        head: Symbol | None
        if phrase.word in (XOR, POWER):
            head, phrase = self._operator(phrase)
        else:
            head = self.symbols.get(phrase.word) if phrase.word else tuple_symbol(len(phrase.parts))
        if head is None:
            return self._named(phrase, wanted)
        name, count = head.name, len(phrase.parts)
        if count != head.arity and not (count > 2 and self._is_chain(head)):
            raise _mistake(f"{name} takes {head.arity} argument{'s' * (head.arity != 1)}, but has {count}", phrase)
        shapes: list[pi.Pattern] = [Var("", head.argument_types[min(at, head.arity - 1)]) for at in range(count)]
        fields = wanted.fields if isinstance(wanted, pi.Destructure) and wanted.head is head else shapes
        parts = tuple(map(self._meaning, phrase.parts, fields))
        for shape, part in zip(shapes, parts, strict=True):
            if isinstance(shape, Var) and not self.theory.admits(shape, part.value):
                raise _mistake(f"{name} takes a {shape.type} here, but this is a {part.value.type}", part.phrase)
        values = [each.value for each in parts]
        while len(values) > head.arity:
            values[-2:] = [self.evaluator.apply(head, tuple(values[-2:]))]
        if (value := self.evaluator.apply(head, tuple(values))) is FAILED:
            raise _mistake(f"{name} fails on these arguments", phrase)
        return Meaning(phrase, value, head if is_public(head) else None, parts)

    def _operator(self, phrase: Phrase) -> tuple[Symbol, Phrase]:
        """The function for which a sign stands, and the phrase with its parts in that function's order."""
        notation = self.narration.naming.notation
        bases = notation.powers | ({its.exp: int(its.scalar_first)} if (its := notation.operators) else {})
        xors = {head: 0 for head, sum in notation.sums.items() if sum.kind == "xor"}
        found = xors if phrase.word == XOR else bases
        if len(found) != 1:
            noun = "exclusive or" if phrase.word == XOR else "power"
            raise _mistake(f"the model has {'more than one' if found else 'no'} {noun}; name the function", phrase)
        ((head, is_turned),) = found.items()
        return head, phrase._replace(parts=phrase.parts[:: -1 if is_turned else 1])

    def _named(self, phrase: Phrase, wanted: pi.Pattern | None) -> Meaning:
        name = phrase.word
        if name not in self.values and OWN.fullmatch(name):
            taken = {each.head.name for each in self.values.values() if isinstance(each, App)}
            spare = (own_name(FIRST_OWN + at, getattr(wanted, "type", None)) for at in range(len(taken) + 1))
            self.values[name] = next(each for each in spare if each.head.name not in taken)
        if name not in self.values:
            close = get_close_matches(name, [*self.symbols, *self.values], 1)
            hint = f"did you mean {close[0]}?" if close else f"{next(self.narration.own_names())} is a name of your own"
            raise Mistake(f"{name} is not known; {hint}", phrase.start, phrase.start + len(name))
        if phrase.parts:
            raise _mistake(f"{name} is no function", phrase)
        value = self.values[name]
        return Meaning(phrase, value, value.head if isinstance(value, App) and is_own_name(value) else None)

    def _is_chain(self, head: Symbol) -> bool:
        """Whether it is associative, and so takes any number of arguments."""
        group = self.theory.group
        is_operator = group and head in (group.operators.mul, group.operators.add, group.operators.times)
        return head.arity == 2 and bool(is_operator or head in self.theory.sums or head in self.theory.associative)


def _applied(head: Symbol, args: list[Term]) -> Term:
    """The kernel takes a recipe only with as many arguments as were declared."""
    return head(args[0], _applied(head, args[1:])) if len(args) > head.arity else head(*args)


def _mistake(message: str, phrase: Phrase) -> Mistake:
    return Mistake(message, phrase.start, phrase.end)
