/* Contexts, and the tables that are opened, made and changed in them. The conventions are those of
 * paimon.h. */
#ifndef PAIMONLITE_PAIMON_TABLE_H
#define PAIMONLITE_PAIMON_TABLE_H

#include "paimon_data.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Context: what the tables of one application share ---- */

typedef struct paimon_context paimon_context;

PAIMON_API paimon_status paimon_context_new(paimon_context **out, paimon_error *err);
PAIMON_API void paimon_context_free(paimon_context *context);

/* The settings are "threads" (the workers of one reader; 0 for none), "memory" (what one operation
 * may buffer) and "cache", the last two in bytes or as "256 mb". */
PAIMON_API paimon_status paimon_context_set(paimon_context *context, const char *key,
                                            const char *value, paimon_error *err);
PAIMON_API paimon_status paimon_context_get(int64_t *out, paimon_context *context, const char *key,
                                            paimon_error *err);

/* ---- Tables ---- */

/* A table as it was when opened. Open it again to see later commits. */
typedef struct paimon_table paimon_table;

/* `location` is a path or file: URL of a table's directory, of that directory with a $name suffix
 * for a system table, of one data file, or of a directory of them. `options` are Paimon's, and
 * override the stored ones: "scan.snapshot-id", "branch" and so on. */
PAIMON_API paimon_status paimon_table_open(paimon_table **out, paimon_context *context,
                                           const char *location, const paimon_option *options,
                                           size_t option_count, paimon_error *err);
PAIMON_API void paimon_table_free(paimon_table *table);

/* More ways to open a table. Start with zeros and set `size`; later versions add to the end. */
typedef struct paimon_table_settings {
  size_t size; /* sizeof(paimon_table_settings). */
  const paimon_option *options;
  size_t option_count;
  /* It is an error if the option "branch", or a $branch_ suffix, names another. */
  const char *branch;
  /* The JSON of the table's latest schema, as in a file schema/schema-N, which then is not read.
   * The caller vouches for it; one that is older than the snapshot is refused. If its option "type"
   * is "format-table", the location is a directory of plain files in key=value folders, which are
   * read with these columns, matched by name. */
  const char *schema;
  /* For paimon_table_reopen alone: another context, and so other file systems. */
  paimon_context *context;
  /* If not 0, a table opens even though its newest snapshot is damaged. It can then be described,
   * checked and rolled back, and whatever needs its rows or commits to it fails. */
  int64_t despite_damage;
} paimon_table_settings;

PAIMON_API paimon_status paimon_table_open_with(paimon_table **out, paimon_context *context,
                                                const char *location,
                                                const paimon_table_settings *settings,
                                                paimon_error *err);
/* Opens `table` again as it is now, with `settings`, which may be NULL, laid over those that it was
 * opened with; an option whose value is NULL drops that override. A format table from a catalog
 * refuses a schema, a branch and another context, since the catalog has settled those. */
PAIMON_API paimon_status paimon_table_reopen(paimon_table **out, const paimon_table *table,
                                             const paimon_table_settings *settings,
                                             paimon_error *err);

/* Such as "db.table" or "db.table$branch_b$files": the name in its catalog, or else what its path
 * suggests, with a database only if it lies in a folder NAME.db. */
PAIMON_API const char *paimon_table_name(const paimon_table *table);
/* A ROW of the columns. */
PAIMON_API const paimon_type *paimon_table_type(const paimon_table *table);
/* It rises with each change of the table's columns or options. */
PAIMON_API int64_t paimon_table_schema_id(const paimon_table *table);
/* Whether a field id means the same column in `table` as in `earlier`, which was opened before at
 * the same location. It need not, if the table was made anew or replaced between their two schemas.
 * Match their columns by name then. */
PAIMON_API paimon_status paimon_table_shares_ids(bool *out, const paimon_table *earlier,
                                                 const paimon_table *table, paimon_error *err);
/* 0 if there is none. */
PAIMON_API int64_t paimon_table_snapshot_id(const paimon_table *table);
/* The rows in its files, before merging and deletion vectors; -1 if the snapshot does not say. */
PAIMON_API int64_t paimon_table_stored_rows(const paimon_table *table);

typedef enum paimon_key {
  PAIMON_PRIMARY_KEY,
  PAIMON_PARTITION_KEY,
  PAIMON_SORT_KEY, /* The primary key without partition columns: the order within a bucket. */
} paimon_key;

/* The number of columns in a key; `*columns` are their positions in the table's type. */
PAIMON_API size_t paimon_table_key(const paimon_table *table, paimon_key key,
                                   const size_t **columns);

/* ---- Handles as bytes ---- */

/* Tables, builders, splits and commit messages serialize to bytes that another process can use,
 * with this release or any later one. They never hold credentials: the receiver reaches storage
 * through its own context. Damaged bytes fail with PAIMON_CORRUPT, those of another kind of handle
 * with PAIMON_INVALID, and those of a later release that this one cannot read with
 * PAIMON_UNSUPPORTED. Bytes name the files to read, so take them only from whom you would take a
 * path. The caller frees what it is given; a failure gives no bytes. */
typedef struct paimon_bytes {
  uint8_t *data;
  size_t size;
} paimon_bytes;

PAIMON_API void paimon_bytes_free(paimon_bytes *bytes);

/* Its location, overrides, schema and snapshot. A write's view with uncommitted rows is refused. */
PAIMON_API paimon_status paimon_table_serialize(paimon_bytes *out, const paimon_table *table,
                                                paimon_error *err);
/* The table at that schema and snapshot, whatever was committed since; bare files are listed again.
 * PAIMON_CONFLICT if another table has taken its place, or another snapshot that one's id. */
PAIMON_API paimon_status paimon_table_deserialize(paimon_table **out, paimon_context *context,
                                                  const void *bytes, size_t size,
                                                  paimon_error *err);

/* ---- Making and changing tables ---- */

/* Makes an empty table. `definition` lists, between commas, columns and then any PRIMARY KEY (...)
 * and PARTITIONED BY (...), as in docs/sql.md; `options` are stored in the schema. Both are
 * validated as Java validates them. PAIMON_EXISTS if there is a table at `location` already. */
PAIMON_API paimon_status paimon_table_create(paimon_context *context, const char *location,
                                             const char *definition, const paimon_option *options,
                                             size_t option_count, paimon_error *err);
/* Applies a change such as "ADD COLUMN note STRING" to the latest schema, and publishes the next.
 * `table` stays as it was. A change of type that would alter a stored value is PAIMON_INVALID;
 * finding that out may read the whole column. */
PAIMON_API paimon_status paimon_table_alter(const paimon_table *table, const char *change,
                                            paimon_error *err);

#ifdef __cplusplus
}
#endif

#endif
