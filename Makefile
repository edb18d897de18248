# Each target sets up what it needs, in .venv. Only Rust and Python 3.11+ must be installed.
PYTHON ?= python3
BIN := .venv/bin
export VIRTUAL_ENV := $(CURDIR)/.venv
export PATH := $(VIRTUAL_ENV)/bin:$(PATH)
# The tests start hundreds of interpreters, and each would compile pandas and torch again.
unexport PYTHONDONTWRITEBYTECODE
# Under -j, cargo would look for a job server that it cannot reach.
unexport MAKEFLAGS MFLAGS

.PHONY: build demo test test-rust test-python lint bench check-wheel check-crate
.PHONY: check-all check-slow check-installs check-arm

demo: build
	$(BIN)/awale selfplay 1000000 --rules awale_ci --seed 0

test: test-rust test-python

test-rust:
	cargo test --quiet

test-python: build .venv/check-installed
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

lint: build .venv/check-installed
	cargo fmt --check
	cargo clippy --quiet --all-targets --all-features -- -D warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy

bench: build .venv/check-installed
	$(BIN)/python -m benches $(ARGS)

check-wheel: .venv/build-installed
	$(BIN)/python scripts/check_install.py wheel

# The library's file has one name whatever its features, so a check that builds it anew would take it
# from under one that runs beside it.
check-crate: export CARGO_TARGET_DIR := $(CURDIR)/target/crate
check-crate:
	cargo package --quiet --allow-dirty
	RUSTDOCFLAGS="-D warnings" cargo doc --quiet --no-deps
	cargo run --quiet --example random_games awale_ci

# docs/development.md lists what these need. `make -j2 check-all` runs them side by side.
check-all: test lint check-wheel check-crate check-slow check-installs check-arm
	actionlint

check-slow: build .venv/check-installed
	cargo test --quiet --release --lib -- --ignored
	$(BIN)/pytest -q -m slow

check-installs: check-wheel
	$(BIN)/python scripts/check_install.py release oldest newest sdist git

check-arm:
	scripts/check_aarch64

build: .venv/build-installed
	$(BIN)/maturin develop --release --quiet

# After the build's, so that two installs never run at once.
.venv/check-installed: | .venv/build-installed

.venv/%-installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --no-compile --group $*
	touch $@
