/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef RXE_VERSION_H
#define RXE_VERSION_H

#define RXE_VERSION "0.1.0"

#endif
