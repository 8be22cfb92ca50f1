#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# On the host: what rxectl says in a guest that has the kernel's own driver.
# shellcheck source=selftests/lib.sh
. selftests/lib.sh

said=$(tools/rxe-run --kernel 6.12 --stock --hosts 0 -- sh -c 'rxectl doctor; rxectl why' \
	< /dev/null 2>&1)
tap_case "doctor names the kernel's driver" grep "error: the kernel's own rdma_rxe" <<< "$said"
tap_case "so do the other commands" grep "rxectl: the kernel's own rdma_rxe" <<< "$said"
tap_end
