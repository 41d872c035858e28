"""One variable of a formula: a column, or arithmetic on columns. The text is parsed, and is never run."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass

from stanbf.core.errors import InputError
from stanbf.hypotheses.expression import FUNCTIONS, Expression

#: Takes a column's name as the formula has it, and gives it as the table has it.
Spelling = Callable[[str], str]
# These say how to use a whole variable, so they stand outside any arithmetic. Each has its usual name here.
_WRAPPERS = {
    **dict.fromkeys(("factor", "as.factor", "C"), "factor"),
    **dict.fromkeys(("center", "centre"), "center"),
    **{name: name for name in ("scale", "offset", "trials", "cbind")},
}
_ONLY_IN_BRMS = """
    s t2 te ti gp mo me mi ar ma arma cosy unstr car sar fcor cs mm mmc gr cens trunc se weights resp_se thres rate
    mvbind bf lf nlf
""".split()  # noqa: SIM905
_MOST_POWERS = 20
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
_NAME = re.compile(r"`([^`]+)`|(?<![\w.])((?:[^\W\d]|\.(?!\d))[\w.]*)(\s*\()?")


@dataclass(frozen=True)
class Variable:
    """`text` is as a formula would have it. `wrapper` is a function such as `factor`, around the `arguments`."""

    text: str
    arguments: tuple[Expression, ...]
    wrapper: str = ""

    @property
    def name(self) -> str:
        """What results call it. A column is called by its heading, even if it is made a factor."""
        return (self.wrapper in ("", "factor") and self.arguments[0].column) or self.text

    @property
    def columns(self) -> list[str]:
        """The table's columns that it uses."""
        return [column for argument in self.arguments for column in argument.columns]

    @property
    def as_a_power(self) -> tuple[Expression, int]:
        """The base and the whole exponent of `I(x^3)` or `I(x * x)`. Any other variable is its own first power."""
        match whole := self.arguments[0]:
            case Expression("^", (base, Expression(number=float() as exponent))) if exponent in range(2, _MOST_POWERS):
                return base, int(exponent)
            case Expression("*", (base, again)) if base == again:
                return base, 2
        return whole, 1


def only_in_brms(feature: str) -> InputError:
    """The error for a feature that brms has, with the way to use it."""
    return InputError(
        f"{feature} is a feature of brms that formulas here lack. In R, give the model proper priors, write its "
        "program with `stancode()` and its data with `standata()`, and give those to `stanbf compare`. Or give its "
        "fits to the R package."
    )


def column_named(name: str) -> Variable:
    """The variable that is one column."""
    return Variable(_quoted(name), (Expression(column=name),))


def parse_call(text: str, spelling: Spelling) -> Variable:
    """A variable such as `log(x + 1)`, `I(x^2)` or `factor(g)`.

    Examples:
        >>> found = parse_call("log( `reaction time` / 1000 )", str.upper)
        >>> found.text, found.columns
        ('log(`REACTION TIME`/1000)', ['REACTION TIME'])
    """
    names: list[str] = []

    def stand_in(found: re.Match[str]) -> str:
        """A name in R need not be one in Python."""
        if found[3] and found[2] in _ONLY_IN_BRMS:
            raise only_in_brms(f"`{found[2]}()`")
        if found[3] and found[2] not in (*FUNCTIONS, *_WRAPPERS, "I"):
            raise _unknown_function(found[2])
        names.append(found[2] if found[3] else found[1] or found[2])
        return f" _{len(names) - 1}{'(' if found[3] else ''}"

    in_python = _NAME.sub(stand_in, text).replace("^", "**").strip()
    try:
        tree = ast.parse(in_python, mode="eval").body
    except (SyntaxError, ValueError):
        raise _unreadable(text) from None

    def name_of(node: ast.expr) -> str:
        if not isinstance(node, ast.Name) or not re.fullmatch(r"_\d+", node.id):
            raise _unreadable(text)
        return names[int(node.id[1:])]

    def expression(node: ast.expr) -> Expression:
        match node:
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e300:
                return Expression(number=float(number))
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return Expression.of(_OPERATORS[type(operator)], expression(left), expression(right))
            case ast.UnaryOp(ast.USub(), operand):
                return Expression.of("negative", expression(operand))
            case ast.Call(function, [argument], []) if name_of(function) in (*FUNCTIONS, "I"):
                inner = expression(argument)
                return inner if name_of(function) == "I" else Expression.of(name_of(function), inner)
        return Expression(column=spelling(name_of(node)))

    wrapper, arguments = "", [tree]
    if isinstance(tree, ast.Call) and not tree.keywords and name_of(tree.func) in _WRAPPERS:
        wrapper, arguments = _WRAPPERS[name_of(tree.func)], tree.args
    if len(arguments) != (2 if wrapper == "cbind" else 1):
        raise _unreadable(text)
    return Variable(_respelt(text, spelling), tuple(map(expression, arguments)), wrapper)


def _respelt(text: str, spelling: Spelling) -> str:
    """Without its spaces, and with the table's own headings, so that two ways to write a variable are one."""

    def tidied(found: re.Match[str]) -> str:
        if found[0].isspace():
            return ""
        return f"{found[2]}(" if found[3] else _quoted(spelling(found[1] or found[2]))

    return re.sub(rf"{_NAME.pattern}|\s+", tidied, text)


def _quoted(name: str) -> str:
    return name if re.fullmatch(r"[^\W\d][\w.]*", name) else f"`{name}`"


def _unknown_function(name: str) -> InputError:
    remedy = "Write the powers out, as in `x + I(x^2)`" if name == "poly" else "Add a column to the table instead"
    known = ", ".join([*FUNCTIONS, "I", "factor", "center", "scale", "offset"])
    return InputError(f"`{name}()` is not one of a formula's functions, which are {known}. {remedy}.")


def _unreadable(text: str) -> InputError:
    return InputError(
        f"cannot read `{text}` in the formula. A function takes one argument, which may have columns, numbers and "
        "+ - * / ^. `factor`, `center`, `scale` and `offset` must come outermost."
    )
