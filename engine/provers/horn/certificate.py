"""Have the kernel check a saturation, and write down the hints that it took as a certificate."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from elench.engine.fields import Json
from elench.engine.kernel.proofs.answers import NOTHING
from elench.engine.kernel.proofs.certificate import CALCULUS, KIND, Reader
from elench.engine.kernel.proofs.facts import (
    BAD,
    MADE_UP,
    NO_MORE,
    SEEN,
    Clause,
    as_fact,
)
from elench.engine.kernel.proofs.invariant import Invariant
from elench.engine.kernel.proofs.saturation import Check
from elench.engine.kernel.proofs.translation import Setting
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.model.pairs import claim_of
from elench.engine.provers.horn.biprocess import BiprocessProver
from elench.engine.provers.horn.core.clause import Horn
from elench.engine.provers.horn.hints import Guide, Library
from elench.engine.provers.horn.prover import Prover
from elench.engine.provers.horn.query_hints import QueryGuide
from elench.engine.provers.horn.question import Question
from elench.engine.provers.horn.wording import cell_in_words, lock_in_words
from elench.engine.provers.horn.writing import Writer
from elench.engine.provers.interface import Proof
from elench.engine.terms.term import ZERO, App, Kind, Undecided, Var


class Certifier:
    """The kernel's check of one saturation, which its queries share. `lemmas` has the proof of each that is proved."""

    def __init__(self, prover: Prover, lemmas: Mapping[int, Proof]) -> None:
        self.prover, self.lemmas = prover, [lemmas[at] for at in prover.approach.lemmas]
        self.questions: dict[int, Question] = {}  # as the prover answered them
        self._writer, self._guides = Writer(Reader(prover.problem, prover.approach.queries[0])), dict[str, Guide]()
        self._parts: dict[str, str] = {}
        self._applied: dict[str, set[int]] = {}  # the lemmas that each part applies
        self._covering = self._covered()
        self.is_covering = False  # the check of the invariant has begun, and not ended
        self._flaw: Exception | None = None

    def proof(self, query: int, claim: str, empty: int | None = None) -> Iterator[Proof | None]:
        """Ends with the proof of a query that the prover has answered, unless the kernel raises."""
        try:
            for _ in self._covering:
                self.is_covering = True
                yield None
        except (Rejected, Undecided) as flaw:
            self._flaw = flaw
        self.is_covering = False
        if self._flaw:
            raise self._flaw
        yield from self.check.answer(query, self._guide, empty)
        for name in [each for each in self._guides if self._is_needed(each, query)]:
            guide = self._guides.pop(name)
            self._keep(name, guide)
        theorem = self.check.theorem(query)
        parts = {name: part for name, part in self._parts.items() if self._is_needed(name, query)}
        certificate = self._shared | {"parts": parts, "empty": empty}
        summary = f"Resolution stopped at {certificate['clauses']} clauses, {claim}."
        applied = {number for name in parts for number in self._applied[name]}
        yield Proof(query, certificate, (summary, *self._of_cells(applied)), theorem.rests_on, theorem=theorem)

    def _keep(self, name: str, guide: Guide) -> None:
        self._parts[name] = self._writer.packed(guide.claims, guide.steps)
        self._applied[name] = {step.number for step in guide.steps if step.rule == "lemma"}

    def _of_cells(self, applied: set[int]) -> Iterator[str]:
        """What the proof uses of each cell. The last proved lemmas are theirs: one about reads, one about claims."""
        custodies = self.check.custodies
        for at, custody in enumerate(custodies):
            reads = len(self.check.lemmas.proved) - 2 * (len(custodies) - at)
            if reads in applied:
                yield cell_in_words(custody.cell)
            if reads + 1 in applied:
                yield lock_in_words(custody)

    def _is_needed(self, part: str, query: int) -> bool:
        """Whether the part of that name belongs in the query's certificate."""
        return part == "invariant" or int(part.split()[1]) in (query, *self.prover.approach.inductive)

    def _covered(self) -> Iterator[None]:
        prover, approach, saturation = self.prover, self.prover.approach, self.prover.saturation
        kept = [each for each in saturation.store.clauses if each.alive]
        solved = [self._plain(each) for each in kept if not each.selected and not self._is_built_in(each)]
        setting, theorems = self._setting(), [each.theorem for each in self.lemmas if each.theorem]
        claim = prover.problem.model.queries[approach.queries[0]].claim
        self.check = Check(Invariant(prover.problem, claim, setting, solved), theorems, approach.inductive)
        self.library = Library(prover, self.check.invariant)
        unsolved = [
            each
            for each in (*kept, *saturation.refuting)
            if (each.selected or each.conclusion is BAD) and not (each.basic and each.conclusion is BAD)
        ]
        guide = Guide(self.library, unsolved)
        yield from self.check.cover(guide)
        self._keep("invariant", guide)
        used = {each["query"]: each for lemma in self.lemmas for each in lemma.certificate["lemmas"]}
        used |= {
            each.query: {"query": each.query, "certificate": each.certificate | {"lemmas": []}} for each in self.lemmas
        }
        self._shared: Json = {
            "kind": KIND,
            "calculus": CALCULUS,
            "approach": {
                name: list(value) if isinstance(value, tuple) else value
                for name, value in approach._asdict().items()
                if name not in ("cells", "remembering")
            },
            "clauses": len(kept),
            "setting": self._writer.setting(setting),
            "solved": self._writer.packed(solved, ()),
            "lemmas": [*used.values()],
        }

    def _plain(self, clause: Horn) -> Clause:
        """A solved clause for the kernel, which drops a public premise before a lemma can record it as seen."""
        is_given = self.prover.simplifier.is_given
        premises = (each for each in clause.premises if not (each.head is SEEN and is_given(as_fact(each.args[0]), {})))
        return Clause(dict.fromkeys(premises, 0), clause.conclusion, clause.constraints)

    def _is_built_in(self, clause: Horn) -> bool:
        """Whether the kernel has this solved clause already: it applies a constructor, or gives what was had anyway."""
        simplifier, conclusion = self.prover.simplifier, clause.conclusion
        if conclusion.head not in simplifier.knowing:
            return False
        one, other = conclusion.args[0], conclusion.args[-1]
        if isinstance(one, Var):
            had = (
                fact.args * 2
                for fact in clause.premises
                if simplifier.knowing.get(fact.head, 1 << 30) <= simplifier.knowing[conclusion.head]
            )
            is_number = one is other and simplifier.constraining.entails(clause.constraints, NO_MORE(ZERO(), one))
            return is_number or any(args[:2] == (one, other) for args in had)
        if (
            not isinstance(other, App)
            or one.head is not other.head
            or one.head.kind not in (Kind.CONSTRUCTOR, Kind.NAME)
        ):
            return False
        fields = {conclusion.head.of(pair[: conclusion.head.arity]) for pair in zip(one.args, other.args, strict=False)}
        is_applied = not one.head.private and len(one.args) == one.head.arity and fields <= clause.premises.keys()
        # The kernel's clause has a premise for each argument, so it does not subsume one in which two are the same.
        return (is_applied and len(fields) == len(one.args)) or one.head.tag == MADE_UP

    def _setting(self) -> Setting:
        prover, abstraction = self.prover, self.prover.abstraction
        relayed = abstraction.overheard and not prover.problem.model.passive
        setting = Setting(
            abstraction.goals,
            abstraction.recorded,
            abstraction.counted,
            abstraction.precise,
            relayed,
            prover.saturation.truthful,
            cells=abstraction.cells,
        )
        if isinstance(prover, BiprocessProver):
            relayed &= bool(prover.guessed)
            return setting._replace(
                alike=abstraction.alike,
                relayed=relayed,
                partners=prover.lockstep.partners,
                joined=frozenset(prover.lockstep.joined),
            )
        return setting

    def _guide(self, name: str) -> Guide:
        part, number = name.split()
        claim = claim_of(self.prover.problem.model.queries[int(number)]) if part == "query" else NOTHING
        self._guides[name] = QueryGuide(
            self.library, claim, self.questions.pop(int(number), None) if part == "query" else None
        )
        return self._guides[name]
