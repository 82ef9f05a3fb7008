"""The threads of a run that is being played, and the steps that each can make next."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from elench.engine.analyses.play.data import RoleRow
from elench.engine.analyses.play.narration import Narration
from elench.engine.analyses.play.state import Place, Play
from elench.engine.analyses.play.stops import stop_of
from elench.engine.evidence.explain.naming import is_users
from elench.engine.evidence.wording import series
from elench.engine.kernel.evaluate import FAILED
from elench.engine.kernel.schedule import NOTHING, Action, own_name
from elench.engine.kernel.threads import accepting, choosing, operands, silent
from elench.engine.language.model import process as pi
from elench.engine.provers.planning.roles import is_idle, is_visible
from elench.engine.terms.term import SESSION, Term, Var, subterms

_MOST_CHOICES = 500  # of values that are tried at a `suchthat`


class Option(NamedTuple):
    text: str
    action: Action


def input_channel(play: Play, place: Place) -> Term | None:
    """The attacker's recipe for the channel of the input at which a thread waits, if the attacker can send there."""
    state, machine = place.state, place.machine
    if not isinstance(state.node, pi.Input) or state.options or not machine.is_due(state) or machine.model.passive:
        return None
    values = operands(machine.evaluator, state)
    return play.channel_recipe(place, values[0]) if values else None


class Roles:
    def __init__(self, narration: Narration) -> None:
        self.narration, self.play, self.text = narration, narration.play, narration.text

    def name(self, place: Place) -> str:
        """As in the run's steps. A replication has the names of the roles that it starts."""
        node, role = place.state.node, place.state.role
        if isinstance(node, pi.Replicate) and not place.state.options:
            return " | ".join(dict.fromkeys(_role_names(node.then, role[0].name if role else "")))
        if place.thread in self.narration.actors:
            return self.narration.actors[place.thread]
        if role is None:
            return f"P{node.position.line}" if place.thread else "main"
        # A session gets its number with its first step. Until then it has the one that it would get in its turn.
        acted = {each for each in self.narration.actors.values() if each.partition("#")[0] == role[0].name}
        waiting = [
            thread
            for thread, state, _ in self.play.places.values()
            if thread not in self.narration.actors and state.role and state.role[0].name == role[0].name
            if not (isinstance(state.node, pi.Replicate) or is_idle(state.node))
        ]
        number = len(acted) + (waiting.index(place.thread) if place.thread in waiting else len(waiting)) + 1
        return f"{role[0].name}#{number}" if number > 1 else role[0].name

    def rows(self) -> Iterator[RoleRow]:
        for place in self.play.places.values():
            row = self._row(place)
            if row.standing != "done" or place.thread in self.narration.actors:
                scope = place.state.environment.items()
                named = [(each.name, value) for each, value in scope if is_users(each) and each.type != SESSION]
                row = row._replace(variables=tuple((name, self.text(value)) for name, value in named))
                yield self._beside_other_world(row, place)

    def _row(self, place: Place) -> RoleRow:
        state, node, machine = place.state, place.state.node, place.machine
        row = RoleRow(place.thread, self.name(place), "blocked", "", node.position)
        if stop := stop_of(self.play.stage.problem, place, self.text):
            why = f"{row.name} has stopped at line {stop.position.line}: {stop.summary}.", *stop.details
            return row._replace(standing="stopped", text=stop.summary, position=stop.position, why=why)
        if is_idle(node):
            return row._replace(standing="done", text="has finished")
        if state.phase < machine.phase or isinstance(node, pi.Phase):
            text = "its phase is over"
            return row._replace(standing="stopped", text=text, why=(f"{row.name} cannot go on: {text}.",))
        if isinstance(node, pi.Replicate) and not state.options:
            return row._replace(standing="spare", text=self._starting(place))
        options, text = tuple(each.text for each in self.options(place)), self._next(place)
        if input_channel(self.play, place) is not None:
            return row._replace(standing="input", text=text, options=options)
        if options:
            return row._replace(standing="ready", text=text, options=options)
        return row._replace(text=text, why=(f"{row.name} cannot go on yet: {self._obstacle(place)}.",))

    def _beside_other_world(self, row: RoleRow, place: Place) -> RoleRow:
        """The row, with a remark if the thread stands elsewhere in the other world."""
        for side, machine in self.play.worlds.items():
            if machine is not place.machine and (state := machine.threads.get(place.thread)):
                if is_visible(place.state.node) and state.node.position != place.state.node.position:
                    other = Place(place.thread, state, machine)
                    stop = stop_of(self.play.stage.problem, other, self.text)
                    where = f"has stopped at line {stop.position.line}: {stop.summary}" if stop else "is elsewhere"
                    why = f"The worlds part: {self.narration.world(side)}, {row.name} {where}."
                    text = f"only {self.narration.world(1 - side)}: {row.text}"
                    return row._replace(text=text, why=(why, *(stop.details if stop else ()), *row.why))
        return row

    def _starting(self, place: Place) -> str:
        """Two replications of one role differ in the names that they create for it, or else in its arguments."""
        evaluator, names, values = place.machine.evaluator, [], []
        state = place.state.child(self.play.next_copy(place.thread))
        while state and isinstance(state.node, pi.New):
            names.append(state.node.variable.name)
            state = silent(evaluator, state)
        state = silent(evaluator, state) if state and isinstance(state.node, pi.Role) and not names else None
        while state and isinstance(node := state.node, pi.Let) and isinstance(node.pattern, Var):
            if (text := self.text(evaluator.value(node.value, state.environment))) != node.pattern.name:
                values += [f"{node.pattern.name} = {text}"] * is_users(node.pattern)
            state = silent(evaluator, state)
        details = f"a new {series(names)}" if names else ", ".join(values)
        return f"start a session with {details}" if details else "start a session"

    def _next(self, place: Place) -> str:
        state, node = place.state, place.state.node
        if state.options:
            return "has several matches"
        if not place.machine.is_due(state):
            return f"waits for phase {state.phase}"
        values = [self.text(each) for each in place.machine.operands(state)]
        if isinstance(node, pi.Input):
            return f"in({values[0]}, {self._pattern(node.pattern, place)})"
        if isinstance(node, pi.Output):
            return f"out({', '.join(values)})"
        if isinstance(node, pi.Get):
            return f"get {self._pattern(node.pattern, place)}"
        if isinstance(node, pi.SuchThat):
            return f"let {', '.join(each.name for each in node.variables)} suchthat {node.fact.head.name}"
        return f"sync {node.number}" if isinstance(node, pi.Sync) else f"{type(node).__name__.lower()} {values[0]}"

    def _pattern(self, pattern: pi.Pattern, place: Place) -> str:
        if isinstance(pattern, Var):
            return pattern.name if is_users(pattern) else "_"
        if isinstance(pattern, pi.Equals):
            return f"={self.text(place.machine.evaluator.value(pattern.value, place.state.environment))}"
        return f"{pattern.head.name}({', '.join(self._pattern(each, place) for each in pattern.fields)})"

    def _obstacle(self, place: Place) -> str:
        node = place.state.node
        if isinstance(node, pi.Input | pi.Output):
            channel = self.text(place.machine.operands(place.state)[0])
            lack = "only listens" if place.machine.model.passive else f"has no recipe for {channel}"
            return f"the attacker {lack}, and no role is ready at the other end of {channel}"
        return "no known value satisfies the predicate"

    def options(self, place: Place) -> list[Option]:
        """What a thread can do without a message from the attacker."""
        thread, state, machine = place
        node = state.node
        if state.options:
            numbers = range(len(state.options))
            return [Option(self._match(place, at), Action("choose", thread, number=at)) for at in numbers]
        if state.phase > machine.phase:
            return [Option(f"begin phase {state.phase}", Action("phase", number=state.phase))]
        if state.phase < machine.phase or (values := operands(machine.evaluator, state)) is None:
            return []
        if isinstance(node, pi.Input | pi.Output):
            return list(self._communications(place, values[0]))
        if isinstance(node, pi.Event | pi.Insert):
            return [Option(self._next(place), Action("event" if isinstance(node, pi.Event) else "insert", thread))]
        if isinstance(node, pi.Get):
            rows = {row: at for at, row in enumerate(machine.rows) if accepting(machine.evaluator, state, row)}
            found = [Option(f"get {self.text(row)}", Action("get", thread, number=at)) for row, at in rows.items()]
            return found or [Option("find no row", Action("get", thread, number=NOTHING))]
        if isinstance(node, pi.Sync):
            here = [each for each in self.play.places_in(machine) if isinstance(each.state.node, pi.Sync)]
            partners = tuple(each.thread for each in here if getattr(each.state.node, "number", 0) == node.number)
            return [Option(f"cross barrier {node.number}", Action("sync", partners=partners))]
        return list(self._choices(place, node)) if isinstance(node, pi.SuchThat) else []

    def _match(self, place: Place, number: int) -> str:
        options = place.state.options
        varying = [name for name in options[0] if len({each[name] for each in options}) > 1]
        return "take " + ", ".join(f"{each.name} = {self.text(options[number][each])}" for each in varying)

    def _communications(self, place: Place, channel: Term) -> Iterator[Option]:
        """An active attacker takes all that is sent on a channel that it has. Otherwise two threads must meet."""
        machine, is_output = place.machine, isinstance(place.state.node, pi.Output)
        recipe = self.play.channel_recipe(place, channel)
        recipes = () if recipe is None else (recipe,)
        if recipes and is_output:
            yield Option("send it to the attacker", Action("send", place.thread, recipes))
        for other in self.play.places_in(machine) if machine.model.passive or not recipes else ():
            state = other.state
            if isinstance(state.node, pi.Input if is_output else pi.Output) and not state.options:
                if machine.is_due(state) and (values := operands(machine.evaluator, state)) and values[0] is channel:
                    sender, receiver = (place, other) if is_output else (other, place)
                    message = self.text(machine.operands(sender.state)[1])
                    text = f"{self.name(sender)} passes {message} to {self.name(receiver)}"
                    yield Option(text, Action("pass", sender.thread, recipes, (receiver.thread,)))

    def _choices(self, place: Place, node: pi.SuchThat) -> Iterator[Option]:
        """The values of a `suchthat` are sought among the parts of what its thread holds."""
        held = [value for each, value in place.state.environment.items() if each.type != SESSION]
        parts = [each for each in subterms(held) if each.type != SESSION and each is not FAILED]
        candidates = [[*parts, own_name(1, each.type)] for each in node.variables]
        is_met = False
        for values in islice(product(*candidates), _MOST_CHOICES):
            if choosing(place.machine.evaluator, place.state, values):
                is_met = True
                yield Option(
                    f"choose {', '.join(map(self.text, values))}", Action("choose", place.thread, values=values)
                )
        if not is_met:
            yield Option("take the else branch", Action("choose", place.thread, number=NOTHING))


def _role_names(node: pi.Process, around: str) -> list[str]:
    """The roles that a process is, or starts. With no macro, it has the name of the one `around` it, or its line."""
    if isinstance(node, pi.Role):
        return [node.name]
    names = [each.name for each in pi.nodes(node) if isinstance(each, pi.Role)]
    return names or [around or f"P{next(filter(is_visible, pi.nodes(node)), node).position.line}"]
