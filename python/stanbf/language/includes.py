"""What an `#include` looks like. The command line needs this as it starts, so no parser is imported here."""

import re

INCLUDE = r'#include\s+("[^"\r\n]*"|<[^>\r\n]*>|\S+)'


def included_in(text: str) -> list[str]:
    """The path of each `#include` in a text, even one in a comment.

    To stanc, a path is relative to the include folder even if it starts with a slash, as in R packages.

    >>> included_in('#include "a b.stan" #include /pre/license.stan')
    ['a b.stan', 'pre/license.stan']
    """
    return [path.strip('"<>').lstrip("/") for path in re.findall(INCLUDE, text)]
