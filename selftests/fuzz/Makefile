# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
O ?= $(abspath ../../build/selftests/fuzz)

all: $(O)/packets $(O)/trains

include ../host/shim/shim.mk

FLAGS := $(SHIM_CFLAGS) -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

# Tracing the CRC's loops would slow the fuzzers and tell them nothing.
$(O)/crc.o: $(CRC_SOURCES) $(SHIM_DEPS)
	$(CC) $(SHIM_CFLAGS) -fPIE -r -o $@ $(CRC_SOURCES)

$(O)/trains: FLAGS += -include skb.h
$(O)/trains: $(TOP)/rxe/net/arrival.c

$(O)/%: %.c fuzz.c $(filter-out $(CRC_SOURCES),$(WIRE_SOURCES)) $(O)/crc.o $(wildcard *.h) $(SHIM_DEPS)
	clang $(FLAGS) -o $@ $(filter-out $(SHIM)/%,$(filter %.c %.o,$^)) -lz

.PHONY: all
