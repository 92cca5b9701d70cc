/* Databases and their tables. The conventions are those of paimon.h. */
#ifndef PAIMONLITE_PAIMON_CATALOG_H
#define PAIMONLITE_PAIMON_CATALOG_H

#include "paimon_table.h"

#ifdef __cplusplus
extern "C" {
#endif

/* May be shared between threads. */
typedef struct paimon_catalog paimon_catalog;

/* `location` is the path or URL of a warehouse, which need not exist yet, or the http(s) URL of a
 * REST catalog; see docs/catalogs.md. */
PAIMON_API paimon_status paimon_catalog_open(paimon_catalog **out, paimon_context *context,
                                             const char *location, paimon_error *err);
PAIMON_API void paimon_catalog_free(paimon_catalog *catalog);

/* A sorted list. */
typedef struct paimon_names paimon_names;

PAIMON_API size_t paimon_names_count(const paimon_names *names);
/* NULL past the last. */
PAIMON_API const char *paimon_names_at(const paimon_names *names, size_t index);
PAIMON_API void paimon_names_free(paimon_names *names);

/* Below, what is absent is PAIMON_NOT_FOUND and what is there already is PAIMON_EXISTS. A name that
 * is blank, "." or "..", or has a slash, a backslash or a control character, is PAIMON_INVALID. */

typedef enum paimon_catalog_flag {
  PAIMON_IF_NOT_EXISTS = 1, /* Creating what is there changes nothing, and succeeds. */
  PAIMON_IF_EXISTS = 2,     /* So does dropping what is not. */
  PAIMON_CASCADE = 4,       /* A database is dropped with all that it holds. */
} paimon_catalog_flag;

PAIMON_API paimon_status paimon_catalog_list_databases(paimon_names **out, paimon_catalog *catalog,
                                                       paimon_error *err);
PAIMON_API paimon_status paimon_catalog_create_database(paimon_catalog *catalog,
                                                        const char *database, uint32_t flags,
                                                        paimon_error *err);
/* Succeeds if the database exists. */
PAIMON_API paimon_status paimon_catalog_get_database(paimon_catalog *catalog, const char *database,
                                                     paimon_error *err);
/* Without PAIMON_CASCADE, one that is not empty is PAIMON_INVALID. */
PAIMON_API paimon_status paimon_catalog_drop_database(paimon_catalog *catalog, const char *database,
                                                      uint32_t flags, paimon_error *err);

PAIMON_API paimon_status paimon_catalog_list_tables(paimon_names **out, paimon_catalog *catalog,
                                                    const char *database, paimon_error *err);
/* As paimon_table_create, in a database that exists. */
PAIMON_API paimon_status paimon_catalog_create_table(paimon_catalog *catalog, const char *database,
                                                     const char *table, const char *definition,
                                                     const paimon_option *options,
                                                     size_t option_count, uint32_t flags,
                                                     paimon_error *err);
/* As paimon_table_open. `table` may end in $branch_NAME, in the $name of a system table, or both.
 */
PAIMON_API paimon_status paimon_catalog_get_table(paimon_table **out, paimon_catalog *catalog,
                                                  const char *database, const char *table,
                                                  const paimon_option *options, size_t option_count,
                                                  paimon_error *err);
/* Deletes the table with its data. In a warehouse, that is its directory alone: files on external
 * paths, and whatever a symbolic link leads to, stay. */
PAIMON_API paimon_status paimon_catalog_drop_table(paimon_catalog *catalog, const char *database,
                                                   const char *table, uint32_t flags,
                                                   paimon_error *err);

#ifdef __cplusplus
}
#endif

#endif
