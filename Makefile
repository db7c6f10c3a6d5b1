# Every target sets up what it needs in .venv. Python 3.11+ and Java 17+ must be installed.
PYTHON ?= python3
SHELL := bash
.SHELLFLAGS := -o pipefail -c
BIN := .venv/bin
PYTEST := $(BIN)/pytest
# The oldest Python that pyproject.toml allows, and the newest that there is.
PYTHONS := 3.11.0 3.15
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: install demo test lint test-unit test-spark test-yarn test-s3 test-hosts test-oldest
.PHONY: test-pythons test-benchmarks coverage environments cluster bench scale

install: .venv/installed

# What the tests need, fetched before they run side by side. pip and Maven would get in their own way.
environments: .venv/dev .venv-oldest/installed $(PYTHONS:%=build/python-%/installed)
	$(BIN)/python -c 'from tests.cluster.minicluster import fetch_jars; fetch_jars()'
	$(BIN)/python -c 'from tests.s3.store import fetch; fetch()'

demo: .venv/installed
	$(BIN)/sparkmr -input jobs/samples/books \
	  -map 'for word in value.split(): yield word, 1' -reduce sum | sort -k2,2nr | sed -n 1,5p
	$(BIN)/sparkmr run air-quality -input jobs/samples/air | grep -E 'StationID|Made-up.*01/202'

test: lint
	$(PYTEST) -q -m 'not cluster' --numprocesses auto --maxprocesses 4 --dist loadfile

coverage: .venv/dev
	$(BIN)/coverage erase
	$(MAKE) test-unit test-spark test-yarn PYTEST='$(BIN)/coverage run -m pytest'
	$(BIN)/coverage combine -q
	$(BIN)/coverage report

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-unit: .venv/dev
	$(PYTEST) -q -m 'not spark and not cluster'

test-spark: .venv/dev
	$(PYTEST) -q -m spark

test-yarn: .venv/dev
	$(PYTEST) -q -m cluster --ignore tests/s3

test-s3: .venv/dev
	$(PYTEST) -q tests/s3

test-hosts: .venv/dev .venv-oldest/installed
	command -v ip krb5kdc kadmin.local kinit | [ $$(wc -l) = 4 ] || { apt-get update -qq && \
	  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
	  iproute2 krb5-kdc krb5-admin-server krb5-user; }
	$(PYTEST) -q tests/hosts

test-oldest: .venv-oldest/installed
	.venv-oldest/bin/pytest -q tests/test_model.py tests/spark/io/test_output.py tests/test_job.py \
	  tests/spark/test_internals.py tests/streaming tests/spark/launch/test_gateway.py \
	  tests/spark/launch/test_kept_jvm.py tests/sandbox/test_kept_shell.py \
	  tests/shuffle/test_in_bulk.py tests/formats/csv/test_cuts.py \
	  tests/sandbox/test_file_system.py tests/formats/columnar tests/bad_records \
	  tests/checkpoint/test_checkpoint.py tests/spark/io/test_commit.py \
	  tests/spark/io/test_input.py::test_bzip2_in_pieces_smaller_than_its_blocks_gives_each_line_once \
	  -k 'not stopped_job and not full_disk and not mrjob and not notebook'

test-pythons: $(PYTHONS:%=test-python-%)

test-python-%: build/python-%/installed
	PATH=$(CURDIR)/$(<D)/bin:$$PATH pytest -q -p no:cacheprovider -m 'not spark and not cluster'

# The benchmarks at a tiny size, which shows only that they run.
test-benchmarks: .venv/dev
	$(BIN)/python -m benchmarks --scale 0.001 --runs 1
	$(BIN)/python -m benchmarks.scale --scale 0.001 map-only
	$(BIN)/python -m benchmarks.against_hadoop --jobs 10

cluster: .venv/installed
	$(BIN)/python -m tests.cluster.minicluster

bench: .venv/dev
	$(BIN)/python -m benchmarks $(ARGS)

scale: .venv/dev
	$(BIN)/python -m benchmarks.scale $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11+ is needed: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e '.[dev]'
	touch $@ .venv/installed

# The oldest PySpark and pyarrow that pyproject.toml allows.
OLDEST := $(shell sed -n 's/.*"pyspark>=\([0-9.]*\).*/\1/p' pyproject.toml)
OLDEST_ARROW := $(shell sed -n 's/.*"pyarrow>=\([0-9.]*\).*/\1/p' pyproject.toml)
.venv-oldest/installed: pyproject.toml
	$(PYTHON) -m venv .venv-oldest
	.venv-oldest/bin/pip install -q pyspark==$(OLDEST) pyarrow==$(OLDEST_ARROW) pytest hypothesis chispa numpy pandas duckdb -e .
	touch $@

.PRECIOUS: build/python-%/installed
build/python-%/installed: pyproject.toml
	micromamba create -q -y -p $(CURDIR)/$(@D) -c conda-forge python=$* pip
	$(@D)/bin/pip install -q -e '.[plot,bench]' pytest hypothesis chispa pandas venv-pack
	touch $@
