# Each target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
BUILD_INPUTS := pyproject.toml setup.py $(shell find csrc -type f)

.PHONY: demo test lint bench figures model library gpu

demo: .venv/has-video
	$(BIN)/osmo demo

test: .venv/has-test
	$(BIN)/pytest -q -n 2 --dist loadfile -p no:benchmark

lint: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/has-bench
	$(BIN)/pytest -q --benchmark-quiet benchmarks

# Every table and chart of docs/benchmarks.md.
figures: bench
	$(BIN)/python -m benchmarks.charts docs
	$(BIN)/python -m benchmarks.accuracy
	$(BIN)/python -m benchmarks.scenes
	$(BIN)/python -m benchmarks.appearance
	$(BIN)/python -m benchmarks.attention docs/attention.png
	$(BIN)/python -m benchmarks.papers 220 320 460 560
	$(BIN)/python -m benchmarks.domains --held-out

# Train the step's and the offline pass's model.npz anew, on the public sequences in OSMO_DATA and on simulated footage.
OSMO_DATA ?= ../shared/data
model: .venv/has-network
	$(BIN)/python -m osmo_fast.association $(OSMO_DATA)

# libosmo, installed into PREFIX.
PREFIX ?= build/installed
library: .venv/has-core
	cmake -S csrc -B build/library -DPython_EXECUTABLE=$(abspath $(BIN)/python)
	cmake --build build/library --parallel 2
	cmake --install build/library --prefix $(PREFIX)

# The CUDA kernels' tests and benchmark. It needs CMake and nvcc, and neither Python nor a network.
gpu:
	cmake -S csrc -B build/gpu -DOSMO_LIBRARY=OFF -DOSMO_TESTS=ON
	cmake --build build/gpu --parallel 2
	cd build/gpu && ctest -C Bench --verbose

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-core: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/has-%: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@ .venv/has-core
