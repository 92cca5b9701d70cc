/* The arguments of CREATE VIRTUAL TABLE ... USING paimon(...). */
#pragma once

#include "ext/host.h"

/* Zero-initialised is empty. It owns its strings. */
typedef struct arguments {
  char *location;         /* A URL, or an absolute path. */
  paimon_option *options; /* Paimon's, with our short names spelled out. */
  bool *quoted;           /* Whether each one's key was. */
  size_t option_count;
  char *definition; /* Columns and keys, or NULL. */
  char *columns;    /* The `columns` option, or NULL. */
  bool exact_decimals;
  bool readonly;
  int32_t shard;
  int32_t shard_count; /* 0 for the whole table. */
} arguments;

/* `database_file` is that of the schema that holds the table; NULL or empty if it has none. The
 * caller releases `out` even on failure. */
paimon_status arguments_parse(arguments *out, const char *database_file, int count,
                              const char *const *texts, paimon_error *err);
void arguments_release(arguments *args);

void arguments_swap_options(arguments *args, size_t a, size_t b);
/* Drops all but the first `count` options. */
void arguments_keep_options(arguments *args, size_t count);
