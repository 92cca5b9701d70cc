/* Rules out rows of a data file by Paimon's file indexes: Bloom filter, bitmap, BSI and range
 * bitmap. */
#pragma once

#include "engine/data/predicate/predicate.h"
#include "engine/io/fs.h"

/* Narrows `rows`, row numbers of a data file, to those for which `predicate` may hold. `index` is
 * the file's index, and the predicate's columns are the fields of `columns`, with the names and
 * types that they had when it was written. Reads only the parts that it uses, and ignores a kind
 * of index that it does not know. The caller names the file in errors. */
paimon_status pm_file_index_narrow(pm_ranges *rows, pm_file *index, const paimon_type *columns,
                                   const pm_predicate *predicate, paimon_error *err);
