"""The simulator's process. It makes each move at once, and leaves every search to a fork, which it can end.

One fork judges the present run, and another works on the latest question.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable

from elench.engine.analyses.play.data import Answer, Mistake, Standing, Thread
from elench.engine.analyses.play.judging import separating_test
from elench.engine.analyses.play.simulator import Simulator
from elench.engine.analyses.play.written import written
from elench.engine.kernel.schedule import Rejected
from elench.engine.language.problem import Problem, prepare
from elench.engine.language.syntax.load import load_sources
from elench.engine.processes import DONE, Ending
from elench.engine.runtime.failures import Failed, failure_of
from elench.engine.runtime.link import Parent
from elench.engine.runtime.supervisor import Supervisor
from elench.engine.terms.term import Undecided
from elench.tui.app.analysis.messages import Reading
from elench.tui.app.analysis.traces import run_trace
from elench.tui.app.simulate.messages import Command, Found, Judged, Reply, Searching, Shown
from elench.tui.app.work.protocol import Send

_QUESTIONS = ("derive", "solve", "finish", "honest")
_JUDGE, _SEARCH = "judge", "search"
_POLL = 0.002  # seconds for which a command may wait while a fork is listened to
_NICENESS = {_JUDGE: 2, _SEARCH: 10}  # a move comes first, and then its verdict


def converse(request: tuple[Reading, int | None], interface: Parent) -> None:
    server = _Server(Simulator(_problem(request[0]), request[1]), interface.send)
    try:
        server.show(None)
        interface.send(Reply())
        while True:
            if not interface.has_request() and server.attend():
                continue
            if (command := interface.request()) is None:
                return
            interface.send(server.obeyed(command))
    finally:
        server.forks.close()


def _problem(reading: Reading) -> Problem:
    problem = prepare(load_sources(reading.sources[-1], reading.sources[:-1]), False, reading.xor)
    if reading.privacy is None:
        return problem
    from elench.engine.analyses.privacy.encoding import encode

    return encode(problem, reading.privacy, reading.failing_if).problem


class _Server:
    def __init__(self, simulator: Simulator, send: Send) -> None:
        self.simulator, self.send, self.forks = simulator, send, Supervisor[str]()
        self.asked: tuple[int, Command] = 0, Command("")
        self.is_judged = False  # the present run, or it is being judged

    def obeyed(self, command: Command) -> Reply:
        simulator, before = self.simulator, self.simulator.tree.present
        try:
            if command.name == "cancel":
                self._end(_SEARCH)
                self.send(Searching(""))
                return Reply()
            try:
                search = getattr(simulator, command.name)(*command.arguments)
            finally:
                if (present := simulator.tree.present) is not before:
                    is_move = command.name in ("step", "run_on", "send")
                    self.show((present if is_move else present.latest or present).thread)
            if command.name in _QUESTIONS:
                self.asked = before.id, command
                self._start(_SEARCH, search)
                self.send(Searching(command.name))
        except Mistake as mistake:
            return Reply(mistake)
        except Exception as error:  # the runs that have been played outlast any one fault
            return Reply(_said(error))
        return Reply()

    def show(self, moved: Thread | None) -> None:
        board, simulator = self.simulator.board(), self.simulator
        self._end(_JUDGE)
        self.send(Shown(board, run_trace(simulator.problem, simulator.narration.explanation), moved))
        self.is_judged = False

    def attend(self) -> bool:
        """Start to judge the run, now that no command waits, and pass on what the forks say. False if none runs."""
        if not self.is_judged:
            self.is_judged = True
            self._start(_JUDGE, self._judged)
        if not self.forks.running:
            return False
        for name, message in self.forks.heard(_POLL):
            if message != DONE:
                outcome = "its process ended, perhaps for lack of memory" if isinstance(message, Ending) else message
                self._keep(outcome) if name == _JUDGE else self._answer(outcome)
        return True

    def _start(self, name: str, search: Callable[[], object]) -> None:
        def work(parent: Parent) -> None:
            os.nice(_NICENESS[name])
            try:
                parent.send(search())
            except Exception as error:
                parent.send(_said(error))

        self._end(name)
        self.forks.start(name, work)

    def _end(self, name: str) -> None:
        if child := self.forks.running.get(name):
            child.stop()

    def _judged(self) -> Judged:
        simulator, judgement = self.simulator, self.simulator.judgement()
        attacks = {at: written(simulator.play.stage.problem, each.schedule) for at, each in judgement.attacks.items()}
        report, parting = json.dumps(judgement.report()) + "\n", separating_test(simulator.narration)
        return Judged(simulator.tree.present.id, judgement.standings, report, parting, attacks)

    def _keep(self, outcome: Judged | str) -> None:
        simulator = self.simulator
        if isinstance(outcome, str):
            failure = Standing("not judged", (f"The judge failed: {outcome}.",))
            outcome = Judged(simulator.tree.present.id, (failure,) * len(simulator.problem.model.queries))
        simulator.keep(outcome.id, outcome.attacks)
        self.send(outcome)

    def _answer(self, outcome: Answer | str) -> None:
        (id, question), simulator = self.asked, self.simulator
        answer = outcome if isinstance(outcome, Answer) else Answer(False, f"The search failed: {outcome}.")
        if answer.run:
            present = simulator.tree.present
            try:
                simulator.extend(id, answer.run, question.name == "honest")
            except (Rejected, Undecided) as refusal:
                answer = answer._replace(sentences=(*answer.sentences, f"It is cut short, since {refusal}."))
            if present.id != id:  # the player has gone on meanwhile, and is not to be pulled away
                simulator.go(present.id)
                answer = answer._replace(sentences=(*answer.sentences, "It is a branch in the Run pane."))
            self.show(simulator.tree.present.thread if present.id == id else None)
        self.send(Found(id, question, answer._replace(run="")))
        self.send(Searching(""))


def _said(error: Exception) -> str:
    failed = Failed(str(error)) if isinstance(error, Rejected | Undecided) else failure_of(error)
    return f"{failed.message}; {failed.hint}" if failed.hint else failed.message
