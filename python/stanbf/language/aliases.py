"""Further names for a program's variables, which a comment gives: `real a_b; // called "a:b": the interaction`.

They let a hypothesis use names that Stan cannot, such as the headings and the labels of a table. Each name of a `real`
stands for it. Of a vector's names, the first is its own, and the rest are those of its elements.
"""

import json
import re
from collections.abc import Sequence

from stanbf.language.source import Source

_STRING = r'"(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*"'
_NAMED = re.compile(
    rf"^\s*(real|vector)(?:<[^;>]*>)?(?:\[[^;\]]*\])?\s+(\w+)[^;/]*; // called ({_STRING}(?:, {_STRING})*):",
    re.MULTILINE,
)
# Without backticks, any other name could be taken for a number or for arithmetic.
_PART = r"[^\W\d][\w.]*(?:\(.*\)|\[.*\])?"
_NEEDS_NO_BACKTICKS = re.compile(rf"{_PART}(?::{_PART})*")


def as_comment(text: str) -> str:
    """A user's text on one line, and with nothing in it that stanbf would take for a `// stanbf:` comment."""
    return re.sub(r"(?i)(stan)(bf)", r"\1 \2", "".join(each if each.isprintable() else " " for each in text))


def naming(names: Sequence[str]) -> str:
    """The beginning of a comment that gives these names. It is empty if there are none."""
    listed = ", ".join(json.dumps(as_comment(name), ensure_ascii=False) for name in names)
    return f"called {listed}: " if names else ""


def aliases_in(source: Source) -> dict[str, str]:
    """What each name stands for, such as `a_b` or `effects[2]`. A name that is given to two things names neither."""
    found: dict[str, set[str]] = {}
    for kind, variable, listed in _NAMED.findall(next(iter(source.files.values()))):
        for place, name in enumerate(json.loads(f"[{listed}]", strict=False)):
            found.setdefault(name, set()).add(f"{variable}[{place}]" if place and kind == "vector" else variable)
    return {name: meanings.pop() for name, meanings in found.items() if len(meanings) == 1}


def in_stans_names(text: str, source: Source) -> str:
    """A hypothesis with each such name replaced. Outside backticks, a word that the program itself uses stays."""
    if not (aliases := aliases_in(source)):
        return text
    words = {token for token in source.tokens if token.isidentifier()}
    meanings = {f"`{name}`": meaning for name, meaning in ({word: word for word in words} | aliases).items()}
    meanings |= {name: aliases[name] for name in aliases.keys() - words if _NEEDS_NO_BACKTICKS.fullmatch(name)}
    pattern = "|".join(map(re.escape, sorted(meanings, key=len, reverse=True)))
    return re.sub(rf"(?<![\w.])(?:{pattern})(?![\w.])", lambda found: meanings[found[0]], text)
