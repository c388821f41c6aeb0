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
	OMP_NUM_THREADS=1 POLARS_MAX_THREADS=1 .venv/bin/pytest --numprocesses 2 --dist loadscope --no-loadscope-reorder

# torch goes in alone and first, so that pip keeps the build that the machine's index prefers.
# compileall uses every core, where pip would use one. Some packages ship files that are not meant to compile.
$(INSTALLED): pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	.venv/bin/pip install --no-compile torch==2.13.0
	.venv/bin/pip install --no-compile --editable '.[dev,s3]'
	.venv/bin/python -m compileall -qq -j 0 -x '/tests/' .venv/lib || true
	touch $@
