"""Simulators for the tests, and ways to play them by the names of the roles."""

import json

from elench.engine.analyses.play.simulator import Simulator
from elench.engine.analyses.recheck import recheck
from elench.engine.language.problem import prepare
from elench.engine.language.syntax.load import load, load_sources
from elench.engine.source import Source
from tests import ROOT

PRELUDE = """free c: channel.
free s, k: bitstring [private].
fun h(bitstring): bitstring.
fun enc(bitstring, bitstring): bitstring.
reduc forall m: bitstring, key: bitstring; dec(enc(m, key), key) = m.
event began(bitstring). event ended(bitstring).
"""


def simulator(text: str) -> Simulator:
    problem = prepare(load_sources(Source("model.pv", PRELUDE + text), []))
    return Simulator(problem, 0 if problem.model.queries else None)


def example(name: str, *libraries: str) -> Simulator:
    return Simulator(prepare(load(str(ROOT / "examples" / name), libraries)), 0)


def role(player: Simulator, name: str, standing: str | None = None):
    rows = [each for each in player.board().roles if each.name == name]
    return next(each for each in rows if (each.standing == standing if standing else each.standing != "spare"))


def start(player: Simulator, name: str):
    """Start a session and run it on. Gives its thread."""
    player.run_on(role(player, name, "spare").thread)
    return player.tree.present.thread


def challenged():
    """CH07 after a recorded session and a new challenge, with the thread of the reader."""
    player = example("rfid/ch07.pv")
    start(player, "RecordedSession")
    return player, start(player, "Reader")


def standings(player: Simulator) -> list[str]:
    return [each.word for each in player.judgement().standings]


def rechecked(player: Simulator) -> list[tuple[str, bool]]:
    report = Source("run.json", json.dumps(player.judgement().report()))
    return [(each.verdict, each.confirmed) for each in recheck(report).results]


def finish(player: Simulator, query: int = 0):
    answer = player.finish(query, 60)()
    assert answer.is_found, answer
    player.extend(player.tree.present.id, answer.run)
