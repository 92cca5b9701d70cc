/* The conditions under which a search for a key gives the same rows as a merge of the files. */
#pragma once

#include "engine/read/merge/merge_stream.h"

/* The only value that `filter` allows in a column, or NULL if it allows several. */
const pm_value *pm_fixed_value(const pm_predicate *filter, size_t column);

/* Whether the table's files are sorted by its key, and the key has only integers and byte strings.
 * Floats do not qualify, since equal values may differ in their bits. */
bool pm_has_plain_key(const pm_store *store);

/* False if the file's format may change keys, which may then be out of order or occur twice. */
bool pm_file_keeps_keys(const pm_store *store, const pm_data_file *file);

/* Whether a key's row is always its record with the highest sequence number. */
bool pm_newest_wins(const pm_merging *merging);
