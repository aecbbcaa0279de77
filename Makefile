PYTHON ?= python3
BIN := .venv/bin
CORE_TESTS := $(addprefix tests/,test_stored_files.py cli/test_commands.py envs/test_rooms.py floorplan mapping motion \
	textbook/test_solve.py tables/test_file.py tables/test_store.py \
	firmware_bridge/test_driver.py hardware/test_calibrate.py)

.PHONY: demo test test-lowest lint bench figures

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

# SCALE=0.02 makes a quick run of these. HOUSES=folder takes the place of benchmarks/worlds.
SCALE ?= 1
BENCHMARK := .venv-peers/bin/python benchmarks
bench: .venv-peers/installed
	$(BENCHMARK)/learning.py --scale $(SCALE)
	$(BENCHMARK)/speed.py --scale $(SCALE) $(if $(HOUSES),--houses $(HOUSES))

# Every figure in docs/figures.md that needs no outside data, in the page's order. One that fails does not stop the rest.
FIGURES := arrivals spots stairs houses convergence collect textbook explore serial_trips firmware other_robots outside_policy
figures:
	$(MAKE) --keep-going --jobs 1 $(addprefix figures-,$(FIGURES)) bench

figures-stairs: .venv-peers/installed
	$(BENCHMARK)/stairs.py --seed 4 --scale $(SCALE)

figures-textbook: .venv-peers/installed
	$(BENCHMARK)/textbook.py --scale $(SCALE)

figures-outside_policy: .venv-peers/installed
	$(BENCHMARK)/outside_policy.py --scale $(SCALE)

figures-firmware: .venv/installed
	$(BIN)/python benchmarks/firmware.py --scale $(SCALE)

figures-%: .venv-peers/installed
	$(BENCHMARK)/$*.py $(HOUSES) --scale $(SCALE)

.venv-peers/installed: pyproject.toml
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --editable '.[peers]'
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
