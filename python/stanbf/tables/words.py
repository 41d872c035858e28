"""The words by which headings and outcomes are recognised. Each pattern matches a whole tidied cell."""

import re

#: Headings of a column that says how often each category came up, and of one that says how often it should.
COUNTS = re.compile(
    r"n|obs|(?!account|discount).*"
    r"(counts?|freq(uency|uencies)?|times|tally|totals?|occurrences|observed|\u56de\u6570|\u5ea6\u6570)"
)
EXPECTED = re.compile(r"exp|.*expected.*|chances?|prob(s|ability|abilities)?|null|[ph]0|theor(y|etical)|\u671f\u5f85.*")
#: Headings of a column with one observation in each row, and of one that names the faces or categories.
ROLLS = re.compile(r"rolls?|throws?|outcomes?|results?|die|dice|\u51fa\u76ee")
FACES = re.compile(r"faces?|sides?|pips|\u76ee")
CATEGORIES = re.compile(r"category|class|colou?r|group|type|(geno|pheno)type|choice|answer|response|toss|flip|sign")
REMARKS = re.compile(r"remarks?|notes?|comments?|\u5099\u8003")

#: (failure, success), where everyone agrees which is which.
FAILURE_AND_SUCCESS = (
    ("0", "1"),
    ("-1", "1"),
    ("-", "+"),
    ("false", "true"),
    ("f", "t"),
    ("no", "yes"),
    ("n", "y"),
    ("failure", "success"),
)
_OPPOSITES = (*FAILURE_AND_SUCCESS, ("tails", "heads"), ("tail", "head"), ("t", "h"), ("miss", "hit"), ("loss", "win"))

#: A spreadsheet's error, a question mark, a comment or a code fence: never an observation.
DEBRIS = re.compile(r"#[a-z/0]+[!?]|#+(\s.*)?|\?+|```.*")


def is_heading(cell: str) -> bool:
    """Whether a cell is one of the usual names of a column, such as `count` or `roll`.

    Args:
        cell: A tidied cell.
    """
    return any(pattern.fullmatch(cell) for pattern in (COUNTS, EXPECTED, ROLLS, FACES, CATEGORIES))


def are_opposites(cells: set[str]) -> bool:
    """Whether all the cells come from one familiar pair, such as yes and no.

    Args:
        cells: Tidied cells.
    """
    return any(cells <= set(pair) for pair in _OPPOSITES)
