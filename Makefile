PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
BENCH := PYTHONPATH=tests $(BIN)/python

.PHONY: demo docs test lint test-quick test-browser test-docs test-faults test-forms test-install test-long test-marglik test-programs test-r test-r-quick test-random test-slow bench bench-everyday bench-formulas bench-hypotheses bench-peers bench-r bench-random bench-reliability bench-sensitivity bench-size bench-speed generated r-help

demo: .venv/installed
	@$(BIN)/stanbf demo

test: lint
	$(BIN)/stanbf setup
	$(BIN)/pytest -q -n 2 --dist worksteal

test-quick: .venv/installed-dev
	$(BIN)/pytest -q -n 2 -m 'not (compiles or r or install or browser or forms or faults or long or docs or random or programs)'

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-dev
	$(BIN)/mkdocs build --strict

# Each needs more than the rest: Chromium and a Japanese font, or git.
test-browser test-install: test-%: .venv/installed-dev
	$(BIN)/pytest -q -m $*

test-docs test-faults test-forms test-long test-programs test-r test-r-quick test-random: test-%: .venv/installed-dev
	$(BIN)/pytest -q -n 2 --dist worksteal -m $(subst -,_,$*)

# Five of those in one run, which keeps both cores busy.
test-slow: .venv/installed-dev
	$(BIN)/pytest -q -n 2 --dist worksteal -m 'docs or faults or forms or long or random'

# The estimators' tests, in an environment that has NumPy, SciPy and the test runner alone.
test-marglik: .venv/installed
	$(PYTHON) -m venv .venv/bare
	.venv/bare/bin/python -m pip install --quiet --disable-pip-version-check -c constraints.txt numpy scipy pytest hypothesis
	PYTHONPATH=python .venv/bare/bin/pytest -q --confcutdir tests/marglik tests/marglik

bench: .venv/installed-dev
	$(BENCH) benchmarks/accuracy.py

bench-everyday bench-formulas bench-hypotheses bench-peers bench-reliability bench-sensitivity bench-size bench-speed: bench-%: .venv/installed-dev
	$(BENCH) benchmarks/$*.py

bench-r: .venv/installed-dev
	$(BENCH) benchmarks/from_r.py

bench-random: .venv/installed-dev
	PYTHONPATH=python:benchmarks $(BIN)/python -m random_programs $(ARGS)

generated: .venv/installed
	$(BIN)/python -m stanbf.cli.generated

# The R package's help, from the comments in r/R.
r-help: generated .venv/installed-dev
	$(BENCH) tests/r/r_support.py

.venv/installed: pyproject.toml constraints.txt
	@echo "Installing stanbf into .venv"
	@$(PYTHON) -m venv .venv
	@$(PIP) -e .
	@touch $@

.venv/installed-dev: .venv/installed
	@$(PIP) -e '.[dev]'
	@touch $@
