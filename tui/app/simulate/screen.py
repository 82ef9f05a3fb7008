"""The screen of a model whose last view is Simulate: its status line there, and the way to it from an attack."""

from __future__ import annotations

from textual import events
from textual.binding import Binding

from elench.tui.app.attack.view import AttackView
from elench.tui.app.model.screen import ModelScreen
from elench.tui.app.simulate.details import mark
from elench.tui.app.simulate.state import Simulation
from elench.tui.app.simulate.view import SimulateView
from elench.tui.app.text.lines import Line, spread

_SEARCHES = {"derive": "deriving", "solve": "solving", "finish": "asp is searching", "honest": "finding the honest run"}
_UNHURRIED = ("q", "question_mark", "ctrl+q", "ctrl+z", "ctrl+l", *"1234567")  # they need no reply


class PlayableScreen(ModelScreen):
    BINDINGS = [Binding("p", "play", "play", tooltip="Play the attacker from this step of the attack")]

    @property
    def simulation(self) -> Simulation:
        assert isinstance(self.views[-1], SimulateView)
        return self.views[-1].simulation

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        evidence = self.document.state.evidence
        return action != "play" or (isinstance(self.view, AttackView) and bool(evidence and evidence.run))

    def action_play(self) -> None:
        finding = self.document.state.finding
        assert finding and finding.evidence
        self.simulation.follow()
        self.simulation.ask("load", finding.query.number - 1, finding.evidence.run, finding.step)
        self.action_show(len(self.views) - 1)

    async def caught_up(self, event: events.Event) -> bool:
        simulation, key = self.simulation, event.key if isinstance(event, events.Key) else ""
        if self.view is not self.views[-1] or key == "ctrl+c" or (self.app.screen is self and key in _UNHURRIED):
            return False
        is_saving = key == "x" and self.app.screen is self
        return await simulation.wait(lambda: simulation.is_waiting or (is_saving and not simulation.is_judged))

    async def sync(self) -> None:
        await self.simulation.linger()
        await super().sync()

    def status(self, width: int) -> Line:
        simulation, state = self.simulation, self.document.state
        if self.view is not self.views[-1] or state.failed or not simulation.shown:
            return super().status(width)
        standings = [simulation.standing(each.query.number) for each in state.findings]
        violated = sum(each is not None and each.word == "violated" for each in standings)
        right = [(f"  ✗ {violated} of {len(standings)} violated", "attack")] * bool(violated and standings[1:])
        right += [(f"  {_SEARCHES[simulation.searching]}…", "accent")] if simulation.searching else []
        if not state.finding:
            return spread([], right, width)
        word, number = mark(standings[state.index]), f"{state.finding.query.number}. " * bool(standings[1:])
        return spread(
            [word, (f"  {number}", "dim"), (state.finding.query.text, word[1] * (word[1] != "dim"))], right, width
        )
