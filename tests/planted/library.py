"""The functions of planted models: their declarations, and how each wraps a message or peels one.

To teach the generator a function or a theory, give it a paragraph in `declarations.pvl` and a row in `LAYERS`.
"""

import re
from pathlib import Path
from typing import NamedTuple


class Layer(NamedTuple):
    """Templates over the message m and the keys k and j. Data needs no `peels`: it is taken apart by patterns."""

    weight: float
    wraps: tuple
    peels: tuple = ()


LAYERS = {
    "hash": Layer(3, ("h(m)", "mac(m, k)")),
    "tuple": Layer(3, ("(m, k)", "(k, m)", "(k, m, j)")),
    "data": Layer(1.5, ("box(m, k)", "box(k, m)")),
    "cipher": Layer(4, ("senc(m, k)",), ("sdec(m, k)",)),
    "key type": Layer(1, ("kenc(m, k)", "of_key(to_key(m))"), ("kdec(m, k)",)),
    "public key": Layer(1, ("aenc(m, pk(k))", "aenc(m, k)", "pk(m)"), ("adec(m, k)",)),
    "signature": Layer(1, ("sign(m, k)", "(sign(m, k), pk(k))"), ("checksign(m, k)",)),
    "private function": Layer(1.5, ("stamp(m)",), ("unstamp(m)",)),
    "private destructor": Layer(1, ("hide(m)",), ("unhide(m)",)),
    "otherwise": Layer(1, ("lock(m, k)",), ("unlock(m, k)",)),
    "two rules": Layer(0.7, ("either(m, k)", "either(k, m)"), ("other(m, k)",)),
    "def": Layer(0.7, ("denc(m, k)",), ("ddec(m, k)",)),
    "letfun": Layer(0.7, ("seal(m, k)",), ("sdec(m, k)",)),
    "xor": Layer(5, ("xor(m, k)",), ("xor(m, k)",)),
    "second xor": Layer(1, ("mask(m, k)",), ("mask(m, k)",)),
    "private xor": Layer(0.6, ("blend(m, k)",), ("blend(m, k)",)),
    "private ac with unit": Layer(0.2, ("merge(m, k)",)),
    "weak xor": Layer(0.7, ("pad(m, k)",), ("pad(m, k)",)),
    "group": Layer(2.5, ("add(m, k)", "add(m, neg(k))", "add(neg(m), k)"), ("add(m, neg(k))", "add(m, k)", "neg(m)")),
    "second group": Layer(0.7, ("mul(m, k)", "mul(m, inv(k))"), ("mul(m, inv(k))", "mul(m, k)", "inv(m)")),
    "ac": Layer(0.4, ("mix(m, k)",)),
    "ac with unit": Layer(0.4, ("union(m, k)",)),
    "associative": Layer(0.4, ("concat(m, k)",), ("cut(m, k)",)),
    "commutative": Layer(1, ("both(m, k)", "both(k, m)"), ("without(m, k)",)),
    "commuting cipher": Layer(0.5, ("cenc(m, k)",), ("cdec(m, k)",)),
    "diffie-hellman": Layer(1.5, ("exp(g, m)", "exp(m, k)", "exp(exp(g, k), m)")),
    "three scalars": Layer(0.6, ("scale(m, base)", "scale(k, m)", "scale(j, scale(m, scale(k, base)))")),
    "linear equation": Layer(0.4, ("share(near(m), k)", "share(far(m), k)", "share(m, k)")),
    "trapdoor": Layer(0.7, ("commit(m, k)", "commit(j, reopen(m, j, k))", "reopen(j, m, k)"), ("reveal(m, k)",)),
    "homomorphism": Layer(0.3, ("crc(m)", "xor(m, k)"), ("xor(m, k)",)),
    "keyed homomorphism": Layer(0.3, ("henc(m, k)", "add(m, k)"), ("add(m, neg(k))",)),
    "convergent": Layer(1.5, ("enc(m, k)", "dec(m, k)"), ("dec(m, k)", "enc(m, k)")),
    "involution": Layer(0.7, ("flip(m)",), ("flip(m)",)),
    "cbc": Layer(0.7, ("cbc((m, j), k)", "cbc(m, k)"), ("uncbc(m, k)", "prefix(m)")),
    "ecb": Layer(0.3, ("ecb(blocks(m, j), k)", "blocks(m, k)"), ("unecb(m, k)", "front(m)", "back(m)")),
}
SUMS = ("xor", "second xor", "group", "second group")


class Weakened(NamedTuple):
    """What a model says of the `operator` of an xor, in place of its laws. Elench must give it the real ones."""

    layer: str
    operator: str
    unit: str
    laws: str

    def declaration(self, used):
        """The unit gets a law only if the model or its run names it."""
        square = f"const {self.unit}: bitstring.\nequation forall x: bitstring; {self.operator}(x, x) = {self.unit}."
        lines = f"fun {self.operator}(bitstring, bitstring): bitstring.", self.laws, square * (self.unit in used)
        return "\n".join(filter(None, lines))


_BOTH = "forall x: bitstring, y: bitstring;"
WEAKENED = {
    "xor by equation": Weakened("second xor", "mask", "blank", f"equation {_BOTH} mask(mask(x, y), y) = x."),
    "xor by destructor": Weakened(
        "second xor", "mask", "blank", f"reduc {_BOTH} unmask(mask(x, y), y) = x;\n  {_BOTH} unmask(mask(x, y), x) = y."
    ),
    "xor by name": Weakened("xor", "xor", "zero", ""),
}

TEXT = Path(__file__).with_name("declarations.pvl").read_text()
_DECLARED = re.compile(
    r"^(?:type|free|channel|const|event|table|fun|letfun|pred) (\w+)|^reduc [^;]*; (\w+)|^expand \w+\((.*)\)", re.M
)


def words(text):
    return set(re.findall(r"\w+", text))


_PARAGRAPHS = [
    (words(str(_DECLARED.findall(each))), words(each), each.strip())
    for each in TEXT.split("\n\n")
    if not each.startswith("(*")
]
DECLARED = {name for names, _, _ in _PARAGRAPHS for name in names}


def declarations(used, implicit=(), weakened=None):
    """The paragraphs that declare these words, and those that they need in turn. `implicit` names are built in."""
    used, found = set(used), []
    for names, needs, text in reversed(_PARAGRAPHS):
        if names & used and names.isdisjoint(implicit):
            found.append(weakened.declaration(used) if weakened and weakened.operator in names else text)
            used |= needs
    return found[::-1]
