PYTHON ?= python3
BIN := .venv/bin
CORE_TESTS := $(addprefix tests/,test_stored_files.py cli/test_commands.py envs/test_rooms.py floorplan mapping motion \
	textbook/test_solve.py tables/test_file.py tables/test_store.py \
	firmware_bridge/test_driver.py hardware/test_calibrate.py)

.PHONY: demo test test-lowest lint bench

demo: .venv/installed
	$(BIN)/robot-ql demo

test: .venv/installed
	$(BIN)/pytest -n auto --maxprocesses 4

# The tests that lean on the libraries most, with each at the lowest version that pyproject.toml allows. Those
# versions use things that their own dependencies have since deprecated.
test-lowest: .venv/installed
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install --quiet --python .venv-lowest --resolution lowest-direct --editable '.[cluster]'
	$(BIN)/uv pip install --quiet --python .venv-lowest hypothesis pytest pytest-xdist
	NUMBA_CACHE_DIR=.venv-lowest/numba .venv-lowest/bin/pytest -n auto --maxprocesses 4 -W ignore::DeprecationWarning $(CORE_TESTS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# HOUSES=folder adds the large building that is in it.
bench: .venv-peers/installed
	.venv-peers/bin/python benchmarks/learning.py
	.venv-peers/bin/python benchmarks/speed.py $(if $(HOUSES),--houses $(HOUSES))

.venv-peers/installed: pyproject.toml
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --editable '.[peers]'
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
