export TLVIEW_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/tlview
export PATH := $(TLVIEW_TOOLS)/bin:$(PATH)
# Makes the make of macOS look commands up on the PATH above.
SHELL := env PATH='$(PATH)' bash
# Trunk reads this as true or false, and refuses the customary 1.
unexport NO_COLOR
# Cargo would otherwise try to share make's jobs, and warn that it cannot.
export CARGO_MAKEFLAGS :=

PYTHON ?= python3
PORT ?= 8080
LOGS ?= target/bench

.PHONY: serve site dist check test engine-test package-test torch-test cluster-test lint rust-lint bench remedies upstream build-tools test-tools

serve: build-tools
	trunk serve --release --port $(PORT) --dist target/serve

site: build-tools
	trunk build --release
	@# These embed the site, and Cargo cannot see that a file was added to it.
	@touch src/bin/tlview.rs src/python/lib.rs

dist: site
	cargo build --release --locked

# The quick part of `test`. It leaves out the tests that crawl every log.
check: rust-lint
	tools/cargo_test.sh -- --skip leaks:: --skip corpus::

# Much of a build runs on one core, so several go side by side. The browser's tests have the machine to themselves.
test:
	$(MAKE) --jobs 3 package-test engine-test lint
	npm test --prefix tests/browser

engine-test:
	tools/cargo_test.sh

package-test: test-tools
	$(MAKE) dist
	tools/python_test.sh python3

# The tests of the Python package and of the docs' examples that need a PYTHON with PyTorch.
torch-test: site
	$(PYTHON) -c 'import torch'
	tools/python_test.sh $(PYTHON)
	cd tests/browser && node --test notebook.test.js

# Needs root, for the network namespace and for slurmd.
cluster-test: package-test
	tools/cluster_test.sh

# PARTS picks some of: mixed graphs nccl job flight profile drawing gzip ranks cluster tunnel huge search share recording download
bench: dist
	tools/setup.sh bench
	node tests/browser/bench/run.js $(LOGS) $(PARTS)

# Needs a PYTHON that has PyTorch. REMEDIES picks some by name.
remedies:
	cargo test --locked --no-run
	$(PYTHON) -B tests/fixtures/programs/remedies/check.py target/debug/tlview $(REMEDIES)

# TORCH is a site-packages/torch. NCCL is a libnccl.so.2, if none is installed beside it.
upstream:
	$(if $(TORCH),,$(error Set TORCH=path/to/site-packages/torch))
	@python3 -m tools.upstream "$(TORCH)" $(if $(NCCL),"$(NCCL)")

rust-lint:
	cargo fmt --all --check
	rustfmt --check --edition 2024 tests/fuzz/targets/*.rs
	cargo clippy --locked --workspace --all-features --all-targets -- -D warnings

lint: test-tools rust-lint
	cargo clippy --locked --all-features --all-targets --target wasm32-unknown-unknown -- -D warnings
	shellcheck tools/*.sh tests/fuzz/run.sh .ci/run
	actionlint .github/workflows/*.yml
	ruff check --no-cache .
	mypy --strict --ignore-missing-imports --cache-dir target/mypy tools/*.py tools/upstream src/python/tlview src/cli/run
	npm run lint --prefix tests/browser

build-tools:
	tools/setup.sh build

test-tools:
	tools/setup.sh test
