PYTHON ?= python3
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)
# With this set, each stage would compile TensorFlow anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test quick lint benchmark setup requirements

run: setup
	dvc repro
	dvc metrics show metrics/scores.json
	@echo
	@echo "Open report/index.html to see the demo's captions and scores. For your own photos, run:"
	@echo "  source $(VENV)/bin/activate"
	@echo "  captionist init ../my-captioner --data PATH/TO/PHOTOS"

test: setup
	pytest -n 2 --dist loadfile --no-loadscope-reorder

quick: setup
	pytest -n 2 --dist loadfile -m 'not slow'

lint: setup
	ruff check .
	ruff format --check .
	mypy

benchmark: setup
	python -m benchmarks $(ARGS)

setup: $(VENV)/installed

# uv installs the pinned packages many times faster than pip.
$(VENV)/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or sys.exit("Python 3.11 to 3.13 is needed: make PYTHON=python3.12")'
	@echo "Installing the packages into $(VENV). They take about 3 GB."
	test -d $(VENV) || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check uv
	$(VENV)/bin/uv pip install --python $(VENV) --constraint requirements.txt --editable '.[dev]'
	touch $@

requirements:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml -o requirements.txt
