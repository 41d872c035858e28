"""Names for Stan, from a user's own. Whatever those hold, these have only letters, digits and underscores."""

import re
import unicodedata
from dataclasses import dataclass, field

# Stan's keywords, the members of the class that it compiles to, and all that a formula's program uses for itself.
_RESERVED = """
    for in while repeat until if then else true false target functions model data parameters quantities transformed
    generated int real complex vector simplex unit_vector sum_to_zero_vector sum_to_zero_matrix ordered positive_ordered
    row_vector matrix complex_vector complex_row_vector complex_matrix cholesky_factor_corr cholesky_factor_cov
    corr_matrix cov_matrix row_stochastic_matrix column_stochastic_matrix array tuple lower upper offset multiplier
    var struct typedef export auto extern static void return break continue print reject fatal_error profile jacobian
    get_lp log_prob model_name write_array transform_inits unconstrain_array get_dims get_param_names pi e
    N X b eta
""".split()  # noqa: SIM905
_LONGEST = 40


@dataclass(frozen=True)
class Identifiers:
    """Gives each name once.

    Examples:
        >>> identifiers = Identifiers()
        >>> [identifiers.new(name) for name in ("Größe (cm)", "a:b", "a b", "real", "2nd", "BMI", "反応")]
        ['Grosse_cm', 'a_b', 'a_b_2', 'real_2', 'x_2nd', 'bmi', 'x']
    """

    _taken: set[str] = field(default_factory=lambda: set(_RESERVED))

    def new(self, name: str) -> str:
        """One that is as near to the name as Stan allows."""
        letters = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.replace("ß", "ss")))
        stem = re.sub(r"[^A-Za-z0-9]+", "_", letters)[:_LONGEST].strip("_")
        # C's macros have names in capitals.
        stem = stem.lower() if len(stem) > 2 and stem.isupper() else stem
        stem = stem if re.match(r"(?!stanbf)[A-Za-z]", stem) else f"x_{stem}".strip("_")
        found = next(
            each
            for n in range(1, len(self._taken) + 2)
            if (each := f"{stem}_{n}" if n > 1 else stem) not in self._taken
        )
        self._taken.add(found)
        return found
