# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
O ?= $(abspath ../../build/selftests/clients)
CFLAGS ?= -O2 -g

$(O)/mpi-exchange: mpi-exchange.c
	mkdir -p $(O)
	mpicc $(CFLAGS) -Wall -Wextra -Werror -o $@ $<
