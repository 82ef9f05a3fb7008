"""What a conclusion says of the two meanings of an `if` whose condition fails."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from elench.engine.analyses.privacy.conditions import joined
from elench.engine.analyses.privacy.encoding import Encoding
from elench.engine.evidence.report.results import Answer, Attacked, Need, Proved
from elench.engine.kernel.replay import replay
from elench.engine.kernel.schedule import Rejected

_EFFECTS = {"blocks": "takes neither branch", "else": "takes its else branch"}
_OWNERS = {"blocks": "ProVerif's", "else": "UKano's"}


def under_both(encoding: Encoding, twins: Mapping[int, Proved]) -> Proved:
    """The proof of a conclusion from a direct proof for each meaning. One of them alone shows nothing of the other."""
    summary = "The two worlds are equivalent under each meaning of a failing `if`."
    return joined(encoding.problem, next(iter(twins)), twins, summary)


def decisive(
    encoding: Encoding, answers: Mapping[int, Answer], is_proved_under_else: Mapping[int, bool]
) -> dict[int, Answer]:
    """The answers to report. Of two twin queries only one is kept: the one that is attacked, or else the first."""
    kept = dict(answers)
    for first, second in encoding.twins.items():
        if first < second and first in kept:
            is_second = isinstance(kept[second], Attacked) and not isinstance(kept[first], Attacked)
            index, other = (second, first) if is_second else (first, second)
            answer, rival = kept[index], kept.pop(other)
            if (
                isinstance(answer, Attacked)
                and not isinstance(rival, Attacked)
                and not _replays(encoding, answer, other)
            ):
                need = _need(encoding, "blocks" if is_second else "else", is_second and is_proved_under_else[first])
                kept[index] = replace(answer, needs=(need,))
    return kept


def _replays(encoding: Encoding, answer: Attacked, query: int) -> bool:
    try:
        replay(encoding.problem, encoding.problem.model.queries[query], answer.attack.schedule)
    except Rejected:
        return False
    return True


def _need(encoding: Encoding, meaning: str, is_certain: bool) -> Need:
    other = next(each for each in _EFFECTS if each != meaning)
    lines = " or ".join(dict.fromkeys(str(each.line) for each in encoding.protocol.ambiguous))
    message = (
        f"This attack needs {_OWNERS[meaning]} meaning of a failing `if` (--failing-if {meaning}): "
        f"the one on line {lines} {_EFFECTS[meaning]} when its condition fails to evaluate. "
        f"With --failing-if {other}, {'the property is proved' if is_certain else 'this run is no attack'}."
    )
    return Need(f"failing-if {meaning}", is_certain, message)
