/* libpaimonlite reads and writes Apache Paimon tables from C. This header includes all the others,
 * and docs/c.md introduces them. These conventions hold in every header:
 * - A function that can fail returns a status and describes the failure in the caller's `err`.
 * - The result is the first parameter, `out`. The caller owns it, and on failure it is NULL. What a
 *   getter returns is borrowed from the handle that was passed to it.
 * - Every `_free` function accepts NULL. A handle keeps alive the handles that it was made from, so
 *   handles can be freed in any order.
 * - Threads may share contexts, catalogs, tables, types, splits, batches and batch sizers. Use any
 *   other handle from one thread at a time. */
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
