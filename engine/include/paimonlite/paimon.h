/* libpaimonlite: Apache Paimon tables from C.
 *
 *   context -> table -> read builder -> scan -> splits -> reader -> batches
 *
 * Conventions:
 * - A function that can fail returns a status and describes the failure in the caller's `err`.
 * - A result comes first, as `out`. The caller owns it; on failure it is NULL. What a getter
 *   returns is borrowed from the handle that it was asked of.
 * - Every `_free` accepts NULL. A handle keeps alive what it was made from, so handles can be
 *   freed in any order.
 * - Contexts, tables, types, splits and batches may be shared between threads. Other handles are
 *   for one thread at a time. */
#ifndef PAIMONLITE_PAIMON_H
#define PAIMONLITE_PAIMON_H

#include "paimon_base.h"
#include "paimon_catalog.h"
#include "paimon_data.h"
#include "paimon_fs.h"
#include "paimon_mosaic.h"
#include "paimon_order.h"
#include "paimon_read.h"
#include "paimon_stream.h"
#include "paimon_table.h"
#include "paimon_upkeep.h"
#include "paimon_write.h"

#endif
