PYTHON ?= python3
BIN := .venv/bin
WITH_WINE := packaging/windows/with-wine.sh
export PYTHONPATH := $(CURDIR)

.PHONY: run test test-windows lint bench bundle bundle-windows resources

run: .venv/installed
	@sh packaging/system-packages.sh run
	$(BIN)/python main.py

test: .venv/installed-dev
	@sh packaging/system-packages.sh test
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4

test-windows: | $(BIN)/pip
	$(WITH_WINE) wine python -m pytest -q -n auto --maxprocesses 4

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# ONLY="cpgs tables" runs just those.
bench: .venv/installed-dev .venv/installed-bench
	@sh packaging/system-packages.sh run
	$(BIN)/python -m tests.benchmarks $(ONLY)

bundle: .venv/installed-dev
	@sh packaging/system-packages.sh bundle
	$(BIN)/python packaging/bundle.py

bundle-windows: | $(BIN)/pip
	$(WITH_WINE) env PYTHONPATH=. wine python packaging/bundle.py
	$(WITH_WINE) makensis -V2 "-XTarget amd64-unicode" packaging/windows/installer.nsi
	$(WITH_WINE) bash packaging/windows/check-installer.sh

# Models of public data are rebuilt only with DATA=folder and COHORT=folder; docs/models.md lists what those must hold.
resources: .venv/installed-dev
	$(BIN)/python packaging/build_icon.py
	$(BIN)/python packaging/build_wci_models.py
	$(BIN)/python packaging/build_prostate_models.py
	$(if $(DATA),$(BIN)/python packaging/build_cfdna_model.py "$(DATA)")
	$(BIN)/python packaging/build_cnv_model.py
	$(if $(COHORT),$(BIN)/python packaging/build_exometh_model.py "$(COHORT)")
	$(BIN)/python packaging/build_examples.py

$(BIN)/pip:
	@sh packaging/system-packages.sh venv $(PYTHON)
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[$*]"
	@touch $@ .venv/installed
