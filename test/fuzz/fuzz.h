/* Fuzz targets. Each feeds bytes to one parser and uses what comes out, as the engine would. Any
 * status is fine; a crash, a hang, a leak or a sanitizer's report is a finding. */
#ifndef PAIMON_TEST_FUZZ_FUZZ_H
#define PAIMON_TEST_FUZZ_FUZZ_H

#include "engine/data/predicate/predicate.h"
#include "paimonlite/paimon.h"

/* The only local files that a target can reach. It runs in test/, so inputs work in any checkout.
 */
#define FUZZ_FIXTURES "/proc/self/cwd/fixtures/"

/* `arena` is released afterwards. */
typedef void fuzz_target(pm_slice input, pm_arena *arena);

fuzz_target fuzz_parquet, fuzz_orc, fuzz_avro, fuzz_mosaic, fuzz_manifest, fuzz_file_index,
    fuzz_deletions, fuzz_binary_row, fuzz_variant, fuzz_value, fuzz_metadata, fuzz_definition,
    fuzz_written_columns, fuzz_arguments, fuzz_sql, fuzz_serialized, fuzz_s3, fuzz_rest;

/* libFuzzer's entry points. The environment's FUZZ_TARGET names the target. */
int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* ---- support.c ---- */

extern paimon_error fuzz_error;
#define ERR (&fuzz_error)

/* Aborts unless `holds`. */
void fuzz_require(bool holds, const char *what);
/* Takes all up to the next `separator`, which it drops, from the front of `rest`. */
pm_slice fuzz_take(pm_slice *rest, const char *separator);
const char *fuzz_text(pm_arena *arena, pm_slice bytes);
/* Such as "ROW<a INT>", which must be valid. */
const paimon_type *fuzz_type(pm_arena *arena, const char *text);
/* Looks at the bytes of the first rows. */
void fuzz_use(const paimon_vector *vector, const paimon_type *type);
/* A point, a range or NULL by `variant`, on a column of `row`; NULL if that is nested. */
const pm_predicate *fuzz_predicate(pm_arena *arena, const paimon_type *row, size_t column,
                                   size_t variant);
/* With no workers, and with made-up credentials so that none are looked for. */
paimon_context *fuzz_context(void);
/* Reads the first rows of a scan. */
void fuzz_read(const paimon_read_builder *builder, const paimon_scan *scan);

/* ---- confine.c ---- */

/* The replies to the coming requests, between lines of "----": each a code, a line break, headers,
 * an empty line and a body. They are borrowed. No request ever leaves the process. */
void fuzz_set_replies(pm_slice replies);

#endif
