# Every target sets up what it needs in .venv. All paths are relative, so the checkout's own may hold spaces.

PYTHON ?= python3
VENV_PYTHON := .venv/bin/python
INSTALL := $(VENV_PYTHON) -m pip install --quiet --disable-pip-version-check
# Later Pythons and Intel Macs lack wheels of Snakemake's `immutables`, of vowpalwabbit or of numba.
WRONG_PYTHON := geovw needs Python 3.11, 3.12 or 3.13. Name one, as in: make run PYTHON=python3.12
WRONG_MACHINE := geovw needs Linux, or a Mac with Apple silicon and a Python built for it. On Windows, use WSL.

.PHONY: run test test-slurm lint pins

run: .venv/installed
	$(VENV_PYTHON) -m geovw run

test: .venv/installed-dev
	$(VENV_PYTHON) -m pytest --numprocesses 2 --dist loadfile

# Needs root and Debian's slurm-wlm. The plugins are kept out of .venv, as Slurm's delays every start of Snakemake.
test-slurm: .venv/installed-dev
	$(VENV_PYTHON) -m uv venv --quiet --allow-existing --python $(VENV_PYTHON) .venv-cluster
	$(VENV_PYTHON) -m uv pip install --quiet --python .venv-cluster --constraint envs/requirements-dev.txt \
		--editable ".[cluster]" pytest
	GEOVW_TEST_SLURM=1 .venv-cluster/bin/python -m pytest tests/slurm

# snakefmt looks for shfmt on the PATH.
lint: .venv/installed-dev
	$(VENV_PYTHON) -m ruff check
	$(VENV_PYTHON) -m ruff format --check
	$(VENV_PYTHON) -m mypy
	.venv/bin/lint-imports --no-cache
	PATH="$$PWD/.venv/bin:$$PATH" $(VENV_PYTHON) -m snakefmt --check Snakefile workflow

# Run this after changing the dependencies in pyproject.toml. Pins that still fit are kept.
PIN := $(VENV_PYTHON) -m uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-annotate \
	--custom-compile-command "make pins"
pins: .venv/installed-dev
	$(PIN) --output-file envs/requirements.txt
	$(PIN) --output-file envs/requirements-dev.txt --extra dev --constraint envs/requirements.txt

.venv/installed: envs/requirements.txt pyproject.toml | .venv/bin/pip
	$(INSTALL) --requirement envs/requirements.txt --editable .
	touch $@

.venv/installed-dev: envs/requirements-dev.txt .venv/installed
	$(INSTALL) --requirement envs/requirements-dev.txt
	touch $@

.venv/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(None if (3, 11) <= sys.version_info[:2] <= (3, 13) else "$(WRONG_PYTHON)")'
	@$(PYTHON) -c 'import platform as p, sys; sys.exit(None if p.system() == "Linux" or (p.system(), p.machine()) == ("Darwin", "arm64") else "$(WRONG_MACHINE)")'
	$(PYTHON) -m venv .venv
