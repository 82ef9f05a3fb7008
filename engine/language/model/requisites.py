"""What must be able to happen for the proof of a query to say anything. If it cannot, the proof is *empty*.

- A query whose premises have events or rows needs a run in which those hold together. What the attacker knows is left
  out, since that it never knows it may be just what was hoped for.
- Any other query about a secret needs a run that uses the secret, in a message or in a test.
- A query that asks for something to be unreachable needs nothing.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from functools import cache
from typing import NamedTuple

from elench.engine.language.model import process as pi
from elench.engine.language.model.model import Model
from elench.engine.language.model.query import NEVER, Correspondence, Fact, Query, StrongSecrecy, WeakSecrecy
from elench.engine.language.model.sides import parts_of
from elench.engine.source import Notice, Position
from elench.engine.terms.term import App, Kind, Symbol, Term, Var, subterms

VACUOUS, UNEXAMINED = "vacuous", "unexamined"  # the codes of the warnings that a proof is empty, and that it may be
_ASKS_A_REQUISITE = "requisite"  # among a query's options


class Requisite(NamedTuple):
    """What an informative proof needs: that the `facts` hold together, or that a run comes to one of the `places`.
    `failure` says that it is not so."""

    failure: str
    facts: tuple[Fact, ...] = ()
    places: tuple[pi.Process, ...] = ()


def requisites(model: Model, query: Query) -> list[Requisite]:
    claim = query.claim
    if isinstance(claim, WeakSecrecy):
        return _uses(model, tuple(name.head for name in claim.secrets))
    if isinstance(claim, StrongSecrecy):
        return _uses(model, tuple(name.head for name, _ in claim.secrets))
    if not isinstance(claim, Correspondence):
        return []
    if _ASKS_A_REQUISITE in query.options:
        return [Requisite(query.breach, claim.premises)]
    known = [fact.args[0] for fact in claim.premises if fact.kind == "attacker"]
    if claim.conclusion is NEVER and not known:
        return []
    if facts := [Fact(fact.kind, fact.args, fact.phase) for fact in claim.premises if fact.kind in ("event", "table")]:
        return [Requisite("its premises never hold", tuple(facts))]
    secrets = (part.head for part in subterms(known) if isinstance(part, App) and part.head.private and not part.args)
    return [each for secret in dict.fromkeys(secrets) for each in _uses(model, (secret,))]


def emptiness(query: Query, index: int, why: str, position: Position | None = None) -> Notice:
    return Notice(VACUOUS, f"the proof of {query.text} is empty: {why}", position or query.position, index)


def shown_empty(model: Model, index: int) -> Notice:
    """The warning for a proof of which it is only known that one of its requisites fails."""
    query = model.queries[index]
    return emptiness(query, index, ", or ".join(each.failure for each in requisites(model, query)))


def asking(model: Model, wanted: Sequence[tuple[Query, Requisite]]) -> Model:
    """The model with one more query for each requisite, which is proved just if that requisite fails.

    The queries must be those that speak of this very model.
    """
    marks: dict[pi.Process, list[Symbol]] = {}
    queries, symbols = list(model.queries), list(model.symbols)
    for query, requisite in wanted:
        facts = requisite.facts
        if not facts:
            symbols.append(mark := Symbol("use", Kind.EVENT, hidden=True, tag=f"#requisite {len(queries)}"))
            facts = (Fact("event", (mark(),), model.last_phase),)
            for place in requisite.places:
                marks.setdefault(place, []).append(mark)
        claim, options = Correspondence(facts, (), NEVER, model.public), frozenset([_ASKS_A_REQUISITE])
        queries.append(Query(query.text, "reachability", claim, query.position, -1, options, requisite.failure))

    @cache
    def marked(node: pi.Process) -> pi.Process:
        copy = pi.continued(node, tuple(map(marked, pi.continuations(node))))
        for mark in marks.get(node, ()):
            copy = pi.Event(node.position, pi.Apply(mark), copy)
        return copy

    return replace(model, symbols=tuple(symbols), process=marked(model.process), queries=tuple(queries))


@cache
def _uses(model: Model, secrets: tuple[Symbol, ...]) -> list[Requisite]:
    """That some run uses one of the secrets, unless one plainly does, or a rule could give it away unaided."""
    if any(isinstance(part, App) and part.head in secrets for part in subterms(_rules(model))):
        return []
    mentions, carriers = _mentions(model.process), set[Symbol | Var](secrets)
    definitions = {node for node in mentions if isinstance(node, pi.Let) and _is_definition(node)}
    while more := {v for node in definitions if carriers & mentions[node] for v in pi.bindings_of(node)} - carriers:
        carriers |= more
    users = [node for node in mentions if node not in definitions and carriers & mentions[node]]
    users = [node for node in users if not isinstance(node, pi.Event)] or users
    if not set(users).isdisjoint(_plainly_reached(model.process)):
        return []
    return [Requisite(f"{' or '.join(each.name for each in secrets)} is never used", places=tuple(users))]


def _rules(model: Model) -> Iterator[Term]:
    yield from (term for each in model.symbols for rule in each.rules for term in (*rule.args, rule.result))
    yield from (side for each in model.equations for side in (each.left, each.right))
    for clause in model.predicate_clauses:
        yield from (*clause.premises, clause.conclusion)
        yield from (side for each in clause.conditions for side in (each.left, each.right))


@cache
def _mentions(root: pi.Process) -> dict[pi.Process, set[Symbol | Var]]:
    """The symbols and variables in each node's own expressions and patterns."""
    found = {}
    for node in pi.nodes(root):
        own = (getattr(node, each.name) for each in fields(node) if each.name not in ("branches", "arguments"))
        parts = parts_of(tuple(each for each in own if not isinstance(each, pi.Process)))
        found[node] = {
            each if isinstance(each, Var) else each.head for each in parts if isinstance(each, Var | pi.Apply)
        }
    return found


def _is_definition(node: pi.Let) -> bool:
    """Whether it only gives a name to a message."""
    tests = (each for each in parts_of(node.value) if isinstance(each, pi.Apply) and each.head.kind is Kind.DESTRUCTOR)
    return isinstance(node.pattern, Var) and not any(tests)


def _plainly_reached(root: pi.Process) -> Iterator[pi.Process]:
    """The nodes that no input or test stands before."""
    pending = [root]
    for node in pending:
        yield node
        if isinstance(node, pi.Let) and _is_definition(node):
            pending.append(node.then)
        elif isinstance(node, pi.Parallel | pi.Replicate | pi.Role | pi.New | pi.Event | pi.Insert):
            pending += pi.continuations(node)
        elif isinstance(node, pi.Output) and isinstance(node.channel, pi.Apply) and not node.channel.head.private:
            pending.append(node.then)
