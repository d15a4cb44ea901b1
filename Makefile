# Each target sets up what it needs in .venv, with the pinned versions.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: report lab exercises test unit lint slow browser bench refresh pins

report: .venv/core  ## the four reports, in reports/; pass options as ARGS='--author "First Last"'
	$(BIN)/eigenlab report --out reports $(ARGS)

lab: .venv/core  ## JupyterLab, on the notebooks
	$(BIN)/eigenlab lab notebooks $(ARGS)

exercises: .venv/core  ## JupyterLab, on the exercise edition in exercises/
	$(BIN)/eigenlab lab --exercises $(ARGS)

test: .venv/test  ## unit and integration tests, and the notebooks against their saved outputs
	$(BIN)/pytest $(ARGS)

unit: .venv/test  ## the unit tests alone, in about a minute
	$(BIN)/pytest -m 'not integration and not slow and not browser' $(ARGS)

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

slow: .venv/test  ## accuracy targets over five seeds, and the notebooks on other data
	$(BIN)/pytest -m slow -s $(ARGS)

browser: .venv/test  ## the views in a real JupyterLab; needs Chromium on the PATH
	$(BIN)/pytest -m browser $(ARGS)

bench: .venv/bench  ## times against the peers; name jobs as ARGS='kmeans svm'
	$(BIN)/python -m benchmarks $(ARGS)

refresh: .venv/core  ## run the notebooks on the real data, and save their outputs
	$(BIN)/python -m helpers.report.refresh $(ARGS)

pins:  ## move the pinned versions to the newest; needs uv
	uv pip compile --quiet --upgrade --universal --all-extras --python-version 3.11 \
		--no-header --no-annotate pyproject.toml --output-file constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("eigenlab needs Python 3.11 or newer: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/test .venv/bench: .venv/core
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[$(@F)]'
	touch $@
