/* A write builder holds what the writes and the commit of one job have in common. */
#pragma once

#include "engine/read/table.h"
#include "engine/write/commit/commit.h"
#include "engine/write/commit/message.h"

/* Reference-counted (engine/base/object.h). */
struct paimon_write_builder {
  pm_object object;
  const paimon_table *table;
  char *user;   /* The "commit user": the job's name, which each of its snapshots records. */
  bool streams; /* Whether the job commits many times. A batch job commits once. */
  /* NULL unless the job overwrites. A write or commit keeps the value that it was created with. */
  const pm_overwrite *overwrite;
};
