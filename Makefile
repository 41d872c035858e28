PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
BENCH := PYTHONPATH=tests $(BIN)/python

.PHONY: demo test lint test-browser test-forms test-install test-r bench bench-reliability bench-speed schema

demo: .venv/installed
	@$(BIN)/stanbf demo

test: lint
	$(BIN)/stanbf setup
	$(BIN)/pytest -q -n 2

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Each needs more than the rest: Chromium and a Japanese font, sixty compiles, git, or a download of R.
test-browser test-forms test-install test-r: test-%: .venv/installed-dev
	$(BIN)/pytest -q -m $*

bench: .venv/installed-dev
	$(BENCH) benchmarks/accuracy.py

bench-reliability bench-speed: bench-%: .venv/installed-dev
	$(BENCH) benchmarks/$*.py

schema: .venv/installed
	$(BIN)/python -m stanbf.report.schema > docs/result.schema.json

.venv/installed: pyproject.toml constraints.txt
	@echo "Installing stanbf into .venv"
	@$(PYTHON) -m venv .venv
	@$(PIP) -e .
	@touch $@

.venv/installed-dev: .venv/installed
	@$(PIP) -e '.[dev]'
	@touch $@
