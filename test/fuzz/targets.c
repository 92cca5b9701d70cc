#include <stdlib.h>

#include "test/fuzz/fuzz.h"

/* fuzz.mk reads the names from here. */
static const struct {
  const char *name;
  fuzz_target *run;
} targets[] = {
    {"parquet", fuzz_parquet},
    {"orc", fuzz_orc},
    {"avro", fuzz_avro},
    {"mosaic", fuzz_mosaic},
    {"manifest", fuzz_manifest},
    {"file_index", fuzz_file_index},
    {"deletions", fuzz_deletions},
    {"binary_row", fuzz_binary_row},
    {"variant", fuzz_variant},
    {"value", fuzz_value},
    {"metadata", fuzz_metadata},
    {"definition", fuzz_definition},
    {"written_columns", fuzz_written_columns},
    {"arguments", fuzz_arguments},
    {"sql", fuzz_sql},
    {"serialized", fuzz_serialized},
    {"s3", fuzz_s3},
    {"rest", fuzz_rest},
};

static fuzz_target *chosen;

int LLVMFuzzerInitialize(int *count, char ***arguments) {
  (void)count;
  (void)arguments;
  const char *name = getenv("FUZZ_TARGET");
  for (size_t i = 0; name != NULL && i < PM_COUNT(targets); i++) {
    chosen = strcmp(name, targets[i].name) == 0 ? targets[i].run : chosen;
  }
  fuzz_require(chosen != NULL, "FUZZ_TARGET names a target");
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  pm_arena arena = {0};
  chosen((pm_slice){data, size}, &arena);
  fuzz_set_replies((pm_slice){0});
  pm_arena_release(&arena);
  return 0;
}
