"""A derivation that is no run, as numbered steps with the impossible one marked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from elench.engine.kernel.proofs.facts import RELATIONS
from elench.engine.kernel.schedule import Thread, is_own_name
from elench.engine.language.model import process as pi
from elench.engine.language.model.query import Query
from elench.engine.language.problem import Problem
from elench.engine.language.syntax.printer.notation import Notation
from elench.engine.provers.clauses.clause import Clause
from elench.engine.provers.clauses.runs import Planner, Recentring
from elench.engine.provers.horn.wording import MOST_LINES, WIDEST
from elench.engine.provers.obstacles import DerivedStep, NoRun, Status, written_place
from elench.engine.provers.planning.plan import Move
from elench.engine.provers.planning.rehearsal import Blame, Given, Rehearsal
from elench.engine.terms.term import App, Kind, Substitution, Term, subterms, unused_name

MOST_MOVES = 400
_ACTIONS = {pi.Input: "receive", pi.Output: "send", pi.Event: "event", pi.Insert: "insert", pi.Get: "get"}


def no_run(
    problem: Problem,
    query: Query,
    instances: Sequence[tuple[Clause, Substitution]],
    recentred: Recentring | None,
    refusal: str,
) -> NoRun | None:
    """The account of a derivation whose run was refused for that reason. None if it is too long to read."""
    planner = Planner(problem, [(clause.origin, values) for clause, values in instances], is_lenient=True)
    plan = planner.plan(recentred)
    if len(plan.moves) > MOST_MOVES:
        return None
    given: dict[Move, Given] = {}
    for at, (clause, _) in enumerate(instances):
        relation = RELATIONS.get(clause.conclusion.head, ("", 0))[0]
        if at in planner.ends and relation in ("attacker", "mess", "table", "raised"):
            args = [planner.valued(at, each) for each in clause.conclusion.args[: 1 + (relation == "mess")]]
            given[planner.ends[at]] = Given(args[0] if relation == "mess" else None, args[-1])
    show = partial(
        _shown, Notation(problem.theory), {}, {s.name for s in problem.model.symbols if s.kind is not Kind.FRESH}
    )
    rehearsal = Rehearsal(problem, plan, given, show)
    blame = rehearsal.blame()
    steps = _Steps(problem, rehearsal, blame).steps(query)
    if not blame:
        why = f"its steps can all be made, but {refusal}"
        return {"flaw": "no-violation", "why": why, "steps": steps, "inputs": [], "denials": []}
    suspects = [each.node for each in _line_of(blame.move) if isinstance(each.node, pi.Input | pi.Get)]
    is_imprecise = blame.flaw in ("two-messages", "branch", "order")
    inputs = [written_place(each.position) for each in suspects if is_imprecise and not each.precise]
    return {"flaw": blame.flaw, "why": blame.why, "steps": steps, "inputs": inputs, "denials": []}


def _line_of(move: Move) -> Iterator[Move]:
    """The move, and those before it in its thread."""
    yield move
    for each in move.after:
        yield from _line_of(each)


def _shown(notation: Notation, names: dict[Term, str], taken: set[str], term: Term) -> str:
    for part in subterms([term]):
        if part not in names and isinstance(part, App) and (part.head.kind is Kind.FRESH or is_own_name(part)):
            own = f"own{1 + sum(map(is_own_name, names))}"
            names[part] = unused_name(own if is_own_name(part) else part.head.name, taken)
    text = notation.show(term, names)
    return text if len(text) <= WIDEST else f"{text[:WIDEST]}..."


class _Steps:
    def __init__(self, problem: Problem, rehearsal: Rehearsal, blame: Blame | None) -> None:
        self.rehearsal, self.blame = rehearsal, blame
        self.roles: dict[pi.Process, tuple[pi.Role | None, int]] = {problem.model.process: (None, 0)}
        for node in pi.nodes(problem.model.process):
            role, depth = self.roles[node]
            within = (node if isinstance(node, pi.Role) else role), depth + isinstance(node, pi.Replicate)
            self.roles |= dict.fromkeys(pi.continuations(node), within)

    def steps(self, query: Query) -> list[DerivedStep]:
        rehearsal, made = self.rehearsal, self.rehearsal.made
        senders = {id(step): move for move, step in made.items() if isinstance(move.node, pi.Output)}
        # A message that passes between two processes is one step, that of its sender.
        merged = {move: senders.get(id(step), move) for move, step in made.items()}
        moves = [each for each in made if merged[each] is each and not _is_hidden(each)]
        moves += [self.blame.move] if self.blame else []
        moves += [each for each in self._rest() if each not in moves and (each.values or each in rehearsal.given)]
        moves = [each for each in moves if not _is_hidden(each) or (self.blame and each is self.blame.move)]
        actors = self._actors(moves)
        numbers = {move: at for at, move in enumerate(moves, 1)}
        numbers |= {move: numbers[sender] for move, sender in merged.items() if sender in numbers}
        steps = [self._step(each, actors) for each in moves]
        for number, (move, step) in enumerate(zip(moves, steps, strict=True), 1):
            parts = [each for each in made if merged[each] is move] or [move]
            before = [next((numbers[e] for e in [*_line_of(each)][1:] if e in numbers), 0) for each in parts]
            rivals = self.blame.rivals if self.blame and move is self.blame.move else ()
            taken = [numbers.get(each, 0) for each in (*rehearsal.givers(move), *rivals)]
            step["needs"] = sorted({*before, *taken} - {0, number})
        cited = {each for step in steps for each in step["needs"]}
        goal: DerivedStep = {
            "action": "goal",
            "actor": None,
            "peer": None,
            "channel": None,
            "message": query.text,
            "place": None,
            "status": "unreached" if self.blame else "impossible",
            "needs": [at for at in range(1, len(steps) + 1) if at not in cited or at == len(steps)],
        }
        return [*steps, goal]

    def _rest(self) -> list[Move]:
        """The moves that were not made, each after those that it needs where that can be."""
        ordered: dict[Move, None] = {}
        seen = {self.blame.move} if self.blame else set()

        def visit(move: Move) -> None:
            if move in self.rehearsal.pending and move not in seen:
                seen.add(move)
                for each in (*move.after, *self.rehearsal.givers(move)):
                    visit(each)
                ordered[move] = None

        for each in self.rehearsal.pending:
            visit(each)
        return [*ordered]

    def _actors(self, moves: list[Move]) -> dict[tuple[Thread, pi.Process], str]:
        """The name of whoever is at each node. Within a macro, the first branch to act continues its parent."""
        places: list[tuple[Thread, pi.Process]] = []
        for move in moves:
            places += [(move.thread, move.node)] if move.node else []
            if (step := self.rehearsal.made.get(move)) and step.receiver and step.action:
                places.append((step.action.partners[0], step.receiver.node))
        firsts: list[pi.Process] = []
        threads: list[Thread] = []
        cast: dict[tuple[Thread, pi.Process], int] = {}
        for thread, node in places:
            alike = (at for at, first in enumerate(firsts) if self.roles[first] == self.roles[node])
            is_macro = self.roles[node][0] is not None
            same = (at for at in alike if threads[at] == (thread[: len(threads[at])] if is_macro else thread))
            if (at := next(same, len(firsts))) == len(firsts):
                firsts.append(node)
                threads.append(thread)
            cast[thread, node], threads[at] = at, thread
        stems = [
            role.name if (role := self.roles[first][0]) else f"P{first.position.line}" if thread else "main"
            for first, thread in zip(firsts, threads, strict=True)
        ]
        counts = Counter(stems)
        names = [f"{stem}#{stems[: at + 1].count(stem)}" if counts[stem] > 1 else stem for at, stem in enumerate(stems)]
        return {place: names[at] for place, at in cast.items()}

    def _step(self, move: Move, actors: dict[tuple[Thread, pi.Process], str]) -> DerivedStep:
        rehearsal, node, blame = self.rehearsal, move.node, self.blame
        made, show = rehearsal.made.get(move), rehearsal.show
        status: Status = "made" if made else "impossible" if blame and move is blame.move else "unreached"
        action = next((word for kind, word in _ACTIONS.items() if isinstance(node, kind)), "test" if node else "deduce")
        channel, message = rehearsal.operands(move)
        text, peer = show(message) if message else "", None
        if made and made.receiver and made.action:
            action, peer = "pass", actors[made.action.partners[0], made.receiver.node]
        actor = actors[move.thread, node] if node else None
        if blame and status == "impossible" and blame.test and move.node:
            node, action, channel = blame.test, "test", None
            is_else = isinstance(node, pi.If | pi.Let) and move.node in pi.nodes(node.otherwise)
            text = "takes the else branch" if is_else else "passes the test"
        elif isinstance(node, pi.Get) and move.values is None:
            action, text = "test", f"finds no matching row in {node.pattern.head.name}"
        elif action == "test" or not text:
            action, text = "test", f"sync {node.number}" if isinstance(node, pi.Sync) else "goes on"
        return {
            "action": action,
            "actor": actor,
            "peer": peer,
            "channel": show(channel) if channel else None,
            "message": text,
            "place": written_place(node.position) if node else None,
            "status": status,
            "needs": [],
        }


def _is_hidden(move: Move) -> bool:
    return isinstance(move.node, pi.Event) and move.node.event.head.hidden


def step_lines(derivation: NoRun) -> tuple[str, ...]:
    """A line for each step. Of a long derivation, those around the impossible one."""
    steps = derivation["steps"]
    at = next(at for at, each in enumerate(steps) if each["status"] == "impossible")
    first = max(0, min(at - MOST_LINES // 2, len(steps) - MOST_LINES))
    lines = ["The derivation, which is NOT an attack:", *[f"({first} steps before these)"] * bool(first)]
    for number, step in enumerate(steps[first : first + MOST_LINES], first + 1):
        mark = {"made": "", "impossible": "IMPOSSIBLE: ", "unreached": "(not reached) "}[step["status"]]
        line = f" (line {step['place']['line']})" if step["place"] else ""
        lines.append(f"{number}. {mark}{_sentence(step)}{line}")
    rest = len(steps) - first - MOST_LINES
    return (*lines, *[f"and {rest} more steps"] * (rest > 0))


def _sentence(step: DerivedStep) -> str:
    action, message = step["action"], step["message"]
    if action == "goal":
        return "the query is violated"
    verbs = {"pass": "sends", "deduce": "knows", "event": "raises", "get": "gets"}
    deed = message if action == "test" else f"{verbs.get(action, f'{action}s')} {message}"
    to = f" to {step['peer']}" if step["peer"] else ""
    return f"{step['actor'] or 'the attacker'} {deed}{to}" + (f" on {step['channel']}" if step["channel"] else "")
