"""A file that is included twice."""

import pytest

from stanbf.language.source import Source

FILES = {
    "m.stan": "#include a.stanfunctions\n#include b.stanfunctions\n#include c.stan\n#include c.stan\nend",
    "a.stanfunctions": "#include b.stanfunctions\na",
    "b.stanfunctions": "b",
    "c.stan": "c",
}


@pytest.mark.parametrize(("once", "expected"), [(True, "b a c c end"), (False, "b a b c c end")])
def test_only_a_file_of_functions_is_included_once_and_only_by_a_stanc_that_does_so(once, expected):
    source = Source.of("m.stan", FILES.__getitem__, (), "", includes_functions_once=once)
    assert list(source.tokens) == source.self_contained().split() == expected.split()
