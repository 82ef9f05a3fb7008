"""What a node is called in a picture: its message, in the model's short names, and how it comes about."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import accumulate

from elench.engine.evidence.graph.graph import Node, NodeClass

_UNIVERSAL = re.compile(r"!\[[^\]]*\]: (?:\((.+)\)|(.+))")
_KNOWN = re.compile(r"attacker\((.*)\)")
_CONNECTIVE = re.compile(r" (?:\||&&?|=?=>|->|=) ")
_MADE = (NodeClass.KNOWLEDGE, NodeClass.REWRITING)


def message_of(node: Node) -> str:
    """A node's formula without its quantifier. Most say that the attacker has a message, and give just that."""
    text = closed[1] or closed[2] if (closed := _UNIVERSAL.fullmatch(node.text)) else node.text
    premises, arrow, conclusion = text.rpartition(" ==> ")
    messages = [_known(each) for each in (*(premises.split(" && ") if arrow else ()), conclusion)]
    *given, made = (each or "" for each in messages)
    return text if not all(messages) else f"{', '.join(given)} → {made}" if given else made


def _known(fact: str) -> str | None:
    found = _KNOWN.fullmatch(fact)
    return found[1] if found and not _CONNECTIVE.search(found[1]) else None


def caption_of(node: Node) -> str:
    """Whose step it is, or by what rule the attacker gets it."""
    return node.tag or (node.rule if node.kind in _MADE else "")


def abbreviated(text: str, definitions: Iterable[tuple[str, str]]) -> str:
    """The text with each name in the place of its term. A definition comes after those that it uses."""
    for name, term in definitions:
        if term in text:
            # A sum or a product is replaced only as a whole argument, or its ends might bind to their neighbours.
            before, after = (r"(?<![\w'])", "") if _is_application(term) else (r"(?:^|(?<=\()|(?<=, ))", "(?=$|[,)])")
            text = name.join(re.split(before + re.escape(term) + after, text))
    return text


def _is_application(term: str) -> bool:
    opening = re.match(r"[\w']*\(", term)
    depths = accumulate((each == "(") - (each == ")") for each in term[opening.end() - 1 : -1]) if opening else [0]
    return all(depths)
