/* Parses the arguments of CREATE VIRTUAL TABLE ... USING paimon(...). */
#pragma once

#include "ext/host.h"

/* It owns its strings. All zeros is empty. */
typedef struct arguments {
  char *location; /* A URL, or an absolute path. */
  /* Options for the engine. Short names such as `tag` have been expanded. */
  paimon_option *options;
  bool *quoted; /* Whether each key was in quotes. Only then may an unknown key be stored. */
  size_t option_count;
  char *definition; /* The definitions of columns and keys, or NULL. */
  char *columns;    /* The `columns` option, or NULL. */
  bool exact_decimals;
  bool readonly;
  int32_t shard;
  int32_t shard_count; /* 0 if the whole table is read. */
} arguments;

/* `out` must be all zeros, and a failure leaves it so. `database_file` is the file of the SQLite
 * schema that holds the table; it is NULL or empty if there is no file. */
paimon_status arguments_parse(arguments *out, const char *database_file, int count,
                              const char *const *texts, paimon_error *err);
void arguments_release(arguments *args);

void arguments_swap_options(arguments *args, size_t a, size_t b);
void arguments_keep_options(arguments *args, size_t count);
