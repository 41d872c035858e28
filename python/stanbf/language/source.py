"""A Stan program as its tokens, with includes expanded and each token's file and line.

What gets compiled is one token to a line. So comments and layout never cause a compile, and a line
number in one of Stan's messages identifies a token, and through it the user's own line.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path

from lark import Lark, Token

from stanbf.errors import ModelError
from stanbf.files import digest

_TOKENS = r"""
start: (INCLUDE | COMMENT | STRING | NUMBER | WORD | SYMBOL)*
INCLUDE.2: /#include\s+("[^"\r\n]*"|<[^>\r\n]*>|\S+)/
STRING.2: /"[^"\r\n]*"/
NUMBER.2: /(\d+(_\d+)*(\.(\d+(_\d+)*)?)?|\.\d+(_\d+)*)([eE][+-]?\d+(_\d+)*)?i?/
// These headings are single tokens to stanc.
WORD.2: /(transformed|generated)[ \t]+(data|parameters|quantities)\b|[A-Za-z]\w*/
SYMBOL: /%\/%|\.[*\/]=|\.[*\/^]|[-+*\/<>=!]=|&&|\|\||\S/
COMMENT.3: /\/\/[^\r\n]*|\/\*[\s\S]*?\*\//
%ignore /\s+/
"""
_PLACE = re.compile(r"\(in '[^']*', line (\d+), column [^)]*\)")
_SOLVER = re.compile(
    r"(integrate_ode|ode_(rk45|ckrk|adams|bdf|adjoint)|dae|algebra_solver|solve_(newton|powell)|integrate_1d)(_\w+)?"
)
_MARK = re.compile(r"(?:^/[/*]+|//)\s*stanbf\s*:\s*(\w*)", re.IGNORECASE)


@dataclass(frozen=True)
class Mark:
    """A comment such as `// stanbf: prior`. It stands before token `position`, and may end the line of the last."""

    role: str
    position: int
    trailing: bool
    place: str


@dataclass(frozen=True)
class Source:
    """`files` holds the text of the program, first, and of each file it includes, by relative path.

    `inputs` names the variables of the data block. `typed_tree` is the tree that stanc prints, with its types.
    """

    path: str
    files: dict[str, str]
    inputs: tuple[str, ...]
    typed_tree: str
    tokens: tuple[str, ...]
    origins: tuple[tuple[str, int], ...]
    marks: tuple[Mark, ...]

    @classmethod
    def of(cls, path: str, read: Callable[[str], str], inputs: tuple[str, ...], typed_tree: str) -> "Source":
        """`read` gives the text of the program, or of a file that it includes, by its name in the folder."""
        files: dict[str, str] = {}
        tokens: list[str] = []
        origins: list[tuple[str, int]] = []
        marks = []
        for token, name in _expand(Path(path).name, read, files):
            origin = name, token.line or 1
            if token.type != "COMMENT":
                tokens.append(str(token))
                origins.append(origin)
            elif found := _MARK.search(token):
                marks.append(Mark(found[1].lower(), len(tokens), origins[-1:] == [origin], _as_place(origin)))
        if not tokens:
            raise ModelError(f"{path} is empty.")
        return cls(path, files, inputs, typed_tree, tuple(tokens), tuple(origins), tuple(marks))

    @property
    def numbers(self) -> list[float]:
        """The real and whole numbers that are written in the program."""
        return [float(token) for token in self.tokens if re.fullmatch(r"\.?\d[\d.]*(e[+-]?\d+)?", token)]

    @property
    def name(self) -> str:
        return Path(self.path).name

    @property
    def text(self) -> str:
        return "\n".join(self.tokens)

    @property
    def hash(self) -> str:
        """Marks count, because they can change the answer. Other comments do not."""
        return digest(self.text, *(f"{mark.role} {mark.position} {mark.trailing}" for mark in self.marks))

    def self_contained(self, name: str | None = None) -> str:
        """The program as its author laid it out, with each include replaced by its file."""
        text = self.files[name or self.name]
        for token in reversed([token for token in _lexer().lex(text) if token.type == "INCLUDE"]):
            text = text[: token.start_pos] + self.self_contained(_included(token)) + "\n" + text[token.end_pos :]
        return text

    def place(self, token: int) -> str:
        return _as_place(self.origins[token])

    def quote(self, first: int, last: int) -> str:
        """The user's text from one token to another, on one line and without comments."""
        spelled = [self.tokens[first]]
        for token in range(first + 1, last + 1):
            spelled += [" " * self._follows_a_gap[token], self.tokens[token]]
        return "".join(spelled)

    def tokens_cited(self, message: str) -> list[int]:
        return [min(int(line), len(self.tokens)) - 1 for line in _PLACE.findall(message)]

    def locate(self, message: str) -> str:
        """Rewrite a message from the compiled program so that it cites the user's file and line."""
        located = _PLACE.sub(lambda found: f"({self.place(self.tokens_cited(found[0])[0])})", message)
        return located.replace("Exception: ", "").strip()

    @cached_property
    def _follows_a_gap(self) -> list[bool]:
        found = [token for token, _ in _expand(next(iter(self.files)), self.files.__getitem__, {})]
        code = [token for token in found if token.type != "COMMENT"]
        return [False, *(after.start_pos != before.end_pos for before, after in pairwise(code))]


def is_solver(function: str) -> bool:
    """Whether one of Stan's functions works to a tolerance."""
    return bool(_SOLVER.fullmatch(function))


def _expand(name: str, read: Callable[[str], str], files: dict[str, str]) -> Iterator[tuple[Token, str]]:
    """Each token with the name of its file. Fills `files` with what it reads."""
    files[name] = read(name)
    for token in _lexer().lex(files[name]):
        if token.type == "INCLUDE":
            yield from _expand(_included(token), read, files)
        else:
            yield token, name


def _included(token: Token) -> str:
    """To stanc, a path is relative to the include folder even if it starts with a slash, as in R packages."""
    return token.removeprefix("#include").strip().strip('"<>').lstrip("/")


def _as_place(origin: tuple[str, int]) -> str:
    return f"{origin[0]}, line {origin[1]}"


@cache
def _lexer() -> Lark:
    return Lark(_TOKENS, parser="lalr", lexer="basic")
