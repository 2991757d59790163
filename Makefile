PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
BIOME := npx --yes @biomejs/biome@2.2.4
# pip compiles every package but an editable one.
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

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing recast into .venv; the first time takes a few minutes."
	$(INSTALL) .
	$(COMPILE)
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing recast and its test tools into .venv; the first time takes a few minutes."
	$(INSTALL) '.[dev]'
	$(COMPILE)
	@touch $@ .venv/installed
