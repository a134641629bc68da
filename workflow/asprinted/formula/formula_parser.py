"""The parser of formulas, and the algebra of their terms."""

import re
from collections.abc import Iterable
from functools import lru_cache

from asprinted.errors import UserError
from asprinted.formula.expression_parser import atom, expression, within_limits
from asprinted.formula.signatures import IN_TIME, SUMMARIES, WHOLE_COLUMN
from asprinted.formula.terms import Effect, Formula, Part, Term, by_degree
from asprinted.formula.tokens import Tokens
from asprinted.formula.tree import SIGN, Call, Node, Number, Text, constant, level_name, variables

MOST_TERMS = 5_000
# Products that are worked out, counting those that repeat.
MOST_PRODUCTS = 200_000
ONE = Term(())
ZERO = Term((Part(Number(0.0)),))


@lru_cache(maxsize=4096)
def parse_formula(source: str) -> Formula:
    """Parse `outcome ~ terms | effects | endogenous ~ instruments`, with optional later parts."""
    outcome, tokens = _outcome(source)
    terms = _sum(tokens)
    effects: tuple[Effect, ...] = ()
    endogenous = instruments = list[Term]()
    if not _instruments_follow(tokens) and tokens.take("|"):
        effects = _merged(_effects(tokens))
    if tokens.take("|"):
        endogenous = _sum(tokens)
        tokens.expect("~")
        instruments = _sum(tokens)
    tokens.finish()
    intercept = next((term == ONE for term in reversed(terms) if term in (ONE, ZERO)), True)
    formula = Formula(
        outcome, _real(terms), intercept, effects, _real(endogenous), _real(instruments)
    )
    _check_roles(formula)
    return formula


def _outcome(source: str) -> tuple[Node, Tokens]:
    """The left side, and the tokens after the ~."""
    tokens = Tokens(source)
    if all(token[:2] != ("symbol", "~") for token in tokens.items):
        raise UserError(f"the formula '{source}' has no ~", "Write it as outcome ~ regressors.")
    outcome = expression(tokens)
    tokens.expect("~")
    return outcome, tokens


@lru_cache(maxsize=4096)
def parse_curve(source: str, parameters: tuple[str, ...]) -> Formula:
    """Parse a formula whose right side is an expression in columns and `parameters`."""
    outcome, tokens = _outcome(source)
    curve = expression(tokens)
    # Read as "or", a bar would make the whole curve 0 or 1, which nobody means.
    if isinstance(curve, Call) and curve.function == "|":
        part = "instruments" if tokens.symbol() == "~" else "absorbed effects"
        raise UserError(f"nls takes no {part}", "Its formula is the curve alone, with no `|`.")
    tokens.finish()
    if unused := [name for name in parameters if name not in variables(curve)]:
        cause = f"the formula does not use the parameter '{unused[0]}'"
        raise UserError(cause, "Take it out of `start`.", about=unused[0])

    def of_data(node: Node) -> list[Node]:
        names = variables(node)
        if set(names).isdisjoint(parameters):
            return [node] if names else []
        if not isinstance(node, Call):
            return []
        if node.function in {*IN_TIME, *SUMMARIES, *WHOLE_COLUMN}:
            cause = f"a parameter stands inside {node.function}(), which looks at other rows"
            raise UserError(cause, "Move it outside.", about=node.function)
        return [part for argument in node.arguments for part in of_data(argument)]

    terms = by_degree(Term((Part(node),)) for node in of_data(curve))
    return Formula(outcome, terms, curve=curve)


@lru_cache(maxsize=4096)
def parse_terms(*sources: str) -> tuple[Term, ...]:
    """Parse a list such as [age, C(region), a*b] into its terms, in the order given."""
    found: list[Term] = []
    for source in sources:
        tokens = Tokens(source)
        found += _real(_sum(tokens))
        tokens.finish()
    return tuple(dict.fromkeys(found))


def parse_term(source: str) -> Term:
    """Parse a text that must be exactly one term."""
    terms = parse_terms(source)
    if len(terms) != 1:
        raise UserError(f"'{source}' is not one term", "Put arithmetic inside I().", about=source)
    return terms[0]


def parse_effects(*sources: str) -> tuple[Effect, ...]:
    """Parse absorbed effects such as `firm`, `state^year` or `state[t]`."""
    found: list[Effect] = []
    for source in sources:
        tokens = Tokens(source)
        found += _effects(tokens)
        tokens.finish()
    return _merged(found)


def _check_roles(formula: Formula) -> None:
    for term in formula.regressors:
        if [part.node for part in term.parts] == [formula.outcome]:
            raise UserError(f"'{term}' is on both sides of the formula", "Remove it on the right.")
    exogenous = {*formula.terms, *formula.instruments}
    for term in formula.endogenous:
        if term in exogenous:
            raise UserError(
                f"'{term}' is endogenous, and also a control or an instrument",
                "Name it once: y ~ controls | endogenous ~ instruments.",
            )
    if bool(formula.endogenous) != bool(formula.instruments):
        raise UserError("the last part needs both sides", "Write endogenous ~ instruments.")


def _instruments_follow(tokens: Tokens) -> bool:
    later = [token.text for token in tokens.items[tokens.index + 1 :] if token.kind == "symbol"]
    return next((text for text in later if text in ("|", "~")), "") == "~"


def _real(terms: Iterable[Term]) -> tuple[Term, ...]:
    return by_degree(term for term in terms if term not in (ONE, ZERO))


def _sum(tokens: Tokens) -> list[Term]:
    with tokens.nested():
        terms = [] if tokens.symbol() == "-" else _product(tokens)
        while tokens.symbol() in ("+", "-"):
            sign, others = tokens.pop().text, _product(tokens)
            removing = len(terms) * len(others) if sign == "-" else 0
            _check_size(tokens, len(terms) + len(others), removing)
            if sign == "+":
                terms += others
            elif others == [ONE]:
                terms.append(ZERO)
            elif absent := [term for term in others if term not in terms]:
                raise UserError(
                    f"'- {absent[0]}' removes a term that the formula lacks",
                    "For a difference of columns write I(a - b).",
                )
            else:
                terms = [term for term in terms if term not in others]
        return terms


def _product(tokens: Tokens) -> list[Term]:
    terms = _interaction(tokens)
    while tokens.take("*"):
        others = _interaction(tokens)
        terms = terms + others + _crossed(tokens, terms, others)
    if tokens.symbol() in ("/", "%", "<", "<=", ">", ">=", "==", "!=", "&"):
        raise tokens.unexpected("Put arithmetic and comparisons inside I(), as in I(a / b).")
    return terms


def _interaction(tokens: Tokens) -> list[Term]:
    terms = _power(tokens)
    while tokens.take(":"):
        terms = _crossed(tokens, terms, _power(tokens))
    return terms


def _check_size(tokens: Tokens, terms: int, work: int) -> None:
    tokens.terms_made += work
    if terms > MOST_TERMS or tokens.terms_made > MOST_PRODUCTS:
        raise UserError(f"the formula makes more than {MOST_TERMS:,} terms", "Cross fewer terms.")


def _crossed(tokens: Tokens, left: list[Term], right: list[Term]) -> list[Term]:
    work = len(right) * sum(len(term.parts) for term in left)
    _check_size(tokens, len(left) * len(right), work)
    if ZERO in left + right:
        raise UserError("0 cannot be part of an interaction", "Write 0 + a:b for no intercept.")
    return list(dict.fromkeys(_times(a, b) for a in left for b in right))


def _times(left: Term, right: Term) -> Term:
    return Term(tuple(dict.fromkeys(left.parts + right.parts)))


def _power(tokens: Tokens) -> list[Term]:
    """`x^2` is the square of x; `(a + b)^2` is a, b and a:b."""
    terms = _primary(tokens)
    if not tokens.take("^"):
        return terms
    exponent = expression(tokens, SIGN)
    if len(terms) == 1 and len(terms[0].parts) == 1 and not terms[0].parts[0].categorical:
        return [Term((Part(Call("I", (Call("^", (terms[0].parts[0].node, exponent)),))),))]
    degree = constant(exponent)
    if len(terms) < 2 or not isinstance(degree, float) or not degree.is_integer() or degree < 1:
        raise UserError(f"this term cannot be raised to the power {exponent}", "Use I().")
    crossed = terms
    for _ in range(min(int(degree), len(terms)) - 1):
        crossed = _crossed(tokens, crossed, terms)
    return crossed


def _primary(tokens: Tokens) -> list[Term]:
    if tokens.take("("):
        terms = [] if tokens.symbol() == ")" else _sum(tokens)
        tokens.expect(")")
        return terms
    if tokens.next[:2] == ("word", "C") and tokens.symbol(1) == "(":
        return [Term((_category(tokens),))]
    if shifted := _lags(tokens):
        return shifted
    node = within_limits(atom(tokens))
    if node in (Number(0.0), Number(1.0)):
        return [ONE if node == Number(1.0) else ZERO]
    if isinstance(node, Number | Text):
        raise UserError(f"{node} is not a term", "Use I(2 * x), or `backticks` for a column.")
    return [Term((Part(node),))]


def _lags(tokens: Tokens) -> list[Term]:
    """`lag(x, 1:3)` is a term for each lag, and lag 0 is x. Anything else is left unread."""
    start, name = tokens.index, tokens.next.text
    if name in ("lag", "lead") and tokens.symbol(1) == "(":
        tokens.index += 2
        subject = within_limits(expression(tokens))
        if tokens.take(",") and tokens.symbol(1) == ":":
            first, _, last = tokens.pop().text, tokens.pop(), tokens.pop().text
            if not (
                re.fullmatch(r"[0-9]{1,3}:[0-9]{1,3}", f"{first}:{last}")
                and int(first) <= int(last)
            ):
                raise UserError(f"{first}:{last} is not a range of lags", f"Write {name}(x, 1:4).")
            tokens.expect(")")
            steps = range(int(first), int(last) + 1)
            return [
                Term((Part(Call(name, (subject, Number(1.0 * k))) if k else subject),))
                for k in steps
            ]
    tokens.index = start
    return []


def _category(tokens: Tokens) -> Part:
    tokens.pop()
    tokens.expect("(")
    node, reference = expression(tokens), None
    if tokens.take(","):
        named = tokens.pop()[:2] == ("word", "ref") and tokens.take("=")
        if not named or (value := constant(expression(tokens))) is None:
            raise UserError("C() takes a column and a reference level", 'Write C(g, ref="b").')
        reference = level_name(value)
    tokens.expect(")")
    return Part(node, True, reference)


def _effects(tokens: Tokens) -> list[Effect]:
    found: list[Effect] = []
    while True:
        if tokens.take("("):
            with tokens.nested():
                found += [] if tokens.symbol() == ")" else _effects(tokens)
            tokens.expect(")")
        elif tokens.next[:2] == ("number", "0"):
            tokens.pop()
        else:
            found.append(_effect(tokens))
        if not tokens.take("+"):
            return found


def _effect(tokens: Tokens) -> Effect:
    groups = [_grouping(tokens)]
    while tokens.take("^") or tokens.take(":"):
        groups.append(_grouping(tokens))
    trends: list[Node] = []
    if tokens.take("["):
        trends.append(expression(tokens))
        while tokens.take(","):
            trends.append(expression(tokens))
        tokens.expect("]")
    return Effect(tuple(groups), tuple(trends))


def _grouping(tokens: Tokens) -> Node:
    is_category = tokens.next[:2] == ("word", "C") and tokens.symbol(1) == "("
    node = _category(tokens).node if is_category else atom(tokens)
    if isinstance(node, Number | Text):
        raise UserError(f"{node} is not an effect", "Name a column: firm, state^year or state[t].")
    return node


def _merged(effects: Iterable[Effect]) -> tuple[Effect, ...]:
    """`unit + unit[t] + unit[t2]` is one effect with two trends."""
    trends: dict[tuple[Node, ...], tuple[Node, ...]] = {}
    for effect in effects:
        trends[effect.groups] = tuple(dict.fromkeys(trends.get(effect.groups, ()) + effect.trends))
    return tuple(Effect(groups, slopes) for groups, slopes in trends.items())
