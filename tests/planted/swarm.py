"""The few features that one model may use (Groce et al., Swarm testing, 2012), so that rare ones meet often."""

from tests.planted.cells import FLAWS
from tests.planted.library import LAYERS, SUMS, WEAKENED

TRACE_QUERIES = {
    "secrecy": 4,
    "secret": 1,
    "reachability": 3,
    "correspondence": 5,
    "injective": 1.5,
    "nested": 1.5,
    "timed": 2,
}
TWO_WORLDS = {"biprocess": 2.5, "equivalence": 3, "noninterf": 1, "weaksecret": 1, "real or random": 0.7}
QUERIES = TRACE_QUERIES | TWO_WORLDS | {"unlinkability": 1}
LEAKS = {
    "constant": 1.5,
    "same answer": 1,
    "error message": 2,
    "telling error": 0.5,
    "failing condition": 1.5,
    "replay": 2,
    "reflection": 1,
    "inner look": 1,
    "known identity": 1,  # this one breaks anonymity alone
}
CONSTRUCTS = {
    "replication": 4,
    "parallel": 2,
    "channels": 4,
    "phases": 4,
    "barriers": 2.5,
    "tables": 3,
    "events": 2,
    "else": 3,
    "booleans": 1.5,
    "destructor tests": 1.5,
    "predicates": 1.5,
    "suchthat": 1,
    "block": 0.8,
    "naturals": 1.5,
    "types": 1.5,
    "macros": 1,
    "spellings": 1.5,
    "precise": 1,
    "collapse": 0.8,
    "unheard": 0.3,
}
# Each is drawn only beside what it needs.
RARITIES = ("subterm", "name bindings", "putbegin", "shared time", "late channel", "dead barrier", "diff pattern")
RARITIES += ("public vars", "sent to itself", "own variable", "paired lemmas")
STATEMENTS = {"axioms": 4, "restrictions": 2, "lemmas": 3, "induction": 4, "not": 1.5, "selection": 1}
SETTINGS = {
    "ignoreTypes = false": 4,
    "attacker = passive": 1.2,
    "preciseActions = true": 1,
    "keyCompromise = strict": 0.5,
    "keyCompromise = approx": 0.5,
    "privateCommOnPublicTerms = false": 0.8,
    "inductionQueries = true": 0.4,
    "inductionLemmas = true": 0.4,
}
STATE = ("cells", *FLAWS)  # these have a generator of their own, and go with no other feature
CHOICES = (*STATE, *QUERIES, *LEAKS, *LAYERS, *CONSTRUCTS, *STATEMENTS, *SETTINGS, *RARITIES, *WEAKENED)
_KIND_FOR = {  # the query that a wanted feature calls for
    **dict.fromkeys(LEAKS, "unlinkability"),
    **dict.fromkeys(("unheard", "late channel", "name bindings", "putbegin"), "correspondence"),
    "shared time": "timed",
    "public vars": "secrecy",
    "sent to itself": "reachability",
    "own variable": "correspondence",
    "paired lemmas": "biprocess",
    "dead barrier": "equivalence",
    "diff pattern": "biprocess",
}
_ODDS = {  # of each of them, given that query
    "unheard": 0.1,
    "late channel": 0.12,
    "name bindings": 0.15,
    "putbegin": 0.15,
    "shared time": 0.35,
    "public vars": 0.15,
    "sent to itself": 0.08,
    "own variable": 0.1,
    "paired lemmas": 0.3,
    "dead barrier": 0.2,
    "diff pattern": 0.2,
}
_NEEDS = {
    "dead barrier": "barriers",
    "late channel": "channels",
    "subterm": "axioms",
    "paired lemmas": "events",
    **{name: each.layer for name, each in WEAKENED.items()},
}
_COMPROMISE = {"keyCompromise = strict", "keyCompromise = approx"}
# No model has a feature from both sides. The language, or the kernel when it compares two runs, would refuse it.
CLASHES = (
    ({"phases"}, {"barriers"}),
    ({"keyCompromise = strict"}, {"keyCompromise = approx"}),
    (_COMPROMISE, {"phases", "barriers", "axioms", "restrictions", "attacker = passive", *TWO_WORLDS}),
    (set(TWO_WORLDS), {"block", "restrictions", "lemmas", "induction"}),
    ({"equivalence", "noninterf", "real or random"}, {"suchthat"}),
    ({"unheard"}, {"privateCommOnPublicTerms = false", "late channel", *TWO_WORLDS}),
    ({"public vars"}, {"axioms", "not", "macros", *_COMPROMISE, *TWO_WORLDS}),
    ({"sent to itself"}, {"axioms", "attacker = passive", *TWO_WORLDS}),
    ({"dead barrier"}, {"phases", "replication"}),
    ({"name bindings"}, {"macros", "spellings", *_COMPROMISE}),  # they hide a variable from the `new`
    (set(WEAKENED), {*WEAKENED, "weak xor", "two rules"}),  # those would get the laws too
)


def clash(one, other):
    return any((one in left and other in right) or (one in right and other in left) for left, right in CLASHES)


def swarm(rng, wanted=()):
    """The kind of query comes first. The `wanted` features are included, unless they clash."""
    chosen = []

    def draw(weights, number):
        for feature in rng.choices(list(weights), list(weights.values()), k=number):
            if feature not in chosen and not any(clash(feature, each) for each in chosen):
                chosen.append(feature)

    def among(weights, asked):
        return {each: weight for each, weight in weights.items() if each in asked} or weights

    draw(among(QUERIES, [*wanted, *(_KIND_FOR.get(each) for each in wanted)]), 1)
    if chosen[0] == "unlinkability":  # the leak comes second, and most constructs are outside the method
        draw(among(LEAKS, wanted), 1)
        layers = {name: each.weight / (6 if name in SUMS else 1) for name, each in LAYERS.items() if name != "letfun"}
        draw(among(layers, wanted), 2)
        draw(among(dict.fromkeys(("else", "booleans", "destructor tests", "predicates"), 1), wanted), rng.randint(0, 2))
        return chosen
    for feature in (each for each in wanted if each not in QUERIES):
        draw({feature: 1}, 1)
    for feature, kind in _KIND_FOR.items():
        if kind == chosen[0]:
            draw({feature: 1}, rng.random() < _ODDS[feature])
    draw(dict.fromkeys(WEAKENED, 1), chosen[0] in TRACE_QUERIES and rng.random() < 0.05)
    for feature in [_NEEDS[each] for each in chosen if each in _NEEDS]:
        draw({feature: 1}, 1)
    layers = {name: layer.weight for name, layer in LAYERS.items()}
    if chosen[0] in TWO_WORLDS:  # nothing proves an equivalence under a sum, so such models seldom test a proof
        layers |= {name: layers[name] / 6 for name in SUMS}
        draw({"barriers": 1}, rng.random() < 0.15)
    elif rng.random() < 0.1:
        draw({name: layers[name] for name in SUMS}, 2)
    draw(layers, rng.choice((1, 1, 2, 2, 3)) - any(each in LAYERS for each in chosen))
    if chosen[0] == "correspondence":
        draw({"channels": 1}, rng.random() < 0.25)
    draw(SETTINGS, rng.choice((0, 0, 0, 0, 1, 1, 1, 2)))
    draw(CONSTRUCTS, rng.choice((0, 1, 2, 2, 3, 4)))
    draw(STATEMENTS, rng.choice((0, 0, 1, 1, 2, 3)))
    if {"axioms", "restrictions", "induction"} & set(chosen):  # they need facts to speak of
        draw({"phases": 2, "tables": 1, "channels": 1}, rng.randint(0, 2))
    if chosen[0] == "injective" or _COMPROMISE & set(chosen):
        draw({"replication": 1}, 1)
    if chosen[0] in ("correspondence", "injective", "nested", "timed") or {"axioms", "restrictions"} & set(chosen):
        draw({"events": 1}, 1)
    if {"axioms", "restrictions"} & set(chosen) and chosen[0] in TRACE_QUERIES:
        draw({"subterm": 1, "shared time": 1}, rng.random() < 0.4)
    draw({"name bindings": 1}, chosen[0] in ("secret", "reachability", "injective") and rng.random() < 0.15)
    return chosen
