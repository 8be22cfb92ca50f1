#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Runs the KUnit suites, which loading their module does, and prints each case as TAP.
set -euo pipefail

results=/sys/kernel/debug/kunit
rounds=2000
[ -z "${RXE_SOAK:-}" ] || rounds=100000

mountpoint -q /sys/kernel/debug || mount -t debugfs debugfs /sys/kernel/debug
insmod "${1:-build/$(uname -r)/selftests/kunit/rxe_kunit.ko}" seed="${RXE_SEED:-1}" rounds=$rounds
trap 'rmmod rxe_kunit' EXIT

awk '
	/^    # Subtest: / { suite = $3; next }
	/^    1\.\.[0-9]+$/ { planned += substr($1, 4); next }
	/^    (not )?ok / { sub(/^ +/, ""); sub(/ok [0-9]+ /, "ok " ++count " - " suite ": "); print; next }
	/^(KTAP|1\.\.|(not )?ok |# )|^ +(KTAP|# module:)/ { next }
	{ print "#" $0 }
	END { print "1.." planned }
' "$results"/rxe_*/results
