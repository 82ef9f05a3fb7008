"""Which features, and which pairs of them, the generated models have. They are read from each model's text."""

import re
from itertools import combinations

from tests.planted.library import LAYERS, WEAKENED, words
from tests.planted.swarm import LEAKS

_CLAIM = r"^(?:query|lemma) "
_PREMISE, _CONCLUSION = _CLAIM + r"(?:(?!==>).)*", _CLAIM + r".*==>.*"
_SHARED_TIME = r"[^;]*;(?:[^;]*;)*?[^;]*@(\w+)\b[^;]*@\1\b"
# A pattern for each feature: in the statements and settings, and in the process with its macros.
STATED = {
    "secrecy": r"^query (?:[^;]*; )?attacker(?:(?!==>).)*$",
    "secret": r"^query secret \w+(?: \[induction\])?\.",
    "reachability": r"^query (?!.*==>).*event\(",
    "correspondence": r"^query .*==>",
    "injective": _CONCLUSION + "inj-event",
    "nested": _CLAIM + r"[^;]*;?[^;]*==>[^;]*==>",
    "timed": _CLAIM + ".*@",
    "disjunction": _CONCLUSION + r"\|\|",
    "comparison": _CLAIM + r".* (?:=|<>|<|<=|>|>=) ",
    "new in query": _CLAIM + ".*new n",
    "phase in query": _CLAIM + ".* phase ",
    **{f"{fact} premise": _PREMISE + rf"\b{fact}\(" for fact in ("attacker", "mess", "table")},
    **{f"{fact} conclusion": _CONCLUSION + rf"\b{fact}\(" for fact in ("attacker", "mess", "table")},
    "predicate in query": _CLAIM + r".*\b(?:same|apart|member|hashes|blessed)\(",
    "name bindings": _CLAIM + r".*new n\d+\[",
    "public vars": "^query .* public_vars ",
    "sent to itself": r"^query .*mess\(c, h\(h\(",
    "own variable": _CLAIM + r".*<> .*\bw\b",
    "paired lemmas": r"^lemma .*choice\[",
    "putbegin": _CLAIM + ".*putbegin",
    "shared time": _CLAIM + _SHARED_TIME,
    "missed message": r"^query v1: bitstring; (?:putbegin[^;]*; )?event\(goal\(v1\)\) ==> attacker\(v1\)",
    "noninterf": "^noninterf",
    "weaksecret": "^weaksecret",
    "real or random": "real_or_random",
    "axiom": "^axiom",
    "restriction": "^restriction",
    **{f"subterm in {keyword}": rf"^{keyword} .*subterm\(" for keyword in ("axiom", "restriction")},
    **{f"shared time in {keyword}": f"^{keyword} {_SHARED_TIME}" for keyword in ("axiom", "restriction")},
    "timed restriction": "^restriction .*@",
    "lemma": "^lemma",
    "induction": r"\[induction\]|^set induction",
    "not": "^not ",
    "selection": "^(?:nounif|noselect|select) ",
    "typed": "^set ignoreTypes",
    "passive": "^set attacker",
    "always overheard": "^set privateCommOnPublicTerms",
    "xor by equation": r"; mask\(mask\(x, y\), y\) = x",
    "xor by destructor": r"; unmask\(",
    "xor by name": r"^fun xor.*\n(?!const zero.*\n.*z: bitstring)",
    "keyCompromise": "^set keyCompromise",
    "unlinkability": r"^\(\* leak",
    **{f"leak by {each}": rf"^\(\* leak: {each};" for each in LEAKS},
}
PERFORMED = {
    "biprocess": r"(?:choice|diff)\[",
    "equivalence": "^equivalence",
    "replication": r"^ *(?:!|foreach)",
    "parallel": r"\) \| \(",
    "new": r"\bnew |<-R",
    "private channel": r"\b(?:in|out)\((?:d\d|n\d)",
    "computed channel": r"\b(?:in|out)\((?:x\d|line|to_channel)",
    "phase": r"^ *phase ",
    "sync": r"^ *sync ",
    "dead barrier": r"if a = b then \(\n *sync ",
    "late channel": r"\bin\((d\d), [\s\S]*\bout\([^\n]*, [^\n]*\b\1\b",
    "unheard": r"\bout\((c2?), [^\n]*; (?:0|yield)\n *\) \| \(\n *in\(\1, x\d+: bitstring\)",
    "collapse": r"\bin\(c, =(?:blend|merge)\(x",
    "diff pattern": r"let \(?choice\[left.* in \($",
    "insert": r"\binsert ",
    "get": r"\bget ",
    "event": r"\bevent ",
    "if": r"\bif ",
    "let": r"^ +let |<- ",
    "else": r"\) else \(",
    "equality pattern": r"[( ]=\w",
    "boolean": r"&&|\|\||\bnot\(",
    "predicate": r"\b(?:same|apart|member|hashes|trivial)\(",
    "block": r"\bblessed\(",
    "suchthat": r"let .* suchthat",
    "natural": r": nat\b|of_nat",
    "converter": r"\b(?:of|to)_(?:key|channel)\(",
    "macro": r"^let [PQ]",
    "step in a term": r"out\(.*, \($",
    "CryptoVerif's forms": r"<-|foreach|<= N|yield",
    "precise": r"\[precise\]",
    "tuple": r"[( =]\([^()]*, ",
}
_SHARED = {"m", "k", "j", "pk", "xor", "add", "neg", "sdec", "of_key", "to_key"}
for _name, _layer in LAYERS.items():
    if _name != "tuple":
        _symbols = words(" ".join(_layer.wraps))
        PERFORMED[_name] = rf"\b(?:{'|'.join(sorted(_symbols - _SHARED or _symbols - {'m', 'k'}))})\("
FEATURES = (*STATED, *PERFORMED)

_WORLDS = {"biprocess", "equivalence", "noninterf", "weaksecret", "real or random"}
_KINDS = {"secrecy", "secret", "reachability", "correspondence"}
_ONE_WORLD = {each for each, pattern in STATED.items() if pattern.startswith((_CLAIM, "^query"))}
_LEMMAS = {each for each in STATED if each.endswith((" restriction", " axiom"))}
_LEAKS = {f"leak by {each}" for each in LEAKS}
_IN_ROLES = {"replication", "parallel", "new", "if", "let", "else", "equality pattern", "boolean", "predicate", *LAYERS}
# Pairs that the language refuses or the kernel cannot judge, and pairs of kinds of query, of which a model has one.
_IMPOSSIBLE = (
    (_LEAKS, _LEAKS),
    ({"unlinkability", *_LEAKS}, set(FEATURES) - _IN_ROLES - _LEAKS - {"unlinkability"}),
    (_WORLDS | _KINDS, _WORLDS | _KINDS),
    (_WORLDS, _ONE_WORLD | {"restriction", "block", "keyCompromise"}),
    ({"equivalence", "noninterf", "real or random"}, {"suchthat"}),
    ({"secrecy", "secret", "reachability"}, {"injective", "nested"}),
    ({"phase", "phase in query"}, {"sync", "dead barrier"}),
    (_WORLDS, _LEMMAS),
    ({"dead barrier", "diff pattern"}, _ONE_WORLD | _LEMMAS | {"restriction", "lemma", "block", "keyCompromise"}),
    (set(WEAKENED), {*WEAKENED, "weak xor", "two rules"}),
    ({"keyCompromise"}, {"phase", "phase in query", "sync", "axiom", "restriction", "passive"}),
)
POSSIBLE = {
    (one, other)
    for one, other in combinations(FEATURES, 2)
    if not any(
        {one, other} & left and {one, other} & right and {one, other} <= left | right for left, right in _IMPOSSIBLE
    )
}


def features_of(text):
    process = text[re.search(r"^(?:let |process|equivalence)", text, re.M).start() :]
    stated = [each for each, pattern in STATED.items() if re.search(pattern, text, re.M)]
    return (*stated, *(each for each, pattern in PERFORMED.items() if re.search(pattern, process, re.M)))


class Coverage:
    def __init__(self):
        self.pairs = set()

    def add(self, features):
        self.pairs.update(combinations(features, 2))

    def features(self):
        return {feature for pair in self.pairs for feature in pair}

    def missing(self):
        return sorted(POSSIBLE - self.pairs)

    def __str__(self):
        pairs = f"{len(POSSIBLE & self.pairs)} of {len(POSSIBLE)} possible pairs"
        return f"{len(self.features())} of {len(FEATURES)} features, {pairs}"
