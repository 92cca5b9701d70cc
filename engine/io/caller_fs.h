/* A caller's paimon_fs as a pm_fs. */
#pragma once

#include "engine/io/fs.h"
#include "paimonlite/paimon_fs.h"

/* Shared (engine/base/object.h). */
typedef struct pm_caller_fs {
  pm_object object;
  pm_fs fs;
  paimon_fs given;
  uint64_t salt;             /* Two file systems may give one URL different contents. */
  struct pm_caller_fs *next; /* Owned. */
  char scheme[];
} pm_caller_fs;

paimon_status pm_caller_fs_new(pm_caller_fs **out, const char *scheme, const paimon_fs *given,
                               paimon_error *err);
