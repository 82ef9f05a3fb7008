"""`public_vars`: a query about the process that also shows the attacker each value of some variables."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from elench.engine.language.model.model import Model
from elench.engine.language.model.query import Query, RealOrRandom, public_of
from elench.engine.language.model.sides import TEST_CHANNEL, with_tests
from elench.engine.terms.term import Var


def model_for(model: Model, query: Query) -> Model:
    """The model of which a query speaks. It has the same queries, so their numbers stay."""
    public = public_of(query.claim)
    return model if public == model.public else _disclosing(model.undisclosed or model, public)


@cache
def _disclosing(model: Model, public: frozenset[Var]) -> Model:
    if not public:
        return model
    own = [each for each in model.scoped if public_of(each.claim) == public]
    return replace(
        model,
        symbols=(*model.symbols, TEST_CHANNEL),
        process=with_tests(model.process, RealOrRandom((), tuple(public))),
        axioms=tuple(each for each in own if each.kind == "axiom"),
        restrictions=tuple(each for each in own if each.kind == "restriction"),
        public=public,
        undisclosed=model,
    )
