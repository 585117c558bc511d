PYTHON ?= python3
# cpu or gpu. Delete .venv to change it: the two builds of ONNX Runtime overwrite each other.
RUNTIME ?= cpu
BIN := .venv/bin
BENCHMARKS ?= lists writes mixed stalls overload calls imports retraining startup commands swaps \
	phi elvis_training criteria_training photo_import
ACCURACY ?= criteria_accuracy retrained_accuracy visits bad_reviews site_pages advice photos_accuracy fit_photos new_photos experiments elvis_convergence newcomers

.PHONY: install demo test test-thorough test-slow lint format bench accuracy constraints

install: .venv/installed-train

.venv/installed-%: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "Palate needs Python 3.11 to 3.14: set PYTHON")'
	@case "$$(uname -sm)" in Linux*|"Darwin arm64") ;; *) echo "Palate needs Linux or an Apple-silicon Mac: use Compose" >&2; exit 1;; esac
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --editable '.[$(RUNTIME),train,$*]'
	touch $@

# Paths reach the shell as variables, so that no character in one can act as syntax.
export RATINGS EVENTS PHOTOS ITEMS
demo: install
	@$(BIN)/palate demo $${RATINGS:+--ratings "$$RATINGS"} $${PHOTOS:+--photos "$$PHOTOS"} \
		$${EVENTS:+--events "$$EVENTS"} $${ITEMS:+--items "$$ITEMS"} $(OPTIONS)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-thorough: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m 'thorough and not slow'

test-slow: .venv/installed-dev .venv/installed-ray
	$(BIN)/pytest -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: .venv/installed-dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/python -m harness.blocking_client

# GPU libraries follow the build of torch.
constraints: .venv/installed-dev
	(echo '# The versions that images are built with. `make constraints` writes it.'; \
		$(BIN)/pip freeze --exclude-editable | grep -iEv '^(nvidia|cuda|triton)') > deploy/constraints.txt

# QUICK=1 scales it down.
bench: .venv/installed-dev .venv/installed-bench
	for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || exit; done

accuracy: .venv/installed-dev .venv/installed-bench
	for name in $(ACCURACY); do $(BIN)/python -m benchmarks.$$name || exit; done
