"""The texts of the Simulate view: what has just happened, what was heard, the queries and a role's values."""

from __future__ import annotations

import re

from elench.engine.analyses.play.data import Standing
from elench.tui.app.attack.details import step_lines
from elench.tui.app.model.formatter import TermFormatter
from elench.tui.app.simulate.panes import formatter_of
from elench.tui.app.simulate.state import Simulation
from elench.tui.app.text.lines import Line, Span, bullet, paragraph, spaced, wrapped
from elench.tui.app.text.terms import folded

_MARKS = {
    "violated": ("✗", "attack"),
    "not violated": ("·", "dim"),
    "elsewhere": ("·", "dim"),
    "not judged": ("?", "unknown"),
}
_STEP = re.compile(r"<step (\d+)>")
_WELCOME = (
    "You are the attacker. Enter starts a session of the selected role, or makes its next step; Space runs it until it "
    "needs a message. o starts from the honest run, or from an attack."
)


def mark(standing: Standing | None, width: int = 0) -> Span:
    glyph, style = _MARKS[standing.word] if standing else ("…", "dim")
    return f"{glyph} {standing.word if standing else 'judging'}".ljust(width), style


def now_lines(simulation: Simulation, width: int) -> list[Line]:
    """The most pressing first: an answer, a violation, a difference of two worlds, a stop, and then the last step."""
    assert simulation.shown
    formatter, role, trace = formatter_of(simulation), simulation.role, simulation.shown.trace
    parting = (
        simulation.board.parting or (simulation.judged.parting if simulation.judged else "") * simulation.is_judged
    )
    why = role.why if role else ()
    sections = [
        _answer_lines(simulation, formatter, width),
        _query_lines(simulation, width, only_violated=True),
        wrapped([(parting, "bounded")], width) if parting else [],
        paragraph(why[0], width, "bounded") + _sentences(why[1:], formatter, width) if why else [],
    ]
    sections[-1] += formatter.legend([*why[1:]], width)
    if trace.steps:
        step = trace.steps[-1]._replace(recipe=_STEP.sub(r"#\1", trace.steps[-1].recipe))
        # With no steps of its own the trace has no last one, after which an attack would conclude.
        sections.append(step_lines(step, TermFormatter(trace._replace(steps=()), formatter.is_expanded), width))
    return spaced(sections) or paragraph(_WELCOME, width, "dim")


def _answer_lines(simulation: Simulation, formatter: TermFormatter, width: int) -> list[Line]:
    if not simulation.found:
        return []
    id, question, answer = simulation.found
    style, glyph = ("proved", "✓ ") if answer.is_found else ("bounded", "? ")
    lines = paragraph(answer.headline, width, style, [(glyph, style)])
    if answer.recipe:
        lines += wrapped(formatter.line(answer.recipe), width, [("recipe  ", "dim")])
    lines += [line for each in answer.sentences for line in bullet(formatter.line(each.strip()), width)]
    if id != simulation.board.id and question.name in ("derive", "solve"):
        lines += paragraph("This was asked at another point of the run.", width, "dim")
    return lines


def _sentences(sentences: tuple[str, ...], formatter: TermFormatter, width: int) -> list[Line]:
    """One that begins with a space is a bullet under the one above it."""
    lines = [(each.startswith(" "), formatter.line(formatter.text(each.strip()))) for each in sentences]
    return [row for is_inner, line in lines for row in (bullet if is_inner else wrapped)(line, width)]


def query_lines(simulation: Simulation, width: int) -> list[Line]:
    return _query_lines(simulation, width, only_violated=False) or paragraph("The model has no query.", width, "dim")


def _query_lines(simulation: Simulation, width: int, only_violated: bool) -> list[Line]:
    lines: list[Line] = []
    formatter, state = formatter_of(simulation), simulation.document.state
    for finding in state.findings:
        standing = simulation.standing(finding.query.number)
        is_violated = standing is not None and standing.word == "violated"
        if is_violated or not only_violated:
            number = f"{'▸' * (finding is state.finding and not only_violated)}{finding.query.number}. "
            opening = [mark(standing, 12 if only_violated else 16), (number, "dim")]
            lines += wrapped([(finding.query.text, "attack" * is_violated)], width, opening)
            told = _sentences(standing.sentences, formatter, width - 2) if standing else []
            lines += [[("  ", ""), *each] for each in told]
    return lines


def heard_lines(simulation: Simulation, width: int, is_brief: bool = False) -> list[Line]:
    """Each message with its handle, the newest first. If it `is_brief`, each has one line."""
    formatter, heard = formatter_of(simulation), simulation.board.heard
    room = max((len(each.handle) for each in heard), default=0) + 2
    lines: list[Line] = []
    for handle, text, other in sorted(heard, key=lambda each: -int(each.handle[1:].partition(".")[0])):
        sides = [("left   ", text), ("right  ", other)] if other else [("", text)]
        for at, (side, value) in enumerate(sides):
            opening = [((handle * (not at)).ljust(room), "dim" if "." in handle else "tag"), (side, "bounded")]
            shown = folded(formatter.label(value), width - room - len(side)) if is_brief else formatter.text(value)
            lines += wrapped(formatter.line(shown), width, opening)
    lines += [] if formatter.is_expanded else formatter.legend([f"{each.text} {each.other}" for each in heard], width)
    return lines or paragraph("The attacker has heard nothing yet.", width, "dim")


def value_lines(simulation: Simulation, width: int) -> list[Line]:
    """The variables of the selected role, the latest first."""
    formatter, role = formatter_of(simulation), simulation.role
    variables = role.variables[::-1] if role else ()
    texts = [formatter.label(text) if name == text else f"{name} = {formatter.text(text)}" for name, text in variables]
    lines = [line for each in texts for line in wrapped(formatter.line(each), width, indent=4)]
    lines += formatter.legend([text for name, text in variables if name != text], width)
    return lines or paragraph("The selected role has no variables yet.", width, "dim")
