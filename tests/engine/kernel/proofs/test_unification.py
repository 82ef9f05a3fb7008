"""The kernel's unification misses no solution: by brute force, and against Maude where that is installed."""

import os
import random
from itertools import combinations, product

import pytest

from elench.engine.kernel.proofs.equations import Equations
from elench.engine.kernel.proofs.unification import Given
from elench.engine.terms.term import App, Var, substitute, variables
from elench.engine.terms.unify import Unifier, resolved
from tests.engine.provers.cases import DH, FORALL, GROUP, PRELUDE, SECRET, B
from tests.running import problem_of

X, Y = Var("x"), Var("y")
CIPHER = (
    f"fun enc({B}, {B}): {B}. fun dec({B}, {B}): {B}. {FORALL} dec(enc(x, y), y) = x. {FORALL} enc(dec(x, y), y) = x."
)
# Each theory with the functions that its terms are drawn from.
THEORIES = {
    "xor": ("", "xor xor xor h senc"),
    "a group": (GROUP, "add add add neg h senc"),
    "xor and a group": (GROUP, "xor add neg h"),
    "exponents": (DH, "exp exp h"),
    "a cipher under xor": (CIPHER, "xor enc dec"),
}


class Algebra:
    def __init__(self, name):
        text, functions = THEORIES[name]
        problem = problem_of(f"{PRELUDE} {text} {SECRET} out(c, xor(a, b))")
        self.symbols = {each.name: each for each in problem.model.symbols}
        self.theory, self.equations = problem.theory, Equations(problem)
        self.functions = [self.symbols[each] for each in functions.split()]
        self.constants = [self.symbols[each]() for each in ("a", "b", "g") if each in self.symbols]

    def term(self, draw, leaves, depth):
        if not depth or draw.random() < 0.2:
            return draw.choice(leaves)
        head = draw.choice(self.functions)
        return head(*(self.term(draw, leaves, depth - 1) for _ in range(head.arity)))

    def problem(self, draw):
        """Two terms, which half of the time are alike but for their leaves, since those are more often equal."""
        leaves, state = [X, Y, X, Y, *self.constants], draw.getstate()
        left = self.term(draw, leaves, 3)
        if draw.random() < 0.5:
            return left, self.term(draw, leaves, 2)
        again = random.Random()
        again.setstate(state)
        return left, self.term(again, draw.sample(leaves, len(leaves)), 3)

    def cases(self, left, right):
        found = self.equations.equal([(left, right)], Given({}))
        return [([resolved(each, case.bindings) for each in (X, Y)], case.assumed) for case in found]

    def is_covered(self, values, cases):
        """Whether some case has these ground values as an instance, which is confirmed by normal forms."""
        for general, _ in cases:
            for bindings, residue in Unifier(self.theory).solutions(zip(general, values, strict=True)):
                instance = [self.theory.normal(resolved(each, bindings)) for each in general]
                if residue or instance == list(values):
                    return True
        return False


@pytest.mark.parametrize("name", THEORIES)
def test_every_small_solution_is_an_instance_of_a_case(name):
    algebra, draw, solved = Algebra(name), random.Random(name), 0
    normal = algebra.theory.normal
    universe = [*dict.fromkeys(normal(algebra.term(draw, algebra.constants, 2)) for _ in range(60))][:16]
    for _ in range(120):
        left, right = algebra.problem(draw)
        cases = algebra.cases(left, right)
        for values in product(universe, repeat=2):
            given = dict(zip((X, Y), values, strict=True))
            if normal(substitute(left, given)) is normal(substitute(right, given)):
                solved += 1
                assert algebra.is_covered(values, cases), (left, right, values)
    assert solved > 100


@pytest.mark.parametrize("name", THEORIES)
def test_a_case_that_puts_nothing_off_is_a_solution(name):
    algebra, draw, exact = Algebra(name), random.Random(name), 0
    for _ in range(300):
        left, right = algebra.problem(draw)
        for values in (values for values, put_off in algebra.cases(left, right) if not put_off):
            given, exact = dict(zip((X, Y), values, strict=True)), exact + 1
            assert algebra.theory.normal(substitute(left, given)) is algebra.theory.normal(substitute(right, given))
    assert exact > 50


def test_each_way_for_atoms_to_cancel_is_found():
    """Four unknown atoms that sum to zero pair off in three ways."""
    algebra, unknowns = Algebra("xor"), [Var(name) for name in "wxyz"]
    xor, h = algebra.symbols["xor"], algebra.symbols["h"]
    pair = xor(*map(h, unknowns[:2])), xor(*map(h, unknowns[2:]))
    cases = [
        [resolved(each, case.bindings) for each in unknowns] for case in algebra.equations.equal([pair], Given({}))
    ]
    equal = {frozenset(both for both in combinations(range(4), 2) if case[both[0]] is case[both[1]]) for case in cases}
    assert equal == {frozenset([(0, 1), (2, 3)]), frozenset([(0, 2), (1, 3)]), frozenset([(0, 3), (1, 2)])}


MODULE = """fmod SUMS is sort M . ops a b zero : -> M . op h : M -> M . op senc : M M -> M .
    op xor : M M -> M [assoc comm] . vars X Y : M .
    eq xor(X, zero) = X [variant] . eq xor(X, X) = zero [variant] . eq xor(X, X, Y) = Y [variant] . endfm"""


def test_every_unifier_that_maude_finds_is_an_instance_of_a_case():
    if "maude" not in os.environ.get("ELENCH_REQUIRE", ""):
        pytest.importorskip("maude", reason="Maude is not installed: pip install maude")
    import maude

    maude.init(advise=False)
    maude.input(MODULE)
    module, algebra, draw, compared = maude.getModule("SUMS"), Algebra("xor"), random.Random(0), 0
    zero = algebra.theory.sums[algebra.symbols["xor"]].zero
    # Each of Maude's own variables becomes a constant that the problem lacks, so the instance is a general one.
    spare = [
        algebra.symbols["senc"](algebra.symbols["k"](), each()) for each in algebra.symbols.values() if not each.arity
    ]

    def written(term):
        if isinstance(term, App) and term.args:
            return f"{term.head.name}({', '.join(map(written, term.args))})"
        return f"{term.name}:M" if isinstance(term, Var) else term.head.name

    def read(term, names):
        if term.isVariable():
            return names.setdefault(term.getVarName(), spare[len(names)])
        args = [read(each, names) for each in term.arguments()]
        return zero if str(term.symbol()) == "zero" else algebra.symbols[str(term.symbol())](*args)

    while compared < 300:
        left, right = sides = algebra.problem(draw)
        if len(variables(sides)) == 2 and left.size + right.size <= 13:
            cases = algebra.cases(left, right)
            for unifier in module.variant_unify([tuple(module.parseTerm(written(each)) for each in sides)]):
                names, compared = {}, compared + 1
                values = [algebra.theory.normal(read(unifier.find(name), names)) for name in "xy"]
                assert algebra.is_covered(values, cases), (left, right, values)
