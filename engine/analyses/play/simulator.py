"""The simulator: a tree of runs of one model, with the moves that a player can make and the questions it can ask.

A move is quick. A question may take a search, so its method only checks it, and returns the search for the caller to
run, perhaps in a fork. A move or question that cannot be made raises `Rejected`, `Undecided` or `Mistake`.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from elench.engine.analyses.play.data import Answer, Board
from elench.engine.analyses.play.eavesdropping import overheard
from elench.engine.analyses.play.judging import Judgement
from elench.engine.analyses.play.narration import Narration
from elench.engine.analyses.play.questions import derived, finished, passing
from elench.engine.analyses.play.recipes import Vocabulary
from elench.engine.analyses.play.roles import Roles, input_channel
from elench.engine.analyses.play.state import Place, Play, Stage, following, stage_for
from elench.engine.analyses.play.tree import Move, Tree
from elench.engine.analyses.play.written import read, written
from elench.engine.kernel.schedule import Action, Rejected, Schedule, Thread
from elench.engine.language.model import process as pi
from elench.engine.language.problem import Problem
from elench.engine.terms.term import Term

Search: TypeAlias = Callable[[], Answer]
_MATCHED = "one of several matches is taken"


class Simulator:
    """It begins with the process of which a `query` speaks. Queries are given by their index."""

    def __init__(self, problem: Problem, query: int | None = None) -> None:
        self.problem, self.tree = problem, Tree(stage_for(problem, query))
        self._narration = Narration(self.play)
        stages = {stage_for(problem, at): at for at in reversed(range(len(problem.model.queries)))}
        self._stages = tuple(sorted(stages.values()))

    @property
    def play(self) -> Play:
        return self.tree.present.play

    @property
    def narration(self) -> Narration:
        if self._narration.play is not self.play:
            self._narration = Narration(self.play)
        return self._narration

    # Moves

    def step(self, thread: Thread, option: int = 0) -> None:
        """Start a session of a replication, or make one of a thread's `options`."""
        place = self._place(thread)
        if isinstance(place.state.node, pi.Replicate) and not place.state.options:
            session = *thread, self.play.next_copy(thread)
            self._moved(self.play.starting(session), session)
        elif option < len(options := Roles(self.narration).options(place)):
            self._moved(self.play.after(options[option].action), thread)
        else:
            raise Rejected("that role has no step to make by itself")

    def run_on(self, thread: Thread) -> None:
        """Step a thread, and those that it starts, for as long as each has just one step to make in this phase."""
        self.step(thread)
        within, roles = self.tree.present.thread, Roles(self.narration)
        while True:
            roles.play = self.play  # only the actions are of use here, so the words need not be told again
            options = (roles.options(each) for at, each in self.play.places.items() if at[: len(within)] == within)
            actions = (each[0].action for each in options if len(each) == 1)
            # To find no row, or to begin a phase, closes doors, so that is left to the player.
            action = next((each for each in actions if each.kind not in ("phase", "sync") and each.number >= 0), None)
            if action is None:
                return
            self._moved(self.play.after(action), within)

    def send(self, thread: Thread, text: str) -> None:
        """Give an input the message of a typed recipe."""
        place = self._place(thread)
        recipes = self._channel(place), Vocabulary(self.narration, place).recipe(text)
        self._moved(self.play.after(Action("receive", thread, recipes)), thread)

    def go(self, id: int) -> None:
        self.tree.go(self.tree.moves[id])

    def undo(self) -> None:
        if not self.tree.present.parent:
            raise Rejected("this is the start of the run")
        self.tree.go(self.tree.present.parent)

    def redo(self) -> None:
        if not self.tree.present.latest:
            raise Rejected("there is no move to redo")
        self.tree.go(self.tree.present.latest)

    def restart(self, query: int | None) -> None:
        self.tree.go(self.tree.root(stage_for(self.problem, query)))

    def load(self, query: int | None, run: str, step: int | None = None) -> None:
        """Play a written run, such as an attack on the query, and go back to one of its steps."""
        stage = stage_for(self.problem, query)
        schedule = read(stage.problem, run)
        if schedule and schedule[0].kind == "side" and stage.compared is not None:
            stage = stage._replace(values=schedule[0].values)
        self._follow(self.tree.root(stage), schedule, is_whole=True)
        earlier = [each for each in self.tree.present.path() if step is not None and 0 < each.step <= step]
        self.tree.go(earlier[-1] if earlier else self.tree.present)

    def extend(self, id: int, run: str, is_whole: bool = False) -> None:
        """Play the actions that a search has found: from move `id` on, or from the start if the run `is_whole`."""
        move = self.tree.moves[id].path()[0] if is_whole else self.tree.moves[id]
        self._follow(move, read(move.play.stage.problem, run), is_whole)

    def _follow(self, move: Move, actions: Schedule, is_whole: bool) -> None:
        try:
            for action, play in following(move.play, actions, move.play.schedule if is_whole else ()):
                move = self.tree.child(move, play, action.thread)
        finally:
            self.tree.go(move)
            self._label()

    def _moved(self, play: Play, thread: Thread) -> None:
        self.tree.go(self.tree.child(self.tree.present, play, thread))

    def _place(self, thread: Thread) -> Place:
        if thread not in self.play.places:
            raise Rejected("the run has no such role")
        return self.play.places[thread]

    def _channel(self, place: Place) -> Term:
        if (channel := input_channel(self.play, place)) is None:
            raise Rejected("that role does not wait for a message from the attacker")
        return channel

    # Questions

    def derive(self, thread: Thread | None, text: str) -> Search:
        """Whether the attacker can derive a term, which may use the thread's variables."""
        place = None if thread is None else self._place(thread)
        return partial(derived, self.narration, Vocabulary(self.narration, place).message(text))

    def solve(self, thread: Thread) -> Search:
        self._channel(place := self._place(thread))
        return partial(passing, self.narration, place)

    def finish(self, query: int, seconds: float) -> Search:
        if not self.play.stage.judges(query):
            raise Rejected(f"query {query + 1} speaks of another process than this run does")
        if query in self._attacks():
            raise Rejected(f"the run violates query {query + 1} already")
        return partial(finished, self.play, query, seconds)

    def honest(self) -> Search:
        """Its answer has a whole run."""
        return partial(overheard, self.play.stage)

    def judgement(self) -> Judgement:
        """This may take a search. `keep` remembers its attacks for the moves that follow."""
        return Judgement(self.problem, self.play, self._attacks())

    def keep(self, id: int, attacks: dict[int, str]) -> None:
        move = self.tree.moves[id]
        move.attacks = {query: read(move.play.stage.problem, run) for query, run in attacks.items()}

    def _attacks(self) -> dict[int, Schedule]:
        return {query: run for each in self.tree.present.path() for query, run in each.attacks.items()}

    # The present state

    def board(self) -> Board:
        play, narration = self.play, self.narration
        stage = play.stage
        self._label()
        is_alone = stage.compared is not None and len(play.worlds) == 1
        world = "" if stage.compared is None else narration.world(play.side) if is_alone else "in both worlds"
        parting = f"The worlds have parted: {narration.world(1 - play.side)}, {play.left_behind}." * bool(
            play.left_behind
        )
        return Board(
            self.tree.present.id,
            self.tree.rows(),
            tuple(Roles(narration).rows()),
            tuple(narration.heard()),
            tuple(Vocabulary(narration).words()),
            world,
            parting,
            self._stages,
            written(stage.problem, (*_opening(stage), *play.schedule)),
            next((each for each in self._stages if stage.judges(each)), None),
        )

    def _label(self) -> None:
        """Put the moves of the present run into words. A role's name changes when a second session of it acts."""
        narration = self.narration
        told = {id(each.entry.step): each for each in narration.explanation.steps}
        acted = [each for each in self.play.machine.steps if each.action]
        for move in self.tree.present.path():
            made = acted[len(move.parent.play.schedule) : len(move.play.schedule)] if move.parent else []
            if narrated := next((told[id(each)] for each in made if id(each) in told), None):
                entry = narrated.entry
                who = f"{entry.sender} → {entry.receiver}:" if entry.peer else entry.actor * (entry.kind != "phase")
                move.step, move.text = entry.number, f"{who} {narrated.label}".strip()
            elif not move.parent:
                compared = move.play.stage.compared
                move.text = "the start" if compared is None else f"the start, in the worlds of query {compared + 1}"
            elif replication := move.parent.play.places.get(move.thread[:-1]) if move.thread else None:
                is_new = move.thread not in move.parent.play.sessions
                move.text = f"a session of {Roles(narration).name(replication)} starts" if is_new else _MATCHED
            else:
                move.text = _MATCHED


def _opening(stage: Stage) -> Schedule:
    return () if stage.compared is None else (Action("side", values=stage.values),)
