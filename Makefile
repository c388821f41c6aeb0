PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
INSTALLED := .venv/.installed

.PHONY: run test

run: $(INSTALLED)
	.venv/bin/dvc repro

test: $(INSTALLED)
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	OMP_NUM_THREADS=1 POLARS_MAX_THREADS=1 .venv/bin/pytest --numprocesses 2 --dist loadscope

# torch goes in alone and first, so that pip keeps the build that the machine's index prefers.
$(INSTALLED): pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	.venv/bin/pip install torch==2.13.0
	.venv/bin/pip install --editable '.[dev,s3]'
	touch $@
