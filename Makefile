PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: app demo test lint docs reference bench

demo: .venv/.installed
	$(BIN)/graftwise demo

# make app ARGS="FOLDER --no-browser" passes those on.
app: .venv/.installed
	$(BIN)/graftwise app $(ARGS)

# In the order of their names, so that the few slow tests of the app do not come last.
test: .venv/.tools
	$(BIN)/pytest -n auto --dist loadfile --no-loadscope-reorder

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual's site, in build/manual/site. A broken link or anchor fails it.
docs: .venv/.tools
	$(BIN)/python -m docs.tools.site

# Write docs/reference/ again, after a change to a docstring, a setting or a command.
reference: .venv/.tools
	$(BIN)/python -m docs.tools.reference

# make bench ONLY=search-small,jobs measures those rows alone.
bench: .venv/.installed
	$(BIN)/python benchmarks/speed.py $(if $(ONLY),--only $(ONLY))

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) -e .
	touch $@

.venv/.tools: .venv/.installed
	$(INSTALL) -e ".[test,lint,docs]"
	touch $@
