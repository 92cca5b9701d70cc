/* Databases and their tables. The conventions are those of paimon.h. */
#ifndef PAIMONLITE_PAIMON_CATALOG_H
#define PAIMONLITE_PAIMON_CATALOG_H

#include "paimon_table.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct paimon_names paimon_names;

/* The sorted names of the databases in a warehouse directory, or of the tables in `database`. */
PAIMON_API paimon_status paimon_catalog_list(paimon_names **out, paimon_context *context,
                                             const char *warehouse, const char *database,
                                             paimon_error *err);
PAIMON_API size_t paimon_names_count(const paimon_names *names);
PAIMON_API const char *paimon_names_at(const paimon_names *names, size_t index);
PAIMON_API void paimon_names_free(paimon_names *names);

/* The name of a system table, without the $; NULL past the last. */
PAIMON_API const char *paimon_system_table_name(size_t index);

#ifdef __cplusplus
}
#endif

#endif
