/* Finding the data files of a directory, and the key=value folders that they lie in. */
#pragma once

#include "engine/io/fs.h"

enum { PM_MOST_FOLDER_KEYS = 16 };

/* The key=value folders above a file, with their escapes undone. */
typedef struct pm_folders {
  const char *keys[PM_MOST_FOLDER_KEYS];
  pm_slice values[PM_MOST_FOLDER_KEYS];
  size_t depth;
} pm_folders;

typedef struct pm_bare_file {
  const char *path;
  int64_t size;
  const char *version; /* As in pm_directory_entry; may be NULL. */
  pm_folders folders;
  int64_t schema_id; /* Left 0, for the caller to set. */
} pm_bare_file;

/* The caller sets all but `files`, and releases that. */
typedef struct pm_bare_search {
  const pm_fs *fs;
  const char *root; /* A directory, or one file. */
  pm_arena *arena;
  bool has_schema; /* A format table, which may keep it in schema/, and may have no directory. */
  pm_buffer files; /* Of pm_bare_file, folder by folder in the order of their names. */
} pm_bare_search;

/* Passes over empty files, the markers that stand for folders in an object store, and names that
 * start with a dot or an underscore. Refuses a folder that is not key=value, with advice, and the
 * directory of a Delta Lake, Iceberg or Hudi table. */
paimon_status pm_bare_search_run(pm_bare_search *search, paimon_error *err);
