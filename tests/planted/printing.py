"""The text of a draft. Each step has a line of its own, by which the kernel's nodes are traced back to it."""

from tests.planted.axioms import stated
from tests.planted.draft import A, bound_by, steps_of
from tests.planted.library import DECLARED, WEAKENED, declarations, words

INFIX = ("=", "<>", "<", "<=", ">", ">=", "&&", "||", "==>")
_FIXED = {*DECLARED, "true", "false", "fail"}


def shown(expr, side=0, outermost=False):
    head, args = expr.head, [shown(arg, side) for arg in expr.args]
    if head in INFIX:
        return f" {head} ".join(args) if outermost else f"({f' {head} '.join(args)})"
    if head in ("+1", "-1"):
        return f"({args[0]} {head[0]} 1)"
    if head in ("choice", "diff"):
        return f"{head}[{args[side]}, {args[1 - side]}]"
    if head == "if":
        return "(if {} then {} else {})".format(*args)
    if head == "==":
        return f"={args[0]}"
    if head == "@":
        return "@".join(args)
    if head.startswith("new ") and args:
        return f"{head}[{'; '.join(args)}]"
    if head.endswith(" ="):
        return f"{head} {args[0]}"
    if head.startswith("phase "):
        return f"{args[0]} {head}"
    if head.startswith("?") or head == "_":
        return f"{head.lstrip('?')}: {expr.type}"
    return f"{head}({', '.join(args)})" if args else head


def _statement(statement, public=""):
    parts = (part for each in statement.formulas for part in each.parts())
    leaves = {part.head.lstrip(" *"): part.type for part in parts if not part.args}
    variables = [f"{name}: {type}" for name, type in leaves.items() if name.isidentifier() and name not in _FIXED]
    scope = {"query": " public_vars {}", "lemma": " for {{ public_vars {} }}"}
    scope = scope.get(statement.keyword.replace("restriction", "lemma"), "").format(public) * bool(public)
    bodies = "; ".join(
        shown(each, outermost=True) + scope * ("putbegin" not in each.head) for each in statement.formulas
    )
    quantifier = f"{', '.join(variables)}; " if variables else ""
    return f"{statement.keyword} {quantifier}{bodies} {statement.options}".strip() + "."


class _Printer:
    """A line is a pair of its text and the id of its step, if any."""

    def __init__(self, side, prefix, disclosed=()):
        self.side, self.prefix, self.disclosed = side, prefix, disclosed
        self.macros = []

    def lines(self, process, scope=()):
        if not process:
            return [("0", None)]
        step, rest = process[0], process[1:]
        inner = (*scope, *bound_by(step.pattern))
        if step.kind == "call":
            return [(self._macro(step, rest, scope), step.id)]
        if step.kind == "!":
            return [(f"{step.style or '!'} (", step.id), *_indented(self.lines(rest, scope)), (")", None)]
        if step.kind == "fork" and not (rest and step.side):
            return self.lines(rest or step.side, scope)
        if step.kind == "fork":
            return _bracketed(("(", None), self.lines(step.side, scope), ") | (", self.lines(rest, scope))
        if _fits_in_output(step, rest) and rest[0].id not in self.disclosed:
            channel, message = (shown(each, self.side) for each in rest[0].terms)
            inside = [(f"  {self._head(step)}", step.id), (f"  {message}));", None)]
            return [(f"out({channel}, (", rest[0].id), *inside, *self.lines(rest[1:], scope)]
        if step.side or step.otherwise:
            then, otherwise = (step.side, rest) if step.otherwise else (rest, step.side)
            opening = f"{self._head(step)} (", step.id
            return _bracketed(opening, self.lines(then, inner), ") else (", self.lines(otherwise, scope))
        if not rest:
            return [(f"{self._head(step)} {'yield' if step.style == 'short' else 0}", step.id)]
        return [(self._head(step), step.id), *self.lines(rest, inner)]

    def _head(self, step):
        terms = [shown(each, self.side, outermost=step.kind == "if") for each in step.terms]
        pattern, note = step.pattern and shown(step.pattern, self.side), f" {step.note}".rstrip()
        match step.kind:
            case "new" if step.style == "short":
                return f"{step.pattern.head[1:]} <-R {step.pattern.type};"
            case "new":
                return f"new {step.pattern.head[1:]}{step.note}: {step.pattern.type};"
            case "let" if step.style == "short" and pattern[0] == "x" and not (step.side or step.otherwise):
                return f"{pattern} <- {terms[0]};"
            case "let":
                return f"let {f'({pattern})' if pattern[0] == '=' else pattern} = {terms[0]} in"
            case "in":
                return f"in({terms[0]}, {pattern}){note};"
            case "out" if step.id in self.disclosed:
                return f"let shown{step.id} = {terms[1]} in"
            case "out":
                return f"out({terms[0]}, {terms[1]});"
            case "if":
                return f"if {terms[0]} then"
            case "suchthat":
                return f"let {pattern} suchthat {terms[0]}{note} in"
            case "get":
                return f"get {' suchthat '.join([pattern, *terms])}{note} in"
            case "phase" | "sync":
                return f"{step.kind} {step.number}{note};"
        return f"{step.kind} {terms[0]};"

    def _macro(self, step, body, scope):
        used = _used(body)
        parameters = [each for each in scope if each.head in used]
        lines, name = self.lines(body, parameters), f"{self.prefix}{step.id}"
        declared = ", ".join(f"{each.head}: {each.type}" for each in parameters)
        self.macros += [(f"let {name}({declared}) =", None), *_indented(lines), (".", None)]
        tags = " [sync: no tag prefix]" if any(each.kind == "sync" for each in steps_of(body)) else ""
        return f"{name}({', '.join(each.head for each in parameters)}){tags}"


def _used(process):
    return {word for step in steps_of(process) for word in (*step.heads(), *words(step.note))}


def _fits_in_output(step, rest):
    """The step may stand inside the message of the output that follows it."""
    if step.style != "inline" or step.side or step.otherwise or not rest or rest[0].kind != "out":
        return False
    return {each.head for each in bound_by(step.pattern)}.isdisjoint(_used(rest[1:]) | rest[0].terms[0].heads())


def _indented(lines):
    return [(f"  {text}", step) for text, step in lines]


def _bracketed(opening, first, middle, second):
    return [opening, *_indented(first), (middle, None), *_indented(second), (")", None)]


def printed(draft):
    """The text, and the id of the step on each line of the process that runs."""
    own, other = _Printer(draft.side, "P", draft.disclosed), _Printer(draft.side, "Q")
    main = own.lines(draft.process)
    if draft.other is None:
        main = [("process", None), *_indented(main)]
    else:
        pair = main, _anonymous(other.lines(draft.other))
        main = _bracketed(("equivalence (", None), pair[draft.side], ") (", pair[1 - draft.side])
    public = ", ".join(f"shown{step.id}" for step in steps_of(draft.process) if step.id in draft.disclosed)
    statements = [(_statement(each, public), None) for each in (*stated(draft), *draft.statements)]
    body = [*statements, *own.macros, *_anonymous(other.macros), *main]
    recipes = [*(each for move in draft.moves for each in move.recipes), *draft.values]
    spelt = words(" ".join(text for text, _ in body))
    used = spelt | words(" ".join(head for each in (A, *recipes) for head in each.heads()))
    weakened = WEAKENED.get(draft.weakened)
    header = [f"set {each}." for each in draft.settings]
    header += declarations(used, () if weakened else spelt & set(draft.implicit), weakened)
    header += [str(draft.privacy)] if draft.privacy else []
    header += ["param N."] * ("N" in used)
    lines = [*((line, None) for each in header for line in each.split("\n")), *body]
    return "".join(f"{text}\n" for text, _ in lines), {at: step for at, (_, step) in enumerate(lines, 1) if step}


def _anonymous(lines):
    return [(text, None) for text, _ in lines]
