# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The parts of rxe-run."""


class Failure(Exception):
    """The guest cannot be run. The message is for the user."""
