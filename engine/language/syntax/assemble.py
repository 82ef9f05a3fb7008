"""From parsed files to a model, in four passes.

Settings come first, since they change how terms are read. Declarations are checked next, in order. The process is
then expanded. Queries and hints come last: they may use what is declared after them, and what the process binds.
"""

from __future__ import annotations

from collections.abc import Sequence

from elench.engine.language.model import process as pi
from elench.engine.language.model.compromise import with_compromise
from elench.engine.language.model.model import Model
from elench.engine.language.model.pairs import paired
from elench.engine.language.model.query import Equivalence, Paired, Query, Unsupported, leaves, public_of
from elench.engine.language.model.sides import never_bound
from elench.engine.language.syntax import tree
from elench.engine.language.syntax.declarations import Declarations
from elench.engine.language.syntax.definitions import Plain, unfolded
from elench.engine.language.syntax.equations import built_in_xor_laws
from elench.engine.language.syntax.hints import Hints
from elench.engine.language.syntax.lower_processes import ProcessLowering
from elench.engine.language.syntax.lower_terms import TermLowering
from elench.engine.language.syntax.operators import operators_of
from elench.engine.language.syntax.overlap import check_overlaps
from elench.engine.language.syntax.queries import QueryChecker
from elench.engine.language.syntax.scope import Globals, Scope
from elench.engine.language.syntax.settings import Settings
from elench.engine.language.syntax.watch import Watch
from elench.engine.source import InputError, Source


def assemble(sources: Sequence[Source], files: Sequence[tree.File]) -> Model:
    """Check the parsed files, and make a model of them. The last is the model's own."""
    shared, watch, main = Globals(), Watch(), files[-1]
    top = Scope(shared)
    plain = unfolded([each for file in files for each in file.declarations], top)
    settings = Settings(each for each, _ in plain if isinstance(each, tree.Setting))
    shared.typed = settings.typed

    declared = Declarations(settings)
    for declaration, scope in plain:
        if isinstance(declaration, tree.Signature | tree.Rules | tree.Macro):
            declared.add(declaration, scope)
        elif isinstance(declaration, tree.Statements):
            watch.notice_statements(declaration)

    assert main.at
    terms = TermLowering(shared, watch)
    lowering = ProcessLowering(terms)
    forms = [declared.body_checker(top).process(each, {}, main.at) for each in main.processes]
    process, *others = [lowering.main(form, main.at) for form in forms]
    if others and terms.has_choice:
        raise InputError("equivalence cannot compare processes that use choice", main.at, "use one or the other")
    for variable in never_bound(process) if terms.has_choice else ():
        binder = next((node for node in pi.nodes(process) if variable in pi.bindings_of(node)), process)
        hint = "a diff pattern within another is read only on the outer one's side; write just that side"
        raise InputError(f"{variable.name} is used, but neither side binds it", binder.position, hint)

    last_phase = max(lowering.last_phase, 0 if settings.values.get("keyCompromise", "none") == "none" else 1)
    two_sided = terms.has_choice or bool(others)
    statements = _statements(plain, watch, settings, last_phase, two_sided)
    if two_sided or (shared.mentions_choice and not statements):
        text = "equivalence of the two processes" if others else "observational equivalence"
        group = statements[-1].group + 1 if statements else 0
        statements.append(Query(text, "equivalence", Equivalence(others[0] if others else None), main.at, group))
    hints = Hints(watch, last_phase)
    for declaration, scope in plain:
        if isinstance(declaration, tree.Hint):
            hints.add(declaration, scope)

    assumed = [each for each in statements if each.kind in ("axiom", "restriction")]
    queries = tuple(each for each in statements if each not in assumed)
    if shared.unsupported:
        for each in queries:
            each.claim = Unsupported(shared.unsupported[0])
    equations = (*built_in_xor_laws(top), *declared.equations)
    operators = operators_of(declared.operators, shared.symbols)
    check_overlaps(declared.unordered, equations, shared, operators)
    own = [each for each in shared.symbols if not shared.erases(each)]
    model = Model(
        sources=tuple(sources),
        symbols=(*shared.built_in.values(), *own, *terms.fresh_symbols, *watch.events(), *shared.tuples),
        equations=equations,
        process=process,
        queries=queries,
        axioms=tuple(each for each in assumed if each.kind == "axiom" and not public_of(each.claim)),
        restrictions=tuple(each for each in assumed if each.kind == "restriction" and not public_of(each.claim)),
        scoped=tuple(each for each in assumed if public_of(each.claim)),
        predicate_clauses=tuple(declared.clauses),
        blocking_predicates=frozenset(declared.blocking),
        secrecy_assumptions=tuple(hints.assumptions),
        selection_hints=tuple(hints.selections),
        conversions=frozenset((str(each.argument_types[0]), str(each.type)) for each in shared.converters),
        settings=tuple(settings.values.items()),
        typed=shared.typed,
        passive=settings.values.get("attacker") == "passive",
        last_phase=last_phase,
        unsupported=tuple(shared.unsupported),
        notices=tuple(dict.fromkeys(shared.notices)),
        declared_at=shared.symbols,
        operators=operators,
    )
    return with_compromise(model)


def _of_a_biprocess(lemma: Query) -> Unsupported:
    claim, feature = paired(lemma), "a lemma about a biprocess"
    if (
        claim is None
        or public_of(lemma.claim)
        or any(getattr(each, "at", None) for each in (*claim.premises, *leaves(claim.conclusion)))
    ):
        return Unsupported(f"{feature} with times or predicates, or that concludes more than events and comparisons")
    return Paired(feature, claim)


def _statements(
    plain: Sequence[tuple[Plain, Scope]], watch: Watch, settings: Settings, last_phase: int, two_sided: bool
) -> list[Query]:
    found: list[Query] = []
    stated = [(each, scope) for each, scope in plain if isinstance(each, tree.Statements | tree.Secrets)]
    for group, (declaration, scope) in enumerate(stated):
        checker = QueryChecker(scope, watch, last_phase, two_sided)
        if isinstance(declaration, tree.Secrets):
            queries = [checker.secrets(declaration, group)]
        else:
            queries = checker.statements(declaration, group, settings)
        if two_sided and queries and declaration.keyword in ("query", "noninterf", "weaksecret"):
            hint = "a model with choice or equivalence asks only whether its two sides can be told apart"
            raise InputError(f"{declaration.keyword} cannot be used in this model", queries[0].position, hint)
        for each in queries if two_sided and declaration.keyword == "lemma" else ():
            each.claim = _of_a_biprocess(each)
        found += queries
    return found
