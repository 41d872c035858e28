"""A Stan program as its tokens, with includes expanded and each token's file and line.

What gets compiled is one token to a line. So comments and layout never cause a compile, and a line
number in one of Stan's messages identifies a token, and through it the user's own line.
"""

import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from lark import Lark, Token

from stanbf.engine.toolchain import find_toolchain
from stanbf.errors import InputError, ModelError
from stanbf.files import PathLike, digest, read_bytes

MAX_PROGRAM_BYTES = 2_000_000

_TOKENS = r"""
start: (INCLUDE | STRING | NUMBER | WORD | SYMBOL)*
INCLUDE.2: /#include\s+("[^"\r\n]*"|<[^>\r\n]*>|\S+)/
STRING.2: /"[^"\r\n]*"/
NUMBER.2: /(\d+(_\d+)*(\.(\d+(_\d+)*)?)?|\.\d+(_\d+)*)([eE][+-]?\d+(_\d+)*)?i?/
// These headings are single tokens to stanc.
WORD.2: /(transformed|generated)[ \t]+(data|parameters|quantities)\b|[A-Za-z]\w*/
SYMBOL: /%\/%|\.[*\/]=|\.[*\/^]|[-+*\/<>=!]=|&&|\|\||\S/
COMMENT.3: /\/\/[^\r\n]*|\/\*[\s\S]*?\*\//
%ignore COMMENT
%ignore /\s+/
"""
_PLACE = re.compile(r"\(in '[^']*', line (\d+), column [^)]*\)")


@dataclass(frozen=True)
class Source:
    """`files` holds the text of the program, first, and of each file it includes, by relative path."""

    path: str
    files: dict[str, str]
    inputs: tuple[str, ...]
    tokens: tuple[str, ...]
    origins: tuple[tuple[str, int], ...]

    @property
    def name(self) -> str:
        return Path(self.path).name

    @property
    def text(self) -> str:
        return "\n".join(self.tokens)

    @property
    def hash(self) -> str:
        return digest(self.text)

    def self_contained(self, name: str | None = None) -> str:
        """The program as its author laid it out, with each include replaced by its file."""
        text = self.files[name or self.name]
        for token in reversed([token for token in _lexer().lex(text) if token.type == "INCLUDE"]):
            text = text[: token.start_pos] + self.self_contained(_included(token)) + "\n" + text[token.end_pos :]
        return text

    def place(self, token: int) -> str:
        file, line = self.origins[token]
        return f"{file}, line {line}"

    def quote(self, first: int, last: int) -> str:
        """The user's lines from one token to another."""
        (file, start), (last_file, stop) = self.origins[first], self.origins[last]
        lines = self.files[file].split("\n")[start - 1 : stop if last_file == file else start]
        return " ".join(line.strip() for line in lines)

    def tokens_cited(self, message: str) -> list[int]:
        return [min(int(line), len(self.tokens)) - 1 for line in _PLACE.findall(message)]

    def locate(self, message: str) -> str:
        """Rewrite a message from the compiled program so that it cites the user's file and line."""
        located = _PLACE.sub(lambda found: f"({self.place(self.tokens_cited(found[0])[0])})", message)
        return located.replace("Exception: ", "").strip()


def read_source(path: PathLike) -> Source:
    """Read a program and have stanc check it. Includes are looked up from the program's folder."""
    program = Path(path)
    if program.is_file() and program.stat().st_size > MAX_PROGRAM_BYTES:
        raise InputError(f"{path} is too large to be a Stan program (over {MAX_PROGRAM_BYTES:,} bytes).")
    files = {program.name: _read(program)}
    checked = subprocess.run(
        [find_toolchain().stanc, "--info", "--include-paths=.", f"--filename-in-msg={program.name}", "-"],
        input=files[program.name],
        cwd=program.parent,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if checked.returncode:
        raise ModelError(f"{path} is not a valid Stan program.\n{checked.stderr.strip()}")

    def expand(name: str) -> Iterator[tuple[Token, str]]:
        for token in _lexer().lex(files[name]):
            if token.type == "INCLUDE":
                included = _included(token)
                files[included] = _read(program.parent / included)
                yield from expand(included)
            else:
                yield token, name

    found = list(expand(program.name))
    if not found:
        raise ModelError(f"{path} is empty.")
    return Source(
        path=str(path),
        files=files,
        inputs=tuple(json.loads(checked.stdout)["inputs"]),
        tokens=tuple(str(token) for token, _ in found),
        origins=tuple((name, token.line or 1) for token, name in found),
    )


@lru_cache(64)
def is_valid(text: str) -> bool:
    """Whether stanc accepts a self-contained program, which may declare functions that C++ defines."""
    command = [str(find_toolchain().stanc), "--info", "--allow-undefined", "-"]
    return not subprocess.run(command, input=text.encode(), capture_output=True).returncode


def _included(token: Token) -> str:
    return token.removeprefix("#include").strip().strip('"<>')


def _read(path: Path) -> str:
    # Stan's own syntax is ASCII, so an undecodable byte can only be in a comment or a string.
    return read_bytes(path).decode("utf-8-sig", errors="replace")


@cache
def _lexer() -> Lark:
    return Lark(_TOKENS, parser="lalr", lexer="basic")
