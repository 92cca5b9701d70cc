/* When a short cut by key gives what merging would. */
#pragma once

#include "engine/read/merge/merge_stream.h"

/* The one value that `filter` leaves to a column, or NULL. */
const pm_value *pm_fixed_value(const pm_predicate *filter, size_t column);

/* Whether the store's files are sorted, by a key whose values have one form each. */
bool pm_has_plain_key(const pm_store *store);

/* False if the file's format may change keys, which may then be out of order or occur twice. */
bool pm_file_keeps_keys(const pm_store *store, const pm_data_file *file);

/* Whether the record with the highest sequence number stands for its key. */
bool pm_newest_wins(const pm_merging *merging);
