/* Rules out rows of a data file by Paimon's file indexes: Bloom filter, bitmap, BSI and range
 * bitmap. */
#pragma once

#include "engine/data/predicate/predicate.h"
#include "engine/io/fs.h"

/* Narrows `rows`, row numbers of a data file, to those for which `predicate` may hold. `index` is
 * that file's index. The predicate's columns are the fields of `columns`, with the names and types
 * that the data file was written with. Reads only the parts of the index that it needs, and ignores
 * unknown kinds of index. The caller adds the file's name to errors. */
paimon_status pm_file_index_narrow(pm_ranges *rows, pm_file *index, const paimon_type *columns,
                                   const pm_predicate *predicate, paimon_error *err);
