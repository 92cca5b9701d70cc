/* Builds the paths of a table's files (paths.c), and opens those files (open_files.c). */
#pragma once

#include "engine/meta/manifest/manifest.h"

/* Writes a partition's value `index` to the empty `out`, as in its folder's name but unescaped. */
paimon_status pm_partition_text(pm_buffer *out, const pm_store *store, pm_slice partition,
                                size_t index, paimon_error *err);
/* Appends "k=v/" for each partition column, in Java's exact text. */
paimon_status pm_path_of_partition(pm_buffer *out, const pm_store *store, pm_slice partition,
                                   paimon_error *err);
/* These append what comes before the partition's folders in a path, and what comes after them. */
void pm_path_of_data_root(pm_buffer *out, const pm_store *store);
void pm_path_add_bucket(pm_buffer *out, int32_t bucket);
/* Appends the bucket's directory, with a slash at its end. */
paimon_status pm_path_of_bucket(pm_buffer *out, const pm_store *store, pm_slice partition,
                                int32_t bucket, paimon_error *err);
/* Appends the path or URL of the entry's data file, or of the extra file `name` beside it. */
paimon_status pm_path_of_data(pm_buffer *out, const pm_store *store, const pm_entry *entry,
                              const char *name, paimon_error *err);
paimon_status pm_path_of_index(pm_buffer *out, const pm_store *store, const pm_index_entry *entry,
                               paimon_error *err);

/* Opens a file whose name is never used again, through the disk cache if it is remote. It must have
 * `size` bytes, unless that is negative, and lie where allowed_paths.h lets the table read. */
paimon_status pm_open_unique(pm_file **out, const pm_store *store, const pm_fs *fs,
                             const char *path, int64_t size, paimon_error *err);

/* These open the file at its usual path, or else in pypaimon's folder (python_folders.h). A data
 * file must have the size that its manifest gives. */
paimon_status pm_open_data(pm_file **out, const pm_store *store, const pm_entry *entry,
                           const char *name, paimon_error *err);
paimon_status pm_open_index(pm_file **out, const pm_store *store, const pm_index_entry *entry,
                            paimon_error *err);
/* Looks for a data file in pypaimon's folders. This is for a remote file, whose absence shows only
 * when it is read. `status` and `err` are that failure, and are returned unless the file is
 * found. */
paimon_status pm_open_data_elsewhere(pm_file **out, const pm_store *store, const pm_entry *entry,
                                     const char *name, paimon_status status, paimon_error *err);

const char *pm_path_extension(const char *name);
