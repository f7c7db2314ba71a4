# Each target sets up what it needs in a local virtual environment.
PYTHON ?= python3
VENV ?= .venv
PEERS ?= .venv-peers
NEWEST ?= .venv-newest
FIREFOX ?= .venv-firefox
SITE ?= build/site
BIN := $(VENV)/bin
ON_SITE := -o pythonpath="tests tests/web website website/tests" -p on_site

.PHONY: demo test test-slow test-newest test-browsers site test-site bench pins

demo: $(VENV)/.package
	$(BIN)/dumbluck stats chutes-and-ladders
	$(BIN)/dumbluck simulate drop-dead -n 1e8

# The tests fill every core and start many processes: hence the bytecode, and one BLAS thread each.
test: $(VENV)/.tools node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npm run --silent check
	$(BIN)/python -m compileall -q src
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadgroup -m "not slow"

# The longer random tests, the larger games, the docs' examples, earlier releases' answers and the browser.
test-slow: $(VENV)/.tools
	$(BIN)/python -m compileall -q src
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadgroup -m slow

# The tests that read bytecode, source or annotations, on conda-forge's newest Python. It needs micromamba.
# make test-newest VERSION=3.14 NEWEST=.venv-3.14 tries another.
test-newest: $(NEWEST)/.tests
	OPENBLAS_NUM_THREADS=1 $(NEWEST)/bin/pytest -n auto tests/engine/test_rules.py tests/test_rule_files.py \
		tests/engine/test_purity.py tests/merging/test_sameness.py tests/engine/test_changing_states.py \
		$(addprefix tests/compiler/test_,subset.py outside_the_subset.py names_and_classes.py general_form.py python_semantics.py)

# The main jobs in conda-forge's Firefox and Debian's WebKit, served and on the site. It needs micromamba, and the
# packages webkit2gtk-driver and xvfb. bin/firefox is only a shell script.
test-browsers: WITH_FIREFOX = PATH="$(abspath $(FIREFOX))/bin/FirefoxApp:$(abspath $(FIREFOX))/bin:$$PATH"
test-browsers: $(VENV)/.tools $(FIREFOX)/bin/geckodriver site
	$(WITH_FIREFOX) $(BIN)/pytest tests/web/in_other_browsers.py
	$(WITH_FIREFOX) SITE="$(SITE)" $(BIN)/pytest $(ON_SITE) tests/web/in_other_browsers.py website/tests/sent_to_other_browsers.py

# The workbench as a static site. make site SITE=FOLDER writes it elsewhere.
site: $(VENV)/.package website/node_modules/.package-lock.json
	$(BIN)/python website/build.py "$(SITE)"

# The site's own tests, and the workbench's browser tests again. website/tests/on_site.py chooses those.
test-site: $(VENV)/.tools site node_modules/.package-lock.json
	npm run --silent check -- --project website
	MYPYPATH=src $(BIN)/mypy $(wildcard website/*.py)
	SITE="$(SITE)" OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto $(ON_SITE) website/tests tests/web

# make bench ONLY="simulating big" runs some groups. It needs a C compiler and Chromium.
bench: $(VENV)/.tools $(PEERS)/.peers website/node_modules/.package-lock.json
	$(BIN)/python benchmarks/run.py --peers $(PEERS)/bin/python $(ONLY)

# Moves every pin to its newest release.
pins:
	$(PYTHON) -m venv --clear .venv-pins
	.venv-pins/bin/pip install --quiet --upgrade pip
	.venv-pins/bin/pip install --quiet --editable ".[all]" --group dev
	.venv-pins/bin/pip freeze --exclude-editable > constraints.txt

# pip is the last thing that venv makes, so a failed try is made again. Its links may be to another Python.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("This needs Python 3.11 or newer. Name one: make PYTHON=python3.13 ...")'
	rm -f $(BIN)/python $(BIN)/python3
	$(PYTHON) -m venv $(VENV)

# The pins are for the tests. A user gets the newest releases that have wheels for this machine.
$(VENV)/.package: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --prefer-binary --editable .
	touch $@

$(VENV)/.tools: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[all]" --group dev
	touch $@

# Without the pins, which may have no wheels for it.
$(NEWEST)/.tests: pyproject.toml
	micromamba create --yes --quiet --prefix $(abspath $(NEWEST)) --override-channels --channel conda-forge \
		python$(if $(VERSION),=$(VERSION)) pip
	$(NEWEST)/bin/python -m pip install --quiet --prefer-binary --editable . hypothesis pytest pytest-xdist
	touch $@

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --silent --no-audit --no-fund

website/node_modules/.package-lock.json: website/package.json website/package-lock.json
	npm ci --prefix website --ignore-scripts --no-audit --no-fund

$(FIREFOX)/bin/geckodriver:
	micromamba create --yes --quiet --prefix $(abspath $(FIREFOX)) --override-channels --channel conda-forge \
		firefox=157.0 geckodriver=0.37.1

$(PEERS)/.peers: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --requirement $<
	touch $@
