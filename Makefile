# The system's Python is preferred: it is built with profile-guided optimisation, which pyenv's by default is not.
PYTHON ?= $(shell /usr/bin/python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo /usr/bin/python3 || echo python3)
# Harbor needs it.
PYTHON_312 ?= python3.12
BIN := .venv/bin
BENCH := PYTHONPATH=tests $(BIN)/python tests/benchmarks
PIP := $(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check
# Modules are compiled when they are first used, since most of those installed never are.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo test lint pytest interop bench soak screenshots catalogue public-split

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Chartwork needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@# pip fetches one package at a time, so several get a start. The next line settles whatever they miss.
	-xargs -n 22 -P 6 $(PIP) --no-deps < constraints.txt
	$(PIP) --constraint constraints.txt --editable '.[dev]'
	@touch $@

setup: .venv/installed
	@$(BIN)/chartwork setup

demo: setup
	@rm -rf runs/demo
	@$(BIN)/chartwork run --agent reference --mode screenshot --suite smoke --out runs/demo/reference
	@echo
	@$(BIN)/chartwork run --agent careless --mode screenshot --suite smoke --out runs/demo/careless

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# After setup, since both may need apt's lock.
tests/support/fhir_validator/node_modules: tests/support/fhir_validator/package.json | setup
	tests/support/fhir_validator/install.sh

# BrowserGym pins an old Playwright, so it gets an environment of its own.
.venvs/browsergym: tests/benchmarks/browsergym.txt
	$(PYTHON) -m venv $@
	$@/bin/python -m pip install --quiet --no-compile --requirement $<
	@touch $@

pytest: setup tests/support/fhir_validator/node_modules .venvs/browsergym
	$(BIN)/pytest --numprocesses 3 --dist worksteal

# The linters need no browser, so they run while it is installed.
test: .venv/installed
	@$(MAKE) --no-print-directory --jobs 2 lint pytest

.venvs/interop: tests/interop/requirements.txt
	$(PYTHON_312) -m venv $@
	$@/bin/python -m pip install --quiet --no-compile --requirement $<
	@touch $@

interop: setup .venvs/interop
	HARBOR_TELEMETRY=0 .venvs/interop/bin/pytest --noconftest -c tests/interop/pytest.ini tests/interop

bench: setup .venvs/browsergym
	$(BENCH)/steps.py --browsergym .venvs/browsergym/bin/python
	$(BENCH)/processes.py
	$(BENCH)/throughput.py
	$(BENCH)/scale.py
	$(BENCH)/items.py

soak: setup
	$(BENCH)/soak.py --mode api --episodes 5000 --workers 2
	$(BENCH)/soak.py --mode dom --episodes 500 --workers 2
	$(BENCH)/crowd.py
	$(BENCH)/faults.py
	$(BENCH)/fuzz.py

screenshots: setup
	$(BIN)/python screenshots/capture.py
	$(BIN)/python screenshots/report.py

catalogue: .venv/installed
	$(BIN)/chartwork tasks versions --record
	$(BIN)/chartwork tasks catalogue > docs/catalogue.md
	$(BIN)/chartwork tasks reference authoring > docs/reference.md
	$(BIN)/chartwork tasks reference records > docs/records.md

public-split: .venv/installed
	rm -rf tasks/export
	$(BIN)/chartwork export json --tier primary --mix role --count 20 --seed 5 --out tasks/export/dev.jsonl.gz
