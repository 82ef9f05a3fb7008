"""The selected step in words, and what the attacker knows by then."""

from __future__ import annotations

from elench.engine.evidence.graph.graph import NodeClass
from elench.tui.app.analysis.messages import AttackTrace, Evidence, Step
from elench.tui.app.model.formatter import TermFormatter
from elench.tui.app.text.lines import Line, bullet, gap, heading, paragraph, wrapped
from elench.tui.app.text.terms import folded

_SHORTEST_TERM = 12


def run_lines(trace: AttackTrace, width: int) -> list[Line]:
    """The whole run at a glance, a line for each step."""
    formatter, lines = TermFormatter(trace, False), []
    for step in trace.steps:
        who = f"{step.sender} → {step.receiver}: " if step.sender else f"{step.actor} "
        text = folded(formatter.label(step.label), max(_SHORTEST_TERM, width - len(who) - 3))
        mark = ("✗ IMPOSSIBLE " * (step.status == "impossible"), "attack")
        lines.append([(f"{step.number:>2} ", "tag"), mark, (who, "dim"), *formatter.line(text)])
    return lines


def rival_lines(rival: AttackTrace, width: int) -> list[Line]:
    lines = [*paragraph(f"The closest run {rival.world}", width, "heading"), *run_lines(rival, width)]
    return lines + TermFormatter(rival, False).legend([each.label for each in rival.steps], width)


def step_lines(step: Step, formatter: TermFormatter, width: int) -> list[Line]:
    trace = formatter.trace
    title: Line = [
        (f"{step.number}  ", "tag"),
        (_event(step, trace), "bold"),
        (f"  {step.tag}" * (not trace.impossible), "dim"),
    ]
    title += [(f", line {step.position.line}", "dim")] if step.position else []
    label = formatter.text(step.label)
    lines = [
        *wrapped(title, width),
        *wrapped(formatter.line(formatter.label(step.label)), width, [("message " * bool(step.sender), "dim")]),
    ]
    if step.status == "impossible":
        lines += [[("✗ IMPOSSIBLE", "attack")], *_sentences(trace.conclusion, formatter, width)]
    elif step.status == "unreached" and trace.impossible:
        lines += paragraph(f"Not reached, since step {trace.impossible.number} is impossible.", width, "dim")
    if step.recipe:
        recipe = step.recipe if formatter.is_expanded else folded(step.recipe, 3 * (width - 10))
        lines += wrapped(formatter.line(recipe), width, [("recipe  ", "dim")])
    if step.derivation:
        lines.append(heading("Deconstruction" if step.kind == "deduce" else "Construction"))
        lines += [line for each in step.derivation for line in bullet(formatter.line(each.strip()), width)]
    if step.remarks:
        lines += [heading(f"What {step.actor} does"), *_sentences(step.remarks, formatter, width)]
    if step.number == len(trace.steps) and step is not trace.impossible:
        ending = "How the two are told apart" if trace.world else "Why the query is violated"
        lines.append([(ending, "attack")] if trace.is_replayed else heading("What this shows"))
        lines += _sentences(trace.conclusion, formatter, width)
    return lines + formatter.legend([label, *step.derivation, *step.remarks], width)


def _event(step: Step, trace: AttackTrace) -> str:
    intruder, channel = trace.intruder, f" on {step.channel}" if step.channel else ""
    if step.sender == intruder:
        deed = "forges a message for" if step.is_forged else "relays a message to"
        deed = "sends a message to" if trace.impossible else deed
        return f"The attacker {deed} {step.receiver}{channel}"
    if step.sender:
        heard = ", and the attacker overhears" if step.heard and step.receiver != intruder else ""
        return (
            f"{step.sender} sends to {'the attacker' if step.receiver == intruder else step.receiver}{channel}{heard}"
        )
    return "The attacker" if step.actor == intruder else step.actor


def _sentences(sentences: tuple[str, ...], formatter: TermFormatter, width: int) -> list[Line]:
    """Sentences as lines. One that begins with a space is a bullet under the one above it."""
    lines = []
    for each in sentences:
        line = formatter.line(each.strip())
        lines += bullet(line, width) if each.startswith(" ") else wrapped(line, width, indent=2)
    return lines


def knowledge_lines(evidence: Evidence, step: Step, formatter: TermFormatter, width: int) -> list[Line]:
    """What the attacker has heard or derived by this step, the newest first."""
    trace, form = evidence.trace, next((each for each in evidence.forms if each.name == "run"), evidence.forms[0])
    known = [(each.number, "heard", formatter.text(each.heard)) for each in trace.steps[: step.number] if each.heard]
    for id, node in form.graph.nodes.items():
        if node.kind in (NodeClass.KNOWLEDGE, NodeClass.REWRITING) and node.known:
            if form.steps.get(id, len(trace.steps)) <= step.number:
                known.append((form.steps.get(id, step.number), "derived", node.known))
    known.sort(key=lambda each: each[0])
    first: dict[str, tuple[int, str]] = {}
    for number, how, text in known:
        first.setdefault(formatter.shortened(text), (number, how))
    lines: list[Line] = []
    for text, (number, how) in reversed(first.items()):
        opening = [("+" if number == step.number else " ", "proved"), (f"{number:>2} ", "tag"), (f"{how:<8}", "dim")]
        lines += wrapped(formatter.line(text if formatter.is_expanded else folded(text, width - 12)), width, opening)
    public = ", ".join([*trace.public, "the public functions"])
    return lines + paragraph(public, width, "dim", [gap(4), ("public  ", "dim")])
