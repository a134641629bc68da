"""Exact derivatives of expressions, as expressions."""

from collections.abc import Callable, Iterator
from functools import reduce

from asprinted.errors import UserError
from asprinted.formula.signatures import SUMMARIES
from asprinted.formula.tree import Call, Node, Number

ZERO, ONE = Number(0.0), Number(1.0)
TRUTHS = {"==", "!=", "<", "<=", ">", ">=", "in", "&", "|", "!", "between", "missing", "contains"}
STEPS = TRUTHS | {"floor", "round", "cut"}
# Their values come from other rows, so they hold still when a row's own values change.
HELD = {*SUMMARIES, "lag", "lead"}


def _call(function: str, *arguments: Node) -> Call:
    return Call(function, arguments)


def _plus(left: Node, right: Node) -> Node:
    return right if left == ZERO else left if right == ZERO else _call("+", left, right)


def _times(left: Node, right: Node) -> Node:
    if ZERO in (left, right):
        return ZERO
    return right if left == ONE else left if right == ONE else _call("*", left, right)


def _inverse(node: Node) -> Node:
    return _call("/", ONE, node)


def _present(node: Node) -> Node:
    return _call("!", _call("missing", node))


# For each function, its partial derivative by each argument.
PARTIALS: dict[str, Callable[..., tuple[Node, ...]]] = {
    "I": lambda u: (ONE,),
    "float": lambda u: (ONE,),
    "+": lambda u, v: (ONE, ONE),
    "-": lambda u, v: (ONE, Number(-1.0)),
    "neg": lambda u: (Number(-1.0),),
    "*": lambda u, v: (v, u),
    "/": lambda u, v: (_inverse(v), _call("neg", _call("/", u, _times(v, v)))),
    "%": lambda u, v: (ONE, _call("neg", _call("floor", _call("/", u, v)))),
    "^": lambda u, v: (
        _times(
            v, _call("^", u, Number(v.value - 1) if isinstance(v, Number) else _call("-", v, ONE))
        ),
        _times(_call("^", u, v), _call("log", u)),
    ),
    "log": lambda u: (_inverse(u),),
    "log1p": lambda u: (_inverse(_plus(ONE, u)),),
    "exp": lambda u: (_call("exp", u),),
    "sqrt": lambda u: (_call("/", Number(0.5), _call("sqrt", u)),),
    "asinh": lambda u: (_inverse(_call("sqrt", _plus(ONE, _times(u, u)))),),
    "abs": lambda u: (_call("-", _call(">", u, ZERO), _call("<", u, ZERO)),),
    "rowsum": lambda *parts: (ONE,) * len(parts),
    "rowmean": lambda *parts: (_inverse(reduce(_plus, map(_present, parts))),) * len(parts),
}


def spelled_out(call: Call) -> Node:
    """Rewrite a function such as `center(x)` in terms of the row's value and of summaries."""
    name, subject = call.function, call.arguments[0] if call.arguments else ONE
    if name in ("center", "standardize"):
        centred = _call("-", subject, _call("mean", subject))
        return centred if name == "center" else _call("/", centred, _call("sd", subject))
    if name == "diff":
        return _call("-", subject, Call("lag", call.arguments))
    if name == "winsorize":
        low, high = _call("min", call), _call("max", call)
        capped = _call("where", _call(">", subject, high), high, subject)
        return _call("where", _call("<", subject, low), low, capped)
    return call


def moving_parts(node: Node) -> Iterator[Node]:
    """Yield the expression and its parts, apart from those inside a summary or a lag."""
    yield node
    if isinstance(node, Call) and node.function not in HELD:
        for argument in node.arguments:
            yield from moving_parts(argument)


def jumps(node: Node, by: Node) -> bool:
    """Tell whether a comparison or a rounding of `by` may make the expression jump."""
    return any(
        isinstance(part, Call)
        and part != by
        and part.function in STEPS
        and by in moving_parts(part)
        for part in moving_parts(node)
    )


def derivative(node: Node, by: Node) -> Node:
    """Differentiate an expression by a column or any part of it. A step has the slope zero."""
    if node == by:
        return ONE
    if not isinstance(node, Call) or node.function in STEPS or by not in moving_parts(node):
        return ZERO
    if (spelled := spelled_out(node)) is not node:
        return derivative(spelled, by)
    name, arguments = node.function, node.arguments
    if name == "coalesce":
        first, *rest = arguments
        other = Call(name, tuple(rest))
        return derivative(_call("where", _present(first), first, other) if rest else first, by)
    if name == "where":
        yes, no = (derivative(branch, by) for branch in arguments[1:])
        return yes if yes == no else _call("where", arguments[0], yes, no)
    if name not in PARTIALS:
        raise UserError(f"{node} has no derivative by {by}", "Derive it as a column first.")
    inner = [derivative(argument, by) for argument in arguments]
    if name in ("rowsum", "rowmean"):
        pairs = zip(arguments, inner, strict=True)
        inner = [d if d == ZERO else _call("where", _present(u), d, ZERO) for u, d in pairs]
    return reduce(_plus, map(_times, PARTIALS[name](*arguments), inner))
