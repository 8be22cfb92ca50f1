/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a file of cases includes. */
#ifndef HARNESS_H
#define HARNESS_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "case.h"
#include "check.h"
#include "path.h"
#include "side.h"
#include "system.h"
#include "work.h"

#endif
