"""For a seed, a model with an attack that the kernel has confirmed."""

from contextlib import suppress
from functools import cache
from random import Random

from elench.engine.kernel.judge import Judge
from elench.engine.kernel.machine import Machine
from elench.engine.kernel.schedule import Action
from elench.engine.language.model.query import Unsupported
from tests.planted import claims, worlds
from tests.planted.algebra import Stuck, call, problem_of
from tests.planted.author import Author
from tests.planted.axioms import truths
from tests.planted.confirm import REFUSALS, confirmed, staged
from tests.planted.draft import PUBLIC, A, Draft, Expr, Statement, steps_of
from tests.planted.library import WEAKENED
from tests.planted.linking import planted_link
from tests.planted.plot import act_out
from tests.planted.swarm import RARITIES, SETTINGS, STATE, TWO_WORLDS, swarm
from tests.planted.wandering import planted_cell

_STATEFUL = 25  # one seed in so many gives a model with a cell
_UNSENT = Expr("h", (Expr("h", (A,)),))


class Discarded(Exception):
    """The kernel did not confirm what was drawn for this seed."""


def planted(seed, wanted=()):
    """A `confirm.Planted`, which has the text, the violated queries and the schedule. `wanted` is for `swarm`."""
    rng = Random(seed)
    is_stateful = not set(STATE).isdisjoint(wanted) if wanted else seed % _STATEFUL == _STATEFUL - 1
    author = Author(rng, swarm(rng, () if is_stateful else wanted))
    try:
        if is_stateful:
            return planted_cell(rng, wanted)
        if author.features[0] == "unlinkability":
            return planted_link(author)
        prize = act_out(author)
        if "sent to itself" in author.features:
            _send_to_itself(author.run)
        draft = Draft(
            author.run.process,
            tuple(author.run.moves),
            tuple(claims.hints(author)),
            settings=tuple(each for each in author.features if each in SETTINGS),
            implicit=("xor",) * author.chance(0.5),
            weakened=next((each for each in author.features if each in WEAKENED), ""),
        )
        draft = draft._replace(axioms=_axioms(author, draft))
        if "paired lemmas" in author.features and author.features[0] == "biprocess":
            draft = draft._replace(statements=(*draft.statements, *claims.about_pairs(author)))
        if "public vars" in author.features:
            draft = draft._replace(disclosed=_disclosed(author))
        if author.features[0] in TWO_WORLDS:
            return _first_confirmed(worlds.candidates(author, draft, prize))
        return confirmed(draft._replace(statements=(*draft.statements, *_statements(author, draft, prize))))
    except (Stuck, *REFUSALS) as refusal:
        raise Discarded(f"{type(refusal).__name__}: {refusal}") from refusal


def _send_to_itself(run):
    run.record("deduce", recipes=(PUBLIC, _UNSENT))
    run.happened("mess", *(run.algebra.value(each, {}) for each in (PUBLIC, _UNSENT)))


def _disclosed(author):
    """Some outputs that only the attacker takes, which become the definitions of public variables."""
    kinds = {}
    for move in author.run.moves:
        for place in move.places:
            kinds.setdefault(place.step, set()).add(move.kind)
    outputs = [
        step.id for step in steps_of(author.run.process) if step.kind == "out" and kinds.get(step.id) == {"send"}
    ]
    return tuple(author.rng.sample(outputs, min(2, len(outputs))))


def _first_confirmed(drafts):
    refusal = Stuck()
    for draft in drafts:
        try:
            return confirmed(draft)
        except REFUSALS as error:
            refusal = error
    raise refusal


def _induction(author):
    return "[induction]" if author.chance(0.8, "induction") else ""


def _axioms(author, draft):
    """Some axioms and true lemmas. Each family of truths is as likely as any other, unless a feature asks for it."""
    keywords = [each for each in ("axiom", "lemma") if f"{each}s" in author.features]
    families = {}
    for key in truths(draft) if keywords else ():
        if key[0] in RARITIES and key[0] not in author.features:
            continue
        if author.features[0] not in TWO_WORLDS or key[0] in ("deduction", "lasting"):
            families.setdefault(key[0], []).append(key)
    found = {}
    for keyword in keywords:
        for _ in range(author.rng.randint(1, 4) if keyword == "axiom" else author.rng.randint(0, 1)):
            asked = [keys for family, keys in families.items() if family in RARITIES and author.chance(0.6)]
            key = author.rng.choice(author.rng.choice(asked or list(families.values())))
            options = _induction(author) if keyword == "lemma" else ""
            found[key] = key, keyword, options or author.rng.choice(claims.LEMMA_OPTIONS)
    return tuple(found.values())


def _statements(author, draft, prize):
    """Restrictions that the run obeys, and lemmas and queries that it violates."""
    kind, run, rng = author.features[0], author.run, author.rng
    goals = [
        each for each in run.happenings if each.kind == "event" and each.values[0].head.name[:4] in ("goal", "reac")
    ]
    if kind == "secret" and "name bindings" in author.features:
        name = next(value for value, variable in run.names.items() if variable == prize)
        plain = Expr("attacker", (claims.Claim(author).created(name),))
    elif kind == "secret":
        plain = Expr(f"secret {prize.head}") if author.chance(0.6) else Expr("attacker", (Expr(f"new {prize.head}"),))
    elif prize:
        plain = Expr("attacker", (prize,))
    else:
        event = goals[0].values[0]
        plain = Expr("event", (call(event.head.name, *(Expr(f"v{at}") for at in range(len(event.args)))),))
    asked = claims.drawn(author, kind, 2 if kind == "reachability" else 7, goals[-1]) if goals else []
    asked += claims.drawn(author, kind, 3) if goals else []
    if goals and {"unheard", "late channel"} & set(author.features):
        message = Expr("v1")
        asked.insert(0, Expr("==>", (Expr("event", (call("goal", message),)), Expr("attacker", (message,)))))
    if kind == "secrecy" and "phases" in author.features:
        asked += [claims.in_phase(plain, each) for each in range(run.phase + 1)]
    if "sent to itself" in author.features:
        asked.insert(0, Expr("mess", (PUBLIC, _UNSENT)))
    stated = []
    if {"lemmas", "restrictions"} & set(author.features):
        stated = [
            each
            for sort in ("correspondence", "correspondence", "timed", "reachability", "reachability")
            for each in claims.drawn(author, sort, 2)
        ]
        rng.shuffle(stated)
    violated, obeyed = _sorted(draft, [*asked, *stated])
    if "restrictions" in author.features:
        for formula in [each for each in stated if each in obeyed][: rng.randint(1, 3)]:
            yield Statement("restriction", (formula,), rng.choice(claims.LEMMA_OPTIONS))
    if "lemmas" in author.features:
        lemmas = [each for each in stated if each in violated or author.chance(0.2)][: rng.randint(1, 2)]
        yield from _declared(author, "lemma", lemmas)
    yield from _declared(author, "query", [each for each in asked if each in violated][: rng.randint(1, 3)] or [plain])


def _raised(author):
    return [each.values[0].head.name for each in author.run.happenings if each.kind == "event"]


def _declared(author, keyword, formulas):
    """Formulas may share a declaration, and so an induction, if they agree on the types of their variables."""
    leaves = {(part.head, part.type) for each in formulas for part in each.parts() if not part.args}
    is_shared = formulas and len(dict(leaves)) == len(leaves) and author.chance(0.5)
    for group in [formulas] if is_shared else [[each] for each in formulas]:
        if keyword == "query" and "putbegin" in author.features:
            kind, event = author.rng.choice(("event", "inj-event")), author.rng.choice(_raised(author) or ["e1"])
            group = [Expr(f"putbegin {kind}: {event}"), *group]
        yield Statement(keyword, tuple(group), _induction(author))


@cache
def _has_typed_times():
    """With types on, older kernels match no fact that has a time, and find any such claim obeyed."""
    problem = problem_of("set ignoreTypes = false. event e. query i: time; event(e)@i ==> false. process event e")
    machine = Machine(problem)
    machine.perform(Action("event"))
    return not Judge(machine).respects(problem.model.queries[0].claim)


def _sorted(draft, formulas):
    """Those that the run surely violates, and those that it surely obeys."""
    violated, obeyed = set(), set()
    if formulas:
        statements = tuple(Statement("query", (each,)) for each in formulas)
        problem, stage = staged(draft._replace(statements=statements, axioms=()))
        judge = Judge(stage.machine)
        for formula, query in zip(formulas, problem.model.queries, strict=True):
            if isinstance(query.claim, Unsupported):
                continue
            with suppress(*REFUSALS):
                if judge.violation(query.claim):
                    violated.add(formula)
                elif judge.respects(query.claim) and (
                    not (problem.model.typed and "@" in formula.heads()) or _has_typed_times()
                ):
                    obeyed.add(formula)
    return violated, obeyed
