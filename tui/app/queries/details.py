"""What a verdict means, what each back end is doing, and what the whole run rests on."""

from __future__ import annotations

from functools import lru_cache

from elench.engine.evidence.text.words import counted
from elench.engine.source import Notice
from elench.tui.app.attack.details import run_lines
from elench.tui.app.model.badges import badge, opinion
from elench.tui.app.model.state import Finding, ModelState
from elench.tui.app.text.lines import Line, bullet, gap, heading, paragraph, spaced, wrapped
from elench.tui.app.text.terms import highlighted

_NEXT = {
    "proved": ("Enter", "shows the proof."),
    "bounded": ("d", "searches deeper; b adds a back end."),
    "unknown": ("d", "gives it longer; b adds a back end."),
    "stopped": ("r", "runs it again."),
}


def detail_lines(state: ModelState, width: int) -> list[Line]:
    sections = [failure_lines(state, width)]
    if finding := state.finding:
        sections.append(_verdict(finding, width))
    sections.append(warning_lines(state, width))
    if finding:
        sections.append(_backends(state, finding, width))
    if loaded := state.loaded:
        sentences = [*loaded.readings, *loaded.assumptions, *loaded.axioms]
        bullets = [line for each in sentences for line in bullet([(each, "")], width)]
        sections.append([heading("Assumptions"), *bullets] if bullets else [])
    if state.evidence and state.step:
        sections.append([heading("Steps"), *run_lines(state.evidence.trace, width)])
    return spaced(sections)


def failure_lines(state: ModelState, width: int) -> list[Line]:
    if not (failed := state.failed):
        return []
    lines = paragraph(str(failed), width, "error")
    return lines + [line for each in failed.hint.split("\n") if each for line in paragraph(each, width, "", [gap(2)])]


def _verdict(finding: Finding, width: int) -> list[Line]:
    lines = wrapped(highlighted(finding.query.text), width, [badge(finding.word), gap(2)], 2)
    if finding.is_changed:
        lines.append([(f"Changed: in the previous run this was {finding.before}.", "warning")])
    advice = _NEXT.get(finding.word)
    verdict = finding.verdict
    if verdict and verdict.word == "unknown" and not verdict.needs_time:
        advice = "e", "edits the model; b adds a back end."
    if finding.evidence:
        trace = finding.evidence.trace
        noun = "attack" if trace.is_replayed else "derivation"
        advice = "Enter", f"steps through the {noun} ({counted(len(trace.steps), 'step')})."
        advice = (
            advice
            if not trace.impossible
            else ("Enter", f"shows the derivation: step {trace.impossible.number} is impossible.")
        )
    sentences = verdict.grounds if verdict else ()
    if verdict:
        # The cause comes first, and then what to do, so that neither is pushed out of sight by the details.
        sentences = (*sentences[:1], *verdict.advice, *sentences[1:])
    if finding.evidence and finding.evidence.trace.is_replayed:
        sentences += (finding.evidence.trace.summary,)
    lines += [[(f" {advice[0]} ", "tab"), (f" {advice[1]}", "accent")]] if advice else []
    lines += [line for each in sentences for line in paragraph(each, width)]
    return lines + (_diff_lines(verdict.diff, width) if verdict and verdict.diff else [])


def _diff_lines(diff: str, width: int) -> list[Line]:
    styles = {"+": "proved", "-": "attack"}
    rows = (each.rstrip("\r").expandtabs(4) for each in diff.split("\n")[2:-1])
    lines = [line for each in rows for line in wrapped([(each, styles.get(each[:1], "dim"))], width, indent=2)]
    return [heading("The change, which x saves for patch"), *lines]


def warning_lines(state: ModelState, width: int) -> list[Line]:
    lines = [line for each in state.notices for line in _warning(each, width)]
    return [heading("Warnings"), *lines] if lines else []


@lru_cache(maxsize=4096)  # each query may have one, and all are listed beside each
def _warning(notice: Notice, width: int) -> list[Line]:
    where = f"line {notice.position.line}: " if notice.position else ""
    text = [(where + notice.message.replace("\n", " "), ""), (f" [{notice.code}]", "dim")]
    purpose = {"weak-xor": "to try true XOR", "true-xor": "to read it as written"}.get(notice.code)
    advice = [(" Press ", "accent"), ("t", "key"), (f" {purpose}.", "accent")] * bool(purpose)
    return wrapped(text + advice, width, [("! ", "warning bold")])


def _backends(state: ModelState, finding: Finding, width: int) -> list[Line]:
    lines = [heading("Back ends")]
    for backend in state.backends:
        answer, word = finding.answers.get(backend), opinion(finding, backend)
        progress = state.progress.get(backend, "") if finding.word == "running" else ""
        if answer is None:
            text = progress or ("another back end answered first" if finding.verdict else "")
        elif word in ("attack", "proved"):
            text = f"after {answer.seconds:.1f} s"
        else:
            text = f"so far; {progress}" if progress and word == "bounded" else answer.sentences[0]
        name = backend.ljust(2 + max(map(len, state.backends)))
        lines += wrapped([(text, "dim")], width, [(name, ""), badge(word, 11)], most=2)
    return lines
