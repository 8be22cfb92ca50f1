# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The kernel's build system reads Kbuild instead of this file. "make help" lists the targets.

VERSION_STRING := $(shell sed -n 's/.*define RXE_VERSION[[:space:]]*"\(.*\)"/\1/p' \
		    $(wildcard include/*.h) /dev/null)
KVER ?= $(shell uname -r)
PREFIX ?= /usr/local

ifeq ($(MAKELEVEL)$(filter -j%,$(MAKEFLAGS)),0)
MAKEFLAGS += -j$(shell nproc)
endif
MAKEFLAGS += --no-print-directory

folders := $(patsubst %/Makefile,%,$(wildcard selftests/*/Makefile tools/*/Makefile))
base_packages := tools/rxe_run/packages tools/demo/packages
test_packages := $(wildcard selftests/packages selftests/*/packages tools/*/packages)

all: ## Build build/RELEASE/rdma_rxe.ko. KVER is a release, a series such as 6.12, or debug
	+@tools/kernel/build-module $(KVER) build

module-%: FORCE
	+@tools/kernel/build-module $* build

tools: $(folders) ## Build rxectl, the benchmarks and the tests' programs

$(folders):
	@mkdir -p build/$@
	@$(MAKE) -s -C $@ O=$(CURDIR)/build/$@

demo: ## Boot a guest and move data between two devices
	@tools/install-packages $(base_packages)
	@$(MAKE) module-6.1 tools/rxectl
	@tools/rxe-run --kernel 6.1 --hosts 0 --timeout 300 -- tools/demo/run < /dev/null

packages: ## Install the Debian packages that the tests need
	@tools/install-packages $(test_packages)

quick: packages ## A few minutes of tests on Debian's kernels
	@$(MAKE) module-6.1 module-6.12 tools
	@selftests/run --quick --kernel 6.1 --kernel 6.12 --kernel host $(TESTS)

test-build: packages
	@$(MAKE) module-6.1 module-6.12 module-debug tools

test: test-build ## All tests, on the sanitizer kernel too. TESTS=NAME chooses some
	@selftests/run $(TESTS)

soak: test-build ## The long runs
	@selftests/run --soak $(TESTS)

coverage: test-build ## Line coverage of rxe/ by the tests on the sanitizer kernel
	+@tools/coverage/run $(TESTS)

lint: packages ## Style, warnings, types and layering
	+@tools/lint/run

bench: packages ## Compare with the kernel's driver, TCP and memcpy
	@$(MAKE) module-6.1 module-6.12 tools
	@tools/bench/run

clean: ## Remove build/. Cached kernels stay
	rm -rf build

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 16

.PHONY: all tools $(folders) demo packages quick test-build test soak coverage lint bench clean \
	help FORCE
