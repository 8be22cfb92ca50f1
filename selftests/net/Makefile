# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
O ?= $(abspath ../../build/selftests/net)
CFLAGS ?= -O2 -g

$(O)/traffic: $(wildcard traffic/*.[ch])
	@mkdir -p $(O)
	$(CC) $(CFLAGS) -Wall -Werror -D_GNU_SOURCE -o $@ $(filter %.c,$^) -lrdmacm -libverbs
