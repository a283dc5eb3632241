PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint installs oldest

demo: .venv/core
	$(BIN)/selftaught demo

test: .venv/all
	env -u PYTHONDONTWRITEBYTECODE $(BIN)/pytest -q -n 2 --dist loadfile
	@[ -n "$$CHROMIUM" ] || command -v chromium > /dev/null || command -v chromium-browser > /dev/null \
		|| echo "Skipped the labelling page's browser tests: install Chromium, or set CHROMIUM to its path."

lint: .venv/all node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/biome check --error-on-warnings
	node_modules/.bin/tsc

node_modules/.installed: package.json
	npm install --no-package-lock --ignore-scripts --no-audit --no-fund
	touch $@

.venv/core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/all: .venv/core
	$(BIN)/pip install --no-compile -q torch==2.13.0 -e '.[test,cluster,gpu,pretrained]'
	touch $@

installs:
	PYTHON=$(PYTHON) .ci/installs

oldest:
	$(PYTHON) -m venv .venv-oldest
	sed -n '/^dependencies/,/^test/p' pyproject.toml | grep -o '[a-z0-9-]*\(\[[a-z,]*\]\)\?>=[0-9.]*' \
		| grep -v '^torch' | sed 's/\[.*\]//; s/>=/==/' > .venv-oldest/constraints.txt
	.venv-oldest/bin/pip install --no-compile -q -c .venv-oldest/constraints.txt torch==2.13.0 -e '.[test,cluster,gpu,pretrained]'
	.venv-oldest/bin/pytest -q
