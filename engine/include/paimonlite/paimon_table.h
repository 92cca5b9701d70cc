/* Contexts and their settings; opening, creating and altering tables; and serializing them. */
#ifndef PAIMONLITE_PAIMON_TABLE_H
#define PAIMONLITE_PAIMON_TABLE_H

#include "paimon_data.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Contexts: the settings, cache and file systems that an application's tables share ---- */

typedef struct paimon_context paimon_context;

PAIMON_API paimon_status paimon_context_new(paimon_context **out, paimon_error *err);
PAIMON_API void paimon_context_free(paimon_context *context);

/* Changes a setting, such as "threads" (the workers of one reader; 0 for none), "memory" (the
 * budget that all the context's reads and writes share) or "cache". Give sizes in bytes or as "256
 * mb". It also takes the settings of docs/s3.md and docs/catalogs.md, and "allow_paths" (see
 * docs/reliability.md). "" unsets a text setting. Settings are not serialized, so each process must
 * set its own. */
PAIMON_API paimon_status paimon_context_set(paimon_context *context, const char *key,
                                            const char *value, paimon_error *err);
/* Gives the value of a numeric setting. */
PAIMON_API paimon_status paimon_context_get(int64_t *out, paimon_context *context, const char *key,
                                            paimon_error *err);

/* ---- Tables ---- */

/* A table at the snapshot and schema that it had when it was opened. Reopen it to see later
 * commits. */
typedef struct paimon_table paimon_table;

/* `location` is the path or URL of a table's directory, of one data file, or of a directory of data
 * files. Append a suffix such as $snapshots to read a table's metadata as a "system table".
 * `options`, such as "scan.snapshot-id" or "branch", override the table's stored options. */
PAIMON_API paimon_status paimon_table_open(paimon_table **out, paimon_context *context,
                                           const char *location, const paimon_option *options,
                                           size_t option_count, paimon_error *err);
PAIMON_API void paimon_table_free(paimon_table *table);

/* Further settings for opening a table. Zero it and set `size`; later releases add members. */
typedef struct paimon_table_settings {
  size_t size; /* sizeof(paimon_table_settings). */
  const paimon_option *options;
  size_t option_count;
  /* The branch to open. The option "branch" and a $branch_ suffix must not name a different one. */
  const char *branch;
  /* The table's latest schema, as the JSON of a file schema/schema-N. It is trusted and that file
   * is not read, but a schema older than the snapshot is refused. If its option "type" is
   * "format-table", the location is a directory of plain data files in key=value folders, whose
   * columns are matched to this schema by name. */
  const char *schema;
  /* Only for paimon_table_reopen: open the table in this context, with its file systems. */
  paimon_context *context;
  /* If this is not 0, a table opens even though its newest snapshot is damaged. It can then be
   * described, checked and rolled back, but reading its rows or committing to it fails. */
  int64_t despite_damage;
} paimon_table_settings;

PAIMON_API paimon_status paimon_table_open_with(paimon_table **out, paimon_context *context,
                                                const char *location,
                                                const paimon_table_settings *settings,
                                                paimon_error *err);
/* Opens the latest state of `table` with the settings that it was opened with, overridden by
 * `settings` unless that is NULL. An option with a NULL value removes an earlier override. For
 * plain data files that a catalog lists as a "format-table", the schema, branch and context cannot
 * be set. */
PAIMON_API paimon_status paimon_table_reopen(paimon_table **out, const paimon_table *table,
                                             const paimon_table_settings *settings,
                                             paimon_error *err);

/* Returns a name such as "db.table" or "db.table$branch_b$files". For a table that did not come
 * from a catalog, the name comes from its path, and has a database only if the table is in
 * NAME.db/. */
PAIMON_API const char *paimon_table_name(const paimon_table *table);
/* Returns a ROW type whose fields are the table's columns. */
PAIMON_API const paimon_type *paimon_table_type(const paimon_table *table);
/* Returns the schema's id, which rises with each change of the table's columns or options. */
PAIMON_API int64_t paimon_table_schema_id(const paimon_table *table);
/* Tells whether a field id means the same column in `table` as in `earlier`, an older handle for
 * the same location. It may not if the table was recreated or replaced in between. In that case,
 * match their columns by name. */
PAIMON_API paimon_status paimon_table_shares_ids(bool *out, const paimon_table *earlier,
                                                 const paimon_table *table, paimon_error *err);
/* Returns 0 if the table has no snapshot. */
PAIMON_API int64_t paimon_table_snapshot_id(const paimon_table *table);
/* Returns the number of rows in the table's files, before merging and deletion vectors remove any,
 * or -1 if the snapshot does not record it. */
PAIMON_API int64_t paimon_table_stored_rows(const paimon_table *table);

typedef enum paimon_key {
  PAIMON_PRIMARY_KEY,
  PAIMON_PARTITION_KEY,
  PAIMON_SORT_KEY, /* The primary key without partition columns. Files are sorted by it. */
} paimon_key;

/* Points `*columns` at the positions of a key's columns in the table's type, and returns how
 * many. */
PAIMON_API size_t paimon_table_key(const paimon_table *table, paimon_key key,
                                   const size_t **columns);

/* ---- Serialized handles ---- */

/* Tables, builders, splits and commit messages serialize to bytes that another process can use,
 * with this release or any later one. The bytes never hold credentials: the receiver reaches
 * storage through its own context. They do name files to read, so accept them only from a source
 * that you would let choose a path. The caller frees them; a failed call gives none.
 *
 * Deserializing fails with PAIMON_CORRUPT for damaged bytes, with PAIMON_INVALID for another kind
 * of handle, and with PAIMON_UNSUPPORTED for a newer form than this release can read. */
typedef struct paimon_bytes {
  uint8_t *data;
  size_t size;
} paimon_bytes;

PAIMON_API void paimon_bytes_free(paimon_bytes *bytes);

/* Serializes the table's location, overridden options, schema and snapshot. Fails for a table from
 * paimon_write_view that has uncommitted rows. */
PAIMON_API paimon_status paimon_table_serialize(paimon_bytes *out, const paimon_table *table,
                                                paimon_error *err);
/* Opens the table at the serialized schema and snapshot, whatever has been committed since. A
 * directory of plain data files is listed again. Fails with PAIMON_CONFLICT if the location now
 * holds another table, or if the snapshot's id now belongs to another snapshot. */
PAIMON_API paimon_status paimon_table_deserialize(paimon_table **out, paimon_context *context,
                                                  const void *bytes, size_t size,
                                                  paimon_error *err);

/* ---- Making and changing tables ---- */

/* Creates an empty table. `definition` is a comma-separated list of columns, followed by any
 * PRIMARY KEY (...) and PARTITIONED BY (...), as in docs/schemas.md. `options` are stored in the
 * schema. Both are validated by Java's rules. Fails with PAIMON_EXISTS if the table exists. */
PAIMON_API paimon_status paimon_table_create(paimon_context *context, const char *location,
                                             const char *definition, const paimon_option *options,
                                             size_t option_count, paimon_error *err);
/* Applies a change such as "ADD COLUMN note STRING" to the latest schema, and publishes the result.
 * The handle `table` keeps its old schema. A change of type that would alter a stored value fails
 * with PAIMON_INVALID; to find that out, the call may read the whole column. */
PAIMON_API paimon_status paimon_table_alter(const paimon_table *table, const char *change,
                                            paimon_error *err);

#ifdef __cplusplus
}
#endif

#endif
