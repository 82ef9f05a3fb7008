"""`set keyCompromise`, as a transformation of the model, so that no engine needs a case for it.

Each outermost replication gets a compromised clone, which publishes every name that it creates. The clones run in
phase 0 and the originals in phase 1. With `approx`, a clone may also put off its next communication until phase 1, and
go on from there without publishing. ProVerif likewise reveals no name that is made after an uncompromised one was read.

The names and the premises of a query refer to the originals. So in a clone, an event that some premise mentions
becomes a twin of that event, and a conclusion accepts either. The hidden events that report names are left out.
"""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any

from elench.engine.language.model import process as pi
from elench.engine.language.model.model import Model
from elench.engine.language.model.query import AllOf, AnyOf, Correspondence, Fact, Formula, Nested, Query, Unsupported
from elench.engine.terms.term import BOOL, CHANNEL, App, Kind, Symbol, Var


def with_compromise(model: Model) -> Model:
    """The model with its old sessions compromised. Its facts must already speak of phase 1."""
    mode = model.setting("keyCompromise", "none")
    if mode == "none":
        return model
    if obstacle := _obstacle(model):
        claim = Unsupported(f"set keyCompromise with {obstacle}")
        return replace(model, queries=tuple(replace(each, claim=claim) for each in model.queries))
    claims = [each.claim for each in model.queries if isinstance(each.claim, Correspondence)]
    asked = {_event(fact).head for claim in claims for fact in claim.premises if fact.kind == "event"}
    twins = {each: _twin(each) for each in model.symbols if each in asked and not each.hidden}
    split = _Split(twins, overlap=mode == "approx")
    process = split.outside(model.process)
    return replace(
        model,
        process=process,
        symbols=(*model.symbols, split.leak, *twins.values(), *split.names),
        queries=tuple(_restated(each, twins) for each in model.queries),
    )


def _obstacle(model: Model) -> str | None:
    nodes = list(pi.nodes(model.process))
    if any(isinstance(node, pi.Phase | pi.Sync) for node in nodes):
        return "phases or barriers"
    if model.axioms or model.restrictions:
        return "axioms or restrictions"
    if model.passive:
        return "a passive attacker"
    sees_absence = any(isinstance(node, pi.Get) and not isinstance(node.otherwise, pi.Nil) for node in nodes)
    if not _is_setup(model.process, sees_absence):
        return "steps outside every replication that could happen in either phase"
    return None


def _is_setup(root: pi.Process, sees_absence: bool) -> bool:
    """Whether no run is lost by taking in phase 0 every step that is outside the replications."""
    pending = [(root, False)]
    seen = set(pending)
    for node, forked in pending:
        if isinstance(node, pi.Replicate):
            continue
        if _waits(node) or (isinstance(node, pi.Insert) and forked and sees_absence):
            return False
        if isinstance(node, pi.Event) and not node.event.head.hidden:
            return False
        following = {(each, forked or isinstance(node, pi.Parallel)) for each in pi.continuations(node)} - seen
        seen |= following
        pending += following
    return True


def _is_public_name(channel: pi.Expression) -> bool:
    return isinstance(channel, pi.Apply) and not channel.args and not channel.head.private


def _event(fact: Fact) -> App:
    assert isinstance(fact.args[0], App)
    return fact.args[0]


def _twin(symbol: Symbol, mark: str = "compromised") -> Symbol:
    tag = f"{symbol.tag} {mark}".strip()
    name = f"{symbol.name}_compromised"
    return Symbol(name, symbol.kind, symbol.argument_types, symbol.type, private=symbol.private, tag=tag)


def _restated(query: Query, twins: dict[Symbol, Symbol]) -> Query:
    if isinstance(query.claim, Correspondence) and not query.claim.public:
        return replace(query, claim=replace(query.claim, conclusion=_in_any_session(query.claim.conclusion, twins)))
    return query if isinstance(query.claim, Unsupported) else replace(query, claim=Unsupported("set keyCompromise"))


def _in_any_session(formula: Formula, twins: dict[Symbol, Symbol]) -> Formula:
    def either(fact: Fact) -> list[Fact]:
        if fact.kind != "event" or _event(fact).head not in twins:
            return [fact]
        return [fact, replace(fact, args=(twins[_event(fact).head].of(_event(fact).args),))]

    options: list[Formula] = [formula]
    if isinstance(formula, Fact):
        options = [*either(formula)]
    elif isinstance(formula, Nested):
        options = [Nested(fact, _in_any_session(formula.conclusion, twins)) for fact in either(formula.fact)]
    elif isinstance(formula, AllOf | AnyOf) and formula.parts:
        options = [type(formula)(tuple(_in_any_session(part, twins) for part in formula.parts))]
    return options[0] if len(options) == 1 else AnyOf(tuple(options))


class _Split:
    def __init__(self, twins: dict[Symbol, Symbol], overlap: bool) -> None:
        self.twins, self.overlap = twins, overlap
        self.leak = Symbol("leak", Kind.NAME, (), CHANNEL, hidden=True, tag="compromised")
        self.names: list[Symbol] = []
        self._rebuilt: dict[pi.Process, pi.Process] = {}
        self._variables: dict[Var, Var] = {}  # the early and the late clone share them
        self._clones: dict[tuple[object, bool], Any] = {}
        self._after_a_name: set[pi.Process] = set()

    def outside(self, node: pi.Process) -> pi.Process:
        if node not in self._rebuilt:
            self._rebuilt[node] = self._outside(node)
        return self._rebuilt[node]

    def _outside(self, node: pi.Process) -> pi.Process:
        if isinstance(node, pi.Nil):
            return node
        if isinstance(node, pi.Replicate):
            for each in pi.nodes(node):
                if isinstance(each, pi.New) and each not in self._after_a_name:
                    self._after_a_name.update(pi.nodes(each))
            return pi.Parallel(node.position, (self._clone(node, False), pi.Phase(node.position, 1, node)))
        if isinstance(node, pi.Parallel):
            return replace(node, branches=tuple([self.outside(each) for each in node.branches]))
        if isinstance(node, pi.Let | pi.If | pi.SuchThat | pi.Get):
            return replace(node, then=self.outside(node.then), otherwise=self.outside(node.otherwise))
        return replace(node, then=self.outside(node.then))

    def _clone(self, part: Any, late: bool) -> Any:
        """A copy of a process or of any part of one, to run in phase 1 if `late`."""
        if isinstance(part, Var):
            return self._variables.get(part, part)
        if type(part) is tuple:
            return tuple([self._clone(each, late) for each in part])
        if not isinstance(part, pi.Compound):
            return part
        if (part, late) not in self._clones:
            for variable in [part.session] if isinstance(part, pi.Replicate) else pi.bindings_of(part):
                self._variables.setdefault(variable, variable.renamed())
            copied: list[Any] = [self._clone(getattr(part, each.name), late) for each in fields(part)]
            copy = self._compromised(type(part)(*copied), late)
            # Until a session has published a name, an uncompromised one can do in phase 1 all that it could.
            if self.overlap and not late and _waits(part) and part in self._after_a_name:
                copy = self._now_or_later(copy, self._clone(part, True))
            self._clones[part, late] = copy
        return self._clones[part, late]

    def _compromised(self, copy: Any, late: bool) -> Any:
        if isinstance(copy, pi.New):
            self.names.append(_twin(copy.symbol, "late" if late else "compromised"))
            published = pi.Output(copy.position, pi.Apply(self.leak), copy.variable, copy.then)
            return replace(copy, symbol=self.names[-1], then=copy.then if late else published)
        if isinstance(copy, pi.Event):
            head = self.twins.get(copy.event.head, copy.event.head)
            return copy.then if head.hidden else replace(copy, event=replace(copy.event, head=head))
        if isinstance(copy, pi.Role):
            return replace(copy, name=f"{copy.name}_compromised")
        return copy

    def _now_or_later(self, now: pi.Process, later: pi.Process) -> pi.Process:
        at, postponed = now.position, Var("postponed", BOOL)
        return pi.Input(at, pi.Apply(self.leak), postponed, False, pi.If(at, postponed, pi.Phase(at, 1, later), now))


def _waits(part: object) -> bool:
    return isinstance(part, pi.Input | pi.Get) or (isinstance(part, pi.Output) and not _is_public_name(part.channel))
