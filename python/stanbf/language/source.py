"""A Stan program as its tokens, with includes expanded and each token's file and line.

What gets compiled is one token to a line, where a number shares the line of its minus sign. So comments and layout
never cause a compile, and a line number in one of Stan's messages identifies a token, and through it the user's line.
"""

import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from lark import Lark, Token

from stanbf.core.errors import ModelError
from stanbf.core.files import digest
from stanbf.language.grammar import parser_of
from stanbf.language.includes import INCLUDE, included_in

_TOKENS = rf"""
start: (INCLUDE | COMMENT | STRING | NUMBER | WORD | SYMBOL)*
INCLUDE.2: /{INCLUDE}/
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
_MARK = re.compile(r"(?:^/[/*]+|//|[,;.(-])\s*stanbf(?:\s*:\s*|\s+(?=(?:prior|likelihood)\W*$))(\w*)", re.IGNORECASE)


@dataclass(frozen=True)
class Mark:
    """A comment such as `// stanbf: prior`, by which the user gives a statement its role.

    Attributes:
        role: The word after the colon, in lower case. It has not been checked yet.
        position: The index of the token that follows the comment.
        trailing: Whether the comment ends a line of code, and so is about what comes before it.
        place: Its file and line, for messages.
    """

    role: str
    position: int
    trailing: bool
    place: str


@dataclass(frozen=True)
class Source:
    """The text of a Stan program, split into tokens. A token is referred to by its index in `tokens`.

    Attributes:
        files: The text of the program, first, and of each file that it includes, by relative path.
        inputs: The variables of the data block.
        typed_tree: The syntax tree that stanc prints, with the type of each expression.
        tokens: The words, numbers and symbols, with includes expanded and comments left out.
        origins: The file and line of each token.
        follows_a_gap: Whether the author left any space before each token.
        marks: The `// stanbf:` comments.
        includes_functions_once: Whether stanc ignores a second `#include` of a .stanfunctions file.
    """

    path: str
    files: dict[str, str]
    inputs: tuple[str, ...]
    typed_tree: str
    tokens: tuple[str, ...]
    origins: tuple[tuple[str, int], ...]
    follows_a_gap: tuple[bool, ...]
    marks: tuple[Mark, ...]
    includes_functions_once: bool

    @classmethod
    def of(
        cls,
        path: str,
        read: Callable[[str], str],
        inputs: tuple[str, ...],
        typed_tree: str,
        *,
        includes_functions_once: bool = True,
    ) -> "Source":
        """Split a program into tokens. `read` gives its text, or an included file's, by name in its folder."""
        files: dict[str, str] = {}
        tokens: list[Token] = []
        origins: list[tuple[str, int]] = []
        marks = []
        for token, name in _expand(Path(path).name, read, files, includes_functions_once):
            origin = name, token.line or 1
            if token.type != "COMMENT":
                tokens.append(token)
                origins.append(origin)
            elif found := _MARK.search(token):
                marks.append(Mark(found[1].lower(), len(tokens), origins[-1:] == [origin], _as_place(origin)))
        if not tokens:
            raise ModelError(f"{path} is empty.")
        gaps = (False, *(after.start_pos != before.end_pos for before, after in pairwise(tokens)))
        return cls(
            path,
            files,
            inputs,
            typed_tree,
            tuple(map(str, tokens)),
            tuple(origins),
            gaps,
            tuple(marks),
            includes_functions_once,
        )

    @property
    def numbers(self) -> list[float]:
        """The real and whole numbers that are written in the program."""
        return [float(token) for token in self.tokens if re.fullmatch(r"\.?\d[\d._]*([eE][+-]?[\d_]+)?", token)]

    @property
    def name(self) -> str:
        """The program's file name, without its folder."""
        return Path(self.path).name

    @property
    def text(self) -> str:
        """The program with one token on each line, and no comments."""
        return "\n".join(self.tokens)

    @property
    def hash(self) -> str:
        """A hash of the code and its `// stanbf:` comments, which can change the answer as other comments cannot."""
        return digest(self.text, *(f"{mark.role} {mark.position} {mark.trailing}" for mark in self.marks))

    def self_contained(self) -> str:
        """The program as its author laid it out, with each include replaced by its file."""
        return "".join(self._pieces_of(self.name, set()))

    def _pieces_of(self, name: str, seen: set[str]) -> Iterator[str]:
        seen.add(name)
        text, start = self.files[name], 0
        for token in _lexer().lex(text):
            if token.type == "INCLUDE":
                yield text[start : token.start_pos]
                if not _is_ignored(included := included_in(token)[0], seen, self.includes_functions_once):
                    yield from self._pieces_of(included, seen)
                yield "\n"
                start = token.end_pos or 0
        yield text[start:]

    def place(self, token: int) -> str:
        """Where the user wrote the token with this index, such as "model.stan, line 7"."""
        return _as_place(self.origins[token])

    def quote(self, first: int, last: int) -> str:
        """The user's text from one token to another, on one line and without comments."""
        spelled = [self.tokens[first]]
        for token in range(first + 1, last + 1):
            spelled += [" " if self.follows_a_gap[token] else "", self.tokens[token]]
        return "".join(spelled)

    @cached_property
    def line_starts(self) -> list[int]:
        """The index of the first token on each line of the compiled text."""
        pairs = enumerate(pairwise(("", *self.tokens)))
        return [place for place, (before, token) in pairs if not (before == "-" and re.match(r"\.?\d", token))]

    def tokens_cited(self, message: str) -> list[int]:
        """The index of each token that a message from the compiled program points to by its line number."""
        return [self.line_starts[min(int(line), len(self.line_starts)) - 1] for line in _PLACE.findall(message)]

    def locate(self, message: str) -> str:
        """Rewrite a message from the compiled program so that it cites the user's file and line."""
        located = _PLACE.sub(lambda found: f"({self.place(self.tokens_cited(found[0])[0])})", message)
        return located.replace("Exception: ", "").strip()


def spans_in(text: str) -> list[tuple[int, int]]:
    """Where each token starts and ends, in a program that has no includes."""
    return [(token.start_pos or 0, token.end_pos or 0) for token in _lexer().lex(text) if token.type != "COMMENT"]


def is_solver(function: str) -> bool:
    """Whether one of Stan's functions works to a tolerance: an ODE, DAE or algebraic solver, or `integrate_1d`.

    >>> is_solver("ode_rk45_tol"), is_solver("mdivide_left")
    (True, False)
    """
    return bool(_SOLVER.fullmatch(function))


def _expand(
    name: str, read: Callable[[str], str], files: dict[str, str], functions_once: bool
) -> Iterator[tuple[Token, str]]:
    """Each token with the name of its file. Fills `files` with what it reads."""
    files[name] = read(name)
    for token in _lexer().lex(files[name]):
        if token.type != "INCLUDE":
            yield token, name
        elif not _is_ignored(included := included_in(token)[0], files, functions_once):
            yield from _expand(included, read, files, functions_once)


def _is_ignored(included: str, seen: Container[str], functions_once: bool) -> bool:
    return functions_once and included.endswith(".stanfunctions") and included in seen


def _as_place(origin: tuple[str, int]) -> str:
    return f"{origin[0]}, line {origin[1]}"


def _lexer() -> Lark:
    return parser_of(_TOKENS, lexer="basic")
