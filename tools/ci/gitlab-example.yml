# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Add to .gitlab-ci.yml, in a project that has rxe-ng as a submodule.
---
rdma-tests:
  image: debian:12
  variables:
    GIT_SUBMODULE_STRATEGY: normal
  script:
    - rxe-ng/tools/ci/setup
    - apt-get install -y cmake g++ libibverbs-dev librdmacm-dev
    - cmake -B build && cmake --build build
    - rxe-run --timeout 1800 -- ctest --test-dir build --output-on-failure
