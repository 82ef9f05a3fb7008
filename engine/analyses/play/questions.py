"""The questions that take a search: a recipe for a message, an input that passes, and the rest of an attack."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from elench.engine.analyses.play.data import Answer
from elench.engine.analyses.play.judging import attack_in
from elench.engine.analyses.play.narration import Narration
from elench.engine.analyses.play.residue import Residue, searched
from elench.engine.analyses.play.state import Place, Play, following
from elench.engine.analyses.play.written import written
from elench.engine.evidence.wording import series
from elench.engine.kernel.schedule import Action, Rejected
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import NEVER, Correspondence, Equivalence, Fact, Query
from elench.engine.language.model.sides import parts_of
from elench.engine.provers.interface import GaveUp, Run, Searched
from elench.engine.provers.planning.roles import main_branch
from elench.engine.provers.symbolic.abilities import abilities, is_public
from elench.engine.source import Position
from elench.engine.terms.term import App, Kind, Symbol, Term, Var

DERIVING, PASSING = 3.0, 15.0  # seconds for `asp`


def derived(narration: Narration, message: Term) -> Answer:
    """A recipe for a message. Where deduction may be incomplete and finds none, `asp` has a try as well."""
    play, text = narration.play, narration.text(message)
    recipe, is_complete = play.knowledge.recipe(message), _is_deduction_complete(play)
    if recipe is None and not is_complete:
        residue = Residue(play, play.machine, ())
        fact = Fact("attacker", (message,), play.machine.phase)
        problem = residue.problem([_never(fact, play.machine.root.position)])
        findings = searched(problem._replace(model=replace(problem.model, restrictions=())), DERIVING)
        recipe = next((each.schedule[-1].recipes[-1] for each in findings if isinstance(each, Run)), None)
    if recipe is not None and play.machine.computed(recipe) is message:
        return _with_construction(narration, recipe, f"The attacker can derive {text}.")
    lacking = series(narration.text(each) for each in dict.fromkeys(_lacking(play, message)))
    sentences = [f"To build it, the attacker lacks {lacking}."] * (lacking != text)
    if is_complete:
        return Answer(False, f"The attacker cannot derive {text} from what it has heard so far.", tuple(sentences))
    caveat = "That is no proof: deduction may miss a recipe under this model's equations and rules."
    return Answer(False, f"No recipe was found for {text}.", (*sentences, caveat))


def _is_deduction_complete(play: Play) -> bool:
    """It is where there are no equations, and each destructor only gives back a part of its arguments."""
    problem = play.stage.problem
    has_cases = any(rule.otherwise for each in problem.model.symbols for rule in each.rules)
    has_laws = bool(problem.model.equations or problem.theory.group)
    return not (has_laws or has_cases or any(each.builds() for each in abilities(problem)))


def _lacking(play: Play, message: Term) -> Iterator[Term]:
    if isinstance(message, App) and play.knowledge.recipe(message) is None:
        is_buildable = is_public(message.head) and message.args
        yield from (each for arg in message.args for each in _lacking(play, arg)) if is_buildable else [message]


def _with_construction(narration: Narration, recipe: Term, headline: str, *remarks: str) -> Answer:
    deduced = Narration(narration.play.after(Action("deduce", recipes=(recipe,))))
    known, told = narration.explanation.definitions, deduced.explanation
    meanings = [f"{each.name} stands for {each.text}." for each in told.definitions if each not in known]
    return Answer(True, headline, (*remarks, *told.steps[-1].derivation, *meanings), narration.typed(recipe))


def passing(narration: Narration, place: Place) -> Answer:
    """An input that takes a thread past as many as it can of the tests before its next input.

    The thread is cut down to those tests, with an event after each. `asp` executes it symbolically, and solves the
    tests for a message that the attacker can derive.
    """
    play, path = narration.play, list(_tests_ahead(place.state.node))
    marks = {node: Symbol(f"passed{at}", Kind.EVENT, hidden=True) for at, node in enumerate(path) if _may_fail(node)}
    process: pi.Process = pi.Nil(place.state.node.position)
    for node in reversed(path):
        process = pi.Event(node.position, pi.Apply(marks[node]), process) if node in marks else process
        taken = pi.continuations(node).index(main_branch(node))
        branches = (process if at == taken else pi.Nil(node.position) for at in range(len(pi.continuations(node))))
        process = pi.continued(node, tuple(branches))
    residue = Residue(play, place.machine, [place._replace(state=place.state._replace(node=process))])
    problem = residue.problem([_never(Fact("event", (mark(),)), node.position) for node, mark in marks.items()])
    problem = problem._replace(model=replace(problem.model, restrictions=()))
    recipes, tests = dict[int, Term](), list(marks)
    for finding in searched(problem, PASSING, lambda query: query > max(recipes, default=-1)):
        if isinstance(finding, Run):
            recipes[finding.query] = next(each.recipes[1] for each in finding.schedule if each.kind == "receive")
    recipe = recipes.get(best := max(recipes, default=-1))
    caveat = "That is no proof: the search is bounded, and uses only what has been heard so far."
    if recipe is None:
        return Answer(False, f"No input was found that fits the pattern on line {tests[0].position.line}.", (caveat,))
    lines = [*dict.fromkeys(str(each.position.line) for each in tests[1 : best + 1])]
    passed = f"passes the test{'s' * bool(lines[1:])} on line{'s' * bool(lines[1:])} {series(lines)}" if lines else ""
    if not tests[best + 1 :]:
        return _with_construction(narration, recipe, f"This input {passed or 'fits, and no test follows'}.")
    headline = f"No input was found that passes the test on line {tests[best + 1].position.line}."
    answer = _with_construction(narration, recipe, headline, caveat, f"This one {passed or 'only fits the pattern'}.")
    return answer._replace(is_found=False)


def _tests_ahead(node: pi.Process) -> Iterator[pi.Process]:
    """An input, and what binds or tests on its main path up to the next one."""
    yield node
    binding = pi.Let | pi.If | pi.Get | pi.New
    while isinstance(node := main_branch(node), binding | pi.Role | pi.Output | pi.Event | pi.Insert):
        yield from [node] * isinstance(node, binding)
        for operand in pi.operands(node):  # one that fails stops the thread, as a test would
            yield pi.Let(node.position, Var("operand"), operand, node, pi.Nil(node.position))


def _may_fail(node: pi.Process) -> bool:
    if isinstance(node, pi.Let) and isinstance(node.pattern, Var):
        heads = [each.head for each in parts_of(node.value) if isinstance(each, pi.Apply)]
        return any(each.kind in (Kind.DESTRUCTOR, Kind.BUILT_IN) for each in heads)
    return not isinstance(node, pi.New)


def _never(fact: Fact, position: Position) -> Query:
    return Query(
        "", "secrecy" if fact.kind == "attacker" else "reachability", Correspondence((fact,), (), NEVER), position
    )


def finished(play: Play, index: int, seconds: float) -> Answer:
    """Further actions that make the run an attack on a query. The kernel has replayed the whole."""
    query, number = play.stage.problem.model.queries[index], index + 1
    residues = {side: Residue(play, machine) for side, machine in play.worlds.items()}
    if play.stage.compared is not None:
        if len(residues) < 2:
            return Answer(False, "asp can finish only a run that both worlds have made, each as a process of its own.")
        is_addressed = isinstance(query.claim, Equivalence) and query.claim.addressed
        query = replace(query, claim=Equivalence(residues[1].process, addressed=is_addressed))
    sentence = f"The search of {seconds:g} s ended without an answer."
    answer = None
    for finding in searched(residues[0].problem([query]), seconds):
        if isinstance(finding, Run):
            side = finding.schedule[0].number if finding.schedule[0].kind == "side" else 0
            actions = residues[side].continuation(finding.schedule)
            if _makes_attack(play, actions, index):  # a shorter one may follow
                headline = f"asp has finished the run as an attack on query {number}."
                answer = Answer(True, headline, run=written(play.stage.problem, actions))
            sentence = "It found a way on, but the kernel did not accept the whole run as an attack."
        elif isinstance(finding, Searched):
            sentence = f"It searched with up to {finding.sessions} more of each session. That is no proof."
        elif isinstance(finding, GaveUp):
            sentence = f"It gave up: {finding.reason}."
    return answer or Answer(False, f"asp found no attack on query {number} that extends this run.", (sentence,))


def _makes_attack(play: Play, actions: tuple[Action, ...], index: int) -> bool:
    try:
        states = [play, *(state for _, state in following(play, actions))]
        return attack_in(states[-1], index) is not None
    except Rejected:
        return False
