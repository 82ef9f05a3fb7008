"""What the back ends have said of one query, and the best answer that follows."""

from __future__ import annotations

from dataclasses import replace

from elench.engine.evidence.report.results import (
    Answer,
    Attacked,
    Bounded,
    Opinion,
    Proved,
    Reason,
    Result,
    SecondOpinion,
    Unknown,
)
from elench.engine.kernel.replay import Attack
from elench.engine.provers.interface import GaveUp, Proof, Searched
from elench.engine.runtime.portfolio.registry import chosen

# Most telling first. A cause that is not listed comes after `no-replay`.
_RANKS = {"crash": 0, "no-replay": 1, "memory": 3, "time": 4, "interrupted": 4, "not-applicable": 5, "unavailable": 6}
_RANKS |= {"killed": 3, "unneeded": 7}


def _rank(reason: Reason) -> tuple[int, str]:
    return _RANKS.get(reason.cause, 2), reason.backend or ""


class Ledger:
    def __init__(self) -> None:
        self._attacked: Attacked | None = None
        self._proved: Proved | None = None
        self._bounded: dict[str, Bounded] = {}
        self._reasons: dict[str | None, Reason] = {}

    @property
    def settled(self) -> bool:
        return bool(self._attacked or self._proved)

    def attack(self, backend: str, seconds: float, attack: Attack) -> bool:
        """Note an attack. True if the answer has changed."""
        if self._attacked and len(self._attacked.attack.schedule) <= len(attack.schedule):
            return False
        self._attacked = Attacked(backend, seconds, attack)
        return True

    def proof(self, backend: str, seconds: float, proof: Proof) -> bool:
        """Note a proof. One that the kernel has checked outranks a prover's word. True if the answer has changed."""
        held = self._proved
        if held and held.backend != backend and held.proof.rechecked >= proof.rechecked:
            return False
        self._proved = Proved(backend, seconds, proof)
        return True

    def searched(self, backend: str, seconds: float, searched: Searched) -> None:
        self._bounded[backend] = Bounded(backend, seconds, searched)
        self._reasons.pop(backend, None)

    def gave_up(self, backend: str | None, finding: GaveUp) -> None:
        """Note a reason. A bound that was searched stays searched, whatever goes wrong at the next one."""
        self._reasons[backend] = Reason(backend, *finding[1:])

    def close(self, reason: Reason) -> None:
        """Note that a back end has stopped. Its own word on this query counts for more than why it stopped."""
        if reason.cause in ("done", "unneeded") and reason.backend in self._bounded:
            return
        if reason.cause == "done":
            reason = Reason(reason.backend, "not-applicable", "gave no answer")
        own = self._reasons.setdefault(reason.backend, reason)
        if own.cause == "diverges" and reason.cause in ("memory", "killed", "crash", "interrupted"):
            # That was a report of its progress, and more time would not have helped.
            self._reasons[reason.backend] = own._replace(cause=reason.cause, text=f"{reason.text}; {own.text}")

    def answer(self, seconds: float) -> Answer:
        if self._attacked:
            return replace(self._attacked, contradicted=self._proved)
        if self._proved:
            return self._proved
        reasons = tuple(sorted(self._reasons.values(), key=_rank))
        if self._bounded:
            return replace(max(self._bounded.values(), key=lambda each: each.searched.sessions), reasons=reasons)
        reasons = reasons or (Reason(None, "unavailable", "no back end has answered"),)
        return Unknown(reasons[0].backend, seconds, reasons)


def reviewed(result: Result, review: Opinion | None) -> Result:
    """A proof with its second opinion. There is no `review` if the bounded search was not among the back ends."""
    if not isinstance(result.answer, Proved):
        return result
    name = review.backend if review else next((each.name for each in chosen() if each.reviews), "")
    said = review.answer if review else None
    if isinstance(said, Bounded):
        opinion = SecondOpinion(name, said.searched.sessions, said.searched.limits)
    elif isinstance(said, Unknown) and said.reasons[0].cause not in ("unneeded", "time", "interrupted"):
        opinion = SecondOpinion(name, 0, reason=said.reasons[0].text)
    else:
        reason = "had not finished its smallest bound" if said else "was not among the back ends"
        opinion = SecondOpinion(name, 0, reason=reason)
    return result._replace(answer=replace(result.answer, second_opinion=opinion))
