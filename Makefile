PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt --editable
BIOME := npx --yes @biomejs/biome@2.2.4
# Every package is compiled as it is installed, except an editable one.
COMPILE := $(BIN)/python -m compileall -q recast

.PHONY: first demo test lint

first: .venv/installed
	$(BIN)/recast run recipes/first.toml -o out/first

demo: .venv/installed
	$(BIN)/recast run recipes/demo.toml -o out/demo

test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIOME) check --error-on-warnings

# uv installs several times as fast as pip. PyTorch is left to pip, whose settings may choose its build.
$(BIN)/uv:
	@echo "Installing into .venv; the first time takes a few minutes."
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt torch uv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) .
	$(COMPILE)
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) '.[dev]'
	$(COMPILE)
	@touch $@ .venv/installed
