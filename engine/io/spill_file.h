/* A temporary file for data that does not fit in memory. It is created by the first write, has no
 * name, and is gone once it is closed or the process ends. */
#pragma once

#include "engine/base/os/file.h"
#include "engine/data/vector/vector.h"

/* Initialise it with zeros and a `purpose`. Use it from one thread at a time, except that
 * several may read and discard while none appends. The child of a fork() shares the file with its
 * parent, which may discard any part, so the child can only close it. */
typedef struct pm_spill_file {
  const char *purpose; /* Completes "the temporary file for ..." in messages. */
  bool is_open;
  unsigned fork_depth; /* paimon_os_fork_depth() in the process that created it. */
  pm_os_handle handle;
  uint64_t size; /* Where the next write goes. */
} pm_spill_file;

typedef struct pm_spilled {
  uint64_t offset;
  uint64_t size;
} pm_spilled;

paimon_status pm_spill_append(pm_spill_file *file, pm_slice bytes, paimon_error *err);
paimon_status pm_spill_read(void *to, const pm_spill_file *file, pm_spilled range,
                            paimon_error *err);
/* Frees the disk space of bytes that will not be read again, if the system can. */
void pm_spill_discard(const pm_spill_file *file, pm_spilled range);
void pm_spill_close(pm_spill_file *file);

/* Appends `count` rows of `vector`, from `start` on, and says where they are. */
paimon_status pm_spill_rows(pm_spilled *out, pm_spill_file *file, const paimon_vector *vector,
                            size_t start, size_t count, paimon_error *err);
/* Reads back what pm_spill_rows wrote, and frees its disk space. The caller releases `*out`. */
paimon_status pm_spill_take_rows(paimon_vector **out, const pm_spill_file *file, pm_spilled range,
                                 paimon_error *err);
