# Each target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
BUILD_INPUTS := pyproject.toml setup.py $(shell find csrc -type f)

.PHONY: demo test lint bench

demo: .venv/has-core
	$(BIN)/osmo demo

test: .venv/has-test
	$(BIN)/pytest -q

lint: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/has-bench
	$(BIN)/pytest -q benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-core: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/has-%: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@ .venv/has-core
