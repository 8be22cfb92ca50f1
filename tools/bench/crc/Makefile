# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
O ?= $(abspath ../../../build/tools/bench/crc)

all: $(O)/crc_bench

include ../../../selftests/host/shim/shim.mk

$(O)/crc_bench: crc_bench.c $(CRC_SOURCES) $(SHIM_DEPS)
	$(CC) $(SHIM_CFLAGS) -o $@ $< $(CRC_SOURCES) -lz -lisal

run: $(O)/crc_bench
	@$<

.PHONY: all run
