"""True answers, by conjugacy and quadrature. Nothing here imports stanbf."""
