"""What the interface knows of the simulator, and its link to that process, which starts when it is first needed."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from elench.engine.analyses.play.data import Board, RoleRow, Standing, Thread
from elench.engine.runtime.failures import Failed
from elench.tui.app.analysis.messages import Reading
from elench.tui.app.model.document import ModelDocument
from elench.tui.app.simulate.messages import Command, Found, Judged, Reply, Searching, Shown
from elench.tui.app.work.job import Job
from elench.tui.app.work.protocol import Ended

_JOB = "elench.tui.app.simulate.job"
_MOMENT = 0.02  # seconds
_JUDGING = 0.3  # seconds after which the screen says that a run is still being judged
_PATIENCE = 5.0  # seconds for which a key that was typed ahead waits for the reply to the one before it


class Simulation:
    """`thread` is the selected role. `judged` may be of an earlier move, and `revision` grows with each message."""

    def __init__(self, document: ModelDocument) -> None:
        self.document = document
        self.shown: Shown | None = None
        self.judged: Judged | None = None
        self.found: Found | None = None
        self.failed: Failed | None = None
        self.thread: Thread = ()
        self.searching, self.revision = "", 0
        self._job: Job | None = None
        self._reading: Reading | None = None
        self._standings: dict[int, tuple[Standing, ...]] = {}  # by move
        self._is_slow = False  # the judge of the present run
        self._awaited: deque[Callable[[Reply], None]] = deque()
        self._heard, self._is_overdue, self._is_fresh = asyncio.Event(), False, False

    @property
    def board(self) -> Board:
        assert self.shown
        return self.shown.board

    @property
    def role(self) -> RoleRow | None:
        """The selected role, or else the one whose thread is nearest to it."""
        roles = self.shown.board.roles if self.shown else ()
        return max(
            roles, key=lambda each: (each.thread == self.thread, _shared(each.thread, self.thread)), default=None
        )

    @property
    def query(self) -> int | None:
        """The index of the selected query in the model."""
        finding = self.document.state.finding
        return finding.query.number - 1 if finding else None

    @property
    def is_judged(self) -> bool:
        return bool(self.shown and self.judged and self.judged.id == self.board.id)

    @property
    def is_waiting(self) -> bool:
        return bool(self._awaited)

    @property
    def is_working(self) -> bool:
        return bool(self._job and self._job.running and (self._awaited or self.searching or not self.is_judged))

    def standing(self, number: int) -> Standing | None:
        """Of a query. For a moment that of an earlier move stands in, which spares the screen a flicker."""
        played = [each.id for each in self.board.moves if each.is_played and each.id in self._standings]
        if not played or self._is_outdated:
            return None
        standing = self._standings[played[-1]][number - 1]
        is_stale = played[-1] != self.board.id and self._is_slow and standing.word != "violated"
        return None if is_stale else standing

    @property
    def _is_outdated(self) -> bool:
        """Whether the model has been read again since the simulator started."""
        loaded = self.document.state.loaded
        return loaded is None or loaded.reading != self._reading

    def _doubt(self, shown: Shown) -> None:
        if shown is self.shown and not self.is_judged:
            self._is_slow, self.revision = True, self.revision + 1
            self.document.host.draw_soon()

    def follow(self) -> None:
        """Start the simulator on the model as it was last read, unless it has that already."""
        loaded = self.document.state.loaded
        if loaded and loaded.reading and loaded.reading != self._reading:
            self._reading = loaded.reading
            self.restart()

    def restart(self) -> None:
        """Start a new process, and play the present run again as far as it goes."""
        board = self.shown.board if self.shown else None
        self.stop()
        self.failed = self.found = self.judged = None
        self._standings = {}
        self._awaited.append(self._complain)
        self._job = Job(self.document.host, _JOB, (self._reading, self.query), self._receive)
        if board and board.id:
            self.ask("load", board.query if self._has(board.query) else self.query, board.written, then=self._replayed)

    def _has(self, query: int | None) -> bool:
        return any(each.query.number - 1 == query for each in self.document.state.findings)

    def _replayed(self, reply: Reply) -> None:
        if reply.refusal:
            self.document.host.notify(
                "The model no longer allows the whole of the run that was played", severity="warning"
            )

    def stop(self) -> None:
        if self._job:
            self._job.stop()
        self._awaited.clear()
        self.searching = ""

    def ask(self, name: str, *arguments: object, then: Callable[[Reply], None] | None = None) -> None:
        """Send a command. `then` gets the reply, and by default shows a refusal in the status line."""
        if self._job and self._job.running:
            self._awaited.append(then or self._complain)
            self._job.tell(Command(name, arguments))
            self._is_fresh = True

    def _complain(self, reply: Reply) -> None:
        if reply.refusal:
            text = reply.refusal if isinstance(reply.refusal, str) else reply.refusal.message
            self.document.host.notify(text[:1].upper() + text[1:], severity="warning")

    async def wait(self, is_pending: Callable[[], bool]) -> bool:
        """Wait a little for the simulator. True if there was something to wait for."""
        if self._is_overdue or not is_pending():
            return False
        await self._until(is_pending, _PATIENCE)
        self._is_overdue = is_pending()
        return True

    async def linger(self) -> None:
        """Give a move the moment that it usually takes, so that a key and its reply make one frame."""
        if self.shown and self._is_fresh:
            self._is_fresh = False
            await self._until(lambda: self.is_waiting, _MOMENT)

    async def _until(self, is_pending: Callable[[], bool], seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while is_pending() and self._job and self._job.running:
                    self._heard.clear()
                    await self._heard.wait()

    def _receive(self, message: object) -> None:
        self.revision += 1
        self._is_overdue = False
        self._heard.set()
        if isinstance(message, Shown):
            self.shown, self.found, self._is_slow = message, None, False
            asyncio.get_running_loop().call_later(_JUDGING, self._doubt, message)
            self.thread = self.thread if message.moved is None else message.moved
        elif isinstance(message, Reply):
            self._awaited.popleft()(message)
        elif isinstance(message, Judged):
            self.judged, self._standings[message.id] = message, message.standings
        elif isinstance(message, Found):
            self.found = message
        elif isinstance(message, Searching):
            self.searching = message.name
        elif isinstance(message, Failed):
            self.failed = message
        elif isinstance(message, Ended):
            self.stop()


def _shared(one: Thread, other: Thread) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
