"""What kept resolution from a verdict, in the model's words: a derivation that is no run, or a loop.

Both are plain JSON, which crosses the pipe from a back end and is saved in a report as it is. Nothing rests on them.
"""

from typing import Literal, TypeAlias, TypedDict

from elench.engine.language.model.model import Model
from elench.engine.source import Position

Flaw: TypeAlias = Literal[
    "read-twice", "two-messages", "branch", "get", "order", "phase", "unheard", "assumed", "no-violation", "other"
]
Status: TypeAlias = Literal["made", "impossible", "unreached"]


class Place(TypedDict):
    file: str
    line: int
    column: int


class DerivedStep(TypedDict):
    """A step of a derivation. The attacker has no name, and `needs` numbers the steps that this one takes from."""

    action: str  # as in a schedule, or "test", or "goal" for the violation itself
    actor: str | None
    peer: str | None
    channel: str | None
    message: str
    place: Place | None
    status: Status
    needs: list[int]


class NoRun(TypedDict):
    """A derivation of a violation: the steps that a run can make, one that it cannot, and those that would follow.

    `inputs` are the inputs whose imprecision may be to blame. `denials` are as in a `Loop`.
    """

    flaw: Flaw
    why: str
    steps: list[DerivedStep]
    inputs: list[Place]
    denials: list[str]


class Loop(TypedDict):
    """Steps that resolution takes again and again, and the first `rounds` of what they give.

    `hints` are `nounif` declarations for the premises by which it goes round, and `wider` ones cover more. `denials`
    are facts, each with its variables, that are asked for in ever larger forms, and that a lemma might rule out.
    """

    places: list[Place]
    rounds: list[str]
    hints: list[str]
    wider: list[str]
    inputs: list[Place]
    denials: list[str]


def written_place(position: Position) -> Place:
    return {"file": position.source.name, "line": position.line, "column": position.column}


def position_of(place: Place | None, model: Model) -> Position | None:
    sources = (each for each in model.sources if place and each.name == place["file"])
    return next((Position(each, place["line"], place["column"]) for each in sources if place), None)
