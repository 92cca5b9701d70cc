/* Finds the data files under a directory, and the key=value folders that they are in. */
#pragma once

#include "engine/io/fs.h"

enum { PM_MOST_FOLDER_KEYS = 16 };

/* The key=value folders above a file, with percent escapes decoded. */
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
  int64_t schema_id; /* The search leaves this 0, for the caller to set. */
} pm_bare_file;

/* The caller sets every member except `files`, and releases `files` afterwards. */
typedef struct pm_bare_search {
  const pm_fs *fs;
  const char *root; /* A directory, or one file. */
  pm_arena *arena;
  bool has_schema; /* The columns are declared, so `root` may be missing or contain schema/. */
  pm_buffer files; /* Of pm_bare_file, folder by folder in the order of their names. */
} pm_bare_search;

/* Skips empty files, the marker objects that stand for folders in an object store, and names that
 * start with a dot, or with an underscore unless they are key=value. Fails on a folder that is not
 * key=value, and on the directory of a Delta Lake, Iceberg or Hudi table. */
paimon_status pm_bare_search_run(pm_bare_search *search, paimon_error *err);
