PYTHON ?= python3
# cpu or gpu. Delete .venv to change it: the two builds of ONNX Runtime overwrite each other.
RUNTIME ?= cpu
BIN := .venv/bin
BENCHMARKS ?= lists writes mixed stalls overload calls imports retraining startup commands swaps \
	phi elvis_training criteria_training photo_import
ACCURACY ?= criteria_accuracy retrained_accuracy ablations visits personal gowalla bad_reviews site_pages advice photos_accuracy fit_photos new_photos experiments elvis_convergence newcomers

.PHONY: install demo test test-thorough test-slow test-lowest lint format bench accuracy constraints

install: .venv/installed-train

# --no-compile spares the bytecode of modules that are never used, which is a tenth of the disk.
EXTRAS = $(RUNTIME),train,$*
.venv/installed-light: EXTRAS = light
.venv/installed-%: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "Palate needs Python 3.11 to 3.14: set PYTHON")'
	@case "$$(uname -sm)" in Linux*|"Darwin arm64") ;; *) echo "Palate needs Linux or an Apple-silicon Mac: use Compose" >&2; exit 1;; esac
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --no-compile --editable '.[$(EXTRAS)]'
	touch $@

# Paths reach the shell as variables, so that no character in one can act as syntax.
export RATINGS EVENTS PHOTOS ITEMS
# Only photos need torch, and the generated town has photos.
WITHOUT_PHOTOS := $(if $(value PHOTOS),,$(value RATINGS)$(value EVENTS))
demo: $(if $(WITHOUT_PHOTOS),.venv/installed-light,install)
	@$(BIN)/palate demo $${RATINGS:+--ratings "$$RATINGS"} $${PHOTOS:+--photos "$$PHOTOS"} \
		$${EVENTS:+--events "$$EVENTS"} $${ITEMS:+--items "$$ITEMS"} $(OPTIONS)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-thorough: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m 'thorough and not slow'

test-slow: .venv/installed-dev .venv/installed-ray
	$(BIN)/pytest -m slow

# In an environment of its own, with each library at the lower bound that pyproject.toml states.
test-lowest:
	$(PYTHON) -m venv .venv-lowest
	grep -oE '[a-z0-9-]+(\[[a-z,]+\])?>=[0-9.]+' pyproject.toml | sed 's/\[.*\]//; s/>=/==/' > .venv-lowest/bounds.txt
	.venv-lowest/bin/pip install --constraint .venv-lowest/bounds.txt --editable '.[cpu,train,dev]'
	.venv-lowest/bin/pytest --numprocesses 2 --dist loadfile -m 'not slow'

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: .venv/installed-dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/python -m harness.blocking_client

# Both builds of ONNX Runtime have the same version. Run it on Linux, where torch brings NVIDIA's libraries.
constraints: .venv/installed-dev
	(echo '# The versions that images are built with. `make constraints` writes it.'; \
		$(BIN)/pip freeze --exclude-editable | sed -E '/^onnxruntime==/{p;s/==/-gpu==/;}') > deploy/constraints.txt

# QUICK=1 scales it down.
bench: .venv/installed-dev .venv/installed-bench
	for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || exit; done

accuracy: .venv/installed-dev .venv/installed-bench
	for name in $(ACCURACY); do $(BIN)/python -m benchmarks.$$name || exit; done
