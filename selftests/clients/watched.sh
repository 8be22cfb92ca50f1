#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# watched.sh COMMAND...: also fails on a report from the kernel, in a guest that a test has booted.
"$@" || exit
! dmesg | grep -A 60 -E 'WARNING:|BUG:|UBSAN:|Call [Tt]race:' >&2
