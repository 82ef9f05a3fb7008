"""The parts of a certificate, as the kernel's `Reader` takes them."""

from __future__ import annotations

import json
import zlib
from base64 import b64encode
from collections.abc import Sequence

from elench.engine.fields import Json
from elench.engine.kernel.proofs.cells import UNKNOWN, Cell
from elench.engine.kernel.proofs.certificate import OWN, Reader
from elench.engine.kernel.proofs.facts import (
    ANY,
    GUESS,
    MADE_UP,
    OCCURRENCE,
    RELATIONS,
    Clause,
    arguments,
    as_fact,
    bundle,
    occurrence_symbol,
)
from elench.engine.kernel.proofs.obligations import Step
from elench.engine.kernel.proofs.translation import Setting
from elench.engine.terms.term import Symbol, Term, Var


class Writer:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def _described(self, symbol: Symbol) -> Json:
        if symbol in RELATIONS:
            return {"relation": RELATIONS[symbol][0], "phase": RELATIONS[symbol][1]}
        if OWN.get(symbol.name) is symbol or (symbol.hidden and symbol.tag in (MADE_UP, GUESS)):
            return {"prover": symbol.name, "type": symbol.type}
        if symbol.hidden and symbol is bundle(symbol.arity):
            return {"bundle": symbol.arity}
        if symbol.hidden and symbol.tag == ANY:
            return {"any": int(symbol.name[1:]), "type": symbol.type}
        if symbol.hidden and symbol.tag == OCCURRENCE:
            return {
                "occurrence": next(
                    at for at, node in enumerate(self._reader.nodes) if occurrence_symbol(node) is symbol
                )
            }
        return self._reader.signature.described(symbol)

    def setting(self, setting: Setting) -> Json:
        events = {
            name: sorted(map(self._described, getattr(setting, name)), key=str)
            for name in ("raised", "recorded", "counted")
        }
        places = (
            [*map(self._reader.nodes.index, place)] if isinstance(place, tuple) else [place]
            for place in setting.partners
        )
        flags = {name: getattr(setting, name) for name in ("precise", "relayed", "truthful", "alike")}
        return (
            events
            | flags
            | {
                "partners": [[*pair] for pair in zip(places, setting.partners.values(), strict=True)],
                "joined": sorted(setting.joined),
            }
            | ({"cells": [*map(self._cell, setting.cells)]} if setting.cells else {})
            | ({"arithmetic": True} if setting.arithmetic else {})
        )

    def _cell(self, cell: Cell) -> Json:
        orders = [
            {"kind": kind, "field": at, "constant": self._described(constant)} for kind, at, constant in cell.orders
        ]
        return {"channel": self._described(cell.symbol), "shape": self._shape(cell.shape), "orders": orders}

    def _shape(self, part: Term) -> list[object] | None:
        return None if part is UNKNOWN else [self._described(as_fact(part).head), *map(self._shape, arguments(part))]

    def packed(self, claims: Sequence[Clause], steps: Sequence[Step]) -> str:
        symbols: dict[Symbol, int] = {}
        indices: dict[Term, int] = {}
        rows: list[list[int | str | None]] = []

        def index(term: Term) -> int:
            if term not in indices:
                if isinstance(term, Var):
                    rows.append([-1, term.mask.bit_length() // 2, term.type])
                else:
                    rows.append([symbols.setdefault(term.head, len(symbols)), *map(index, term.args)])
                indices[term] = len(rows) - 1
            return indices[term]

        body: Json = {
            "claims": [
                [[*map(index, premises)], [*premises.values()], index(conclusion), [*map(index, constraints)]]
                for premises, conclusion, constraints in claims
            ],
            "steps": [[rule, number, places, [*map(index, terms)]] for rule, number, places, terms in steps],
        }
        body |= {"symbols": [*map(self._described, symbols)], "terms": rows}
        return b64encode(zlib.compress(json.dumps(body, separators=(",", ":")).encode(), 3)).decode()
