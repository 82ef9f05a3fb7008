"""The laws of a prime group as people write them, in parts."""

DECLARED = """type G. type Z. const g, e: G. const zero, one, a, b, d: Z. const k: G. free c: channel.
fun exp(G, Z): G. fun mul(G, G): G. fun over(G): G. fun h(G): Z.
fun add(Z, Z): Z. fun neg(Z): Z. fun times(Z, Z): Z. fun inv(Z): Z.
"""


def laws(*equations):
    return "".join(f"equation forall u, v, w: G, x, y, z: Z; {each}.\n" for each in equations)


def monoid(operator, unit, x, y, z):
    return laws(
        f"{operator}({operator}({x}, {y}), {z}) = {operator}({x}, {operator}({y}, {z}))",
        f"{operator}({x}, {y}) = {operator}({y}, {x})",
        f"{operator}({x}, {unit}) = {x}",
    )


TIMES, INV = monoid("times", "one", *"xyz"), laws("times(x, inv(x)) = one")
ADD = monoid("add", "zero", *"xyz") + laws("add(x, neg(x)) = zero")
MUL, OVER = monoid("mul", "e", *"uvw"), laws("mul(u, over(u)) = e")
RING = ADD + TIMES + laws("add(times(y, x), times(z, x)) = times(x, add(y, z))")
POWER = laws("exp(exp(u, x), y) = exp(u, times(x, y))", "u = exp(u, one)")
SUM = laws("exp(u, add(x, y)) = mul(exp(u, x), exp(u, y))")
PRODUCT = laws("exp(mul(u, v), x) = mul(exp(u, x), exp(v, x))")
COMMUTING = laws("exp(exp(u, x), y) = exp(exp(u, y), x)")
MODULE = RING + MUL + OVER + POWER + SUM + PRODUCT


def on_g(text):
    return text.replace("exp(u,", "exp(g,").replace("u = exp", "g = exp")


EXACT = {
    "Tamarin's": TIMES + INV + POWER,
    "Tamarin's, with a neutral element": TIMES + INV + POWER + laws("exp(e, x) = e"),
    "a monoid's action": TIMES + POWER,
    "a module": MODULE,
    "a module with no inverse of its own": MODULE.replace(OVER, laws("exp(u, zero) = e")),
    "a vector space": MODULE + INV + laws("exp(exp(u, x), inv(x)) = u"),
}
INEXACT = {
    "sums on g": ADD + MUL + OVER + on_g(SUM),
    "sums on g that commute": ADD + MUL + OVER + on_g(SUM + COMMUTING),
    "sums that commute": ADD + MUL + OVER + SUM + COMMUTING,
    "sums with no inverse": monoid("add", "zero", *"xyz") + MUL + SUM + COMMUTING,
    "Tamarin's on g": TIMES + INV + on_g(POWER),
    "Tamarin's with no unit law": TIMES + INV + laws("exp(exp(u, x), y) = exp(u, times(x, y))"),
    "Tamarin's with products": TIMES + INV + POWER + MUL + OVER + PRODUCT,
    "a module with no power of a product": MODULE.replace(PRODUCT, ""),
    "a module with no ring": ADD + TIMES + MUL + OVER + POWER + SUM + PRODUCT,
    "a field on g": RING + INV + MUL + OVER + on_g(POWER + SUM),
}
