# `make report` and `make test` set up all that they need in .venv.
VENV := .venv
LOCK := envs/requirements.lock
READY := $(VENV)/.installed
SUPPORTED := import sys; sys.exit(sys.version_info[:2] not in [(3, 11), (3, 12)])
PYTHON ?= $(shell for each in python3.11 python3.12 python3 python; do \
	$$each -c '$(SUPPORTED)' 2>/dev/null && echo $$each && break; done)
RUN := . $(VENV)/bin/activate &&

# Torch alone brings its own dependencies, since they differ from one platform's build to another's.
install_with = $(1) -m pip install --quiet --no-deps --requirement $(LOCK) \
	&& $(1) -m pip install --quiet --no-warn-conflicts --constraint $(LOCK) torch \
	&& $(1) -m pip install --quiet --no-deps --editable .

.PHONY: report test test-slow test-slurm lint venv install

report: $(READY)
	$(RUN) snakemake --cores all results/report.html

test: $(READY)
	$(RUN) pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# Installs from git, and checks each kind of change against a clean run.
test-slow: $(READY)
	$(RUN) pytest -m slow

# Needs root and Debian's Slurm: see tests/workflow/with-slurm.
test-slurm: $(READY)
	$(RUN) tests/workflow/with-slurm pytest tests/workflow/test_slurm.py

lint: $(READY)
	$(RUN) ruff check . && ruff format --check . && mypy && lint-imports
	$(RUN) snakefmt --check Snakefile workflow && snakemake --lint

venv: $(READY)

# Into the environment that is active, such as conda's.
install:
	$(call install_with,python)

$(READY): $(LOCK) pyproject.toml | $(VENV)/bin/activate
	@echo "Installing the libraries in $(VENV). The first time takes a few minutes."
	@$(call install_with,$(VENV)/bin/python)
	@touch $@

$(VENV)/bin/activate:
	@$(or $(PYTHON),false) -c '$(SUPPORTED)' || { \
		echo "pdscope needs Python 3.11 or 3.12, as MediaPipe 0.10.21 does. Install one, for example with"; \
		echo "'conda env create -f envs/pdscope.yaml' or 'uv python install 3.12', and run make again."; \
		echo "If it is not on PATH: make PYTHON=/path/to/python3.12"; exit 1; }
	@$(PYTHON) -m venv $(VENV) || { \
		echo "$(PYTHON) cannot make an environment. On Debian or Ubuntu: sudo apt install python3-venv"; exit 1; }
