"""Further names for a program's values, which comments give. They may be names that Stan cannot have.

    real a_b; // called "a:b": the interaction
    // b[2] is called "age", "b_age"

Each name of a `real` stands for it. Of a vector's names, the first is its own, and the rest are those of its elements.
The second form is for a program whose own names are internal, as those of brms are. A name that is given so comes
before any word of the program. Results show the last name of each value.
"""

import difflib
import json
import re
from collections.abc import Iterator, Mapping, Sequence

from stanbf.core.errors import InputError
from stanbf.language.source import Source

_STRING = r'"(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*"'
_NAMES = rf"({_STRING}(?:, {_STRING})*)"
_BESIDE_A_DECLARATION = re.compile(
    rf"^\s*(real|vector)(?:<[^;>]*>)?(?:\[[^;\]]*\])?\s+(\w+)[^;/]*; // called {_NAMES}:", re.MULTILINE
)
_ON_A_LINE = re.compile(rf"^\s*// (\w+(?:\[[\d,]+\])?) is called {_NAMES}\s*$", re.MULTILINE)
# Without backticks, any other name could be taken for a number or for arithmetic.
_PART = r"[^\W\d][\w.]*(?:\(.*\)|\[.*\])?"
_NEEDS_NO_BACKTICKS = re.compile(rf"{_PART}(?::{_PART})*")
_NAME_IN_A_HYPOTHESIS = re.compile(r"`[^`]*`|(?<![\w.])[^\W\d][\w.]*(?::[^\W\d][\w.]*)*(?![\w.]|\s*\()")


def as_comment(text: str) -> str:
    """A user's text on one line, and with nothing in it that stanbf would take for a `// stanbf:` comment."""
    return re.sub(r"(?i)(stan)(bf)", r"\1 \2", "".join(each if each.isprintable() else " " for each in text))


def naming(names: Sequence[str]) -> str:
    """The beginning of a comment that gives these names. It is empty if there are none."""
    return f"called {_listed(names)}: " if names else ""


def naming_lines(names: Mapping[str, Sequence[str]]) -> str:
    """A line of comment for each value, by its name in Stan."""
    return "".join(f"// {value} is called {_listed(own)}\n" for value, own in names.items())


def _listed(names: Sequence[str]) -> str:
    return ", ".join(json.dumps(as_comment(name), ensure_ascii=False) for name in names)


def _pairs(source: Source) -> Iterator[tuple[str, str, bool]]:
    """Each name, what it stands for, and whether it comes before the program's own words."""
    text = next(iter(source.files.values()))
    for kind, variable, listed in _BESIDE_A_DECLARATION.findall(text):
        for place, name in enumerate(json.loads(f"[{listed}]", strict=False)):
            yield name, f"{variable}[{place}]" if place and kind == "vector" else variable, False
    for value, listed in _ON_A_LINE.findall(text):
        yield from ((name, value, True) for name in json.loads(f"[{listed}]", strict=False))


def _meanings(source: Source) -> dict[str, list[str]]:
    found: dict[str, dict[str, None]] = {}
    for name, value, _ in _pairs(source):
        found.setdefault(name, {})[value] = None
    return {name: list(values) for name, values in found.items()}


def aliases_in(source: Source) -> dict[str, str]:
    """What each name stands for, such as `a_b` or `effects[2]`. A name that is given to two things names neither."""
    return {name: values[0] for name, values in _meanings(source).items() if len(values) == 1}


def shown_names(source: Source) -> dict[str, str]:
    """The name that results show for each value that has another."""
    return {value: name for name, value, _ in _pairs(source)}


def shown_name(value: str, source: Source) -> str:
    """That of one value. If its own name has been given to another value, it is marked as the program's."""
    is_taken = aliases_in(source).get(value, value) != value
    return shown_names(source).get(value, f"the program's own {value}" if is_taken else value)


def require_one_meaning(name: str, source: Source) -> None:
    """Refuse a name that is given to two things, as when a predictor is called `sigma`."""
    if len(values := _meanings(source).get(name, ())) > 1:
        shown = shown_names(source)
        ways = [
            f"`{shown[value]}`" if shown[value] != name else f"{value}, with backticks around it" for value in values
        ]
        raise InputError(f"in {source.name}, `{name}` names two things. Write {' or '.join(ways)}.")


def in_shown_names(text: str, shown: Mapping[str, str]) -> str:
    """Some text about a program, with the elements in it under their other names.

    >>> in_shown_names("b[1] ~ normal(0, b[12])", {"b[1]": "age"})
    'age ~ normal(0, b[12])'
    """
    return re.sub(r"\w+\[[\d,]+\]", lambda found: shown.get(found[0], found[0]), text)


def in_stans_names(text: str, source: Source) -> str:
    """A hypothesis with each such name replaced. Raises InputError if it has a name that is neither kind."""
    if not (aliases := aliases_in(source)):
        return text
    words = {token for token in source.tokens if token.isidentifier()}
    # Outside backticks, these stay as they are.
    kept = words - {name for name, _, comes_first in _pairs(source) if comes_first}
    meanings = {f"`{name}`": meaning for name, meaning in ({word: word for word in words} | aliases).items()}
    meanings |= {name: aliases[name] for name in aliases.keys() - kept if _NEEDS_NO_BACKTICKS.fullmatch(name)}
    names = "|".join(map(re.escape, sorted(meanings, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w.])(?<!\w:)(?:{names})(?![\w.(]|:[^\W\d])")
    for name in _NAME_IN_A_HYPOTHESIS.findall(pattern.sub("0", text)):
        require_one_meaning(name.strip("`"), source)
        if name.partition(".")[0] not in words and name.lower() not in ("and", "or"):
            raise unknown_name(name.strip("`"), [source])
    return pattern.sub(lambda found: meanings[found[0]], text)


def unknown_name(name: str, sources: Sequence[Source]) -> InputError:
    """The error for a name that none of these programs has, with the nearest that their comments give."""
    known = [each for source in sources for each in aliases_in(source)]
    reordered = [each for each in known if sorted(each.split(":")) == sorted(name.split(":"))]
    close = reordered or difflib.get_close_matches(name, known, 1)
    listed = ", ".join(f"`{each}`" for each in list(dict.fromkeys(shown_names(sources[0]).values()))[:12])
    hint = f"Is `{close[0]}` meant?" if close else f"Among its names are {listed}." if listed else ""
    return InputError(f"there is no `{name}` in {' or '.join(each.name for each in sources)}. {hint}".strip())
