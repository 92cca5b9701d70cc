#include "engine/read/file/short_partition.h"

#include "engine/meta/binary_row.h"
#include "engine/meta/paths/paths.h"

/* Fails unless the file lies in the folder that its partition's values name. */
static paimon_status check_presence(const pm_store *store, const pm_entry *entry,
                                    paimon_error *err) {
  pm_entry unsized = *entry;
  unsized.file.size = -1; /* Without a size, opening a remote file checks that it exists. */
  pm_file *file;
  const paimon_status status = pm_open_data(&file, store, &unsized, NULL, err);
  pm_release(file);
  return status != PAIMON_NOT_FOUND
             ? status
             : pm_within(status, err,
                         "pypaimon 1.4 or older may have recorded a wrong time as the partition of "
                         "'%s'",
                         entry->file.name);
}

paimon_status pm_lengthen_partition(const pm_live_file **live, pm_arena *arena,
                                    const pm_store *store, paimon_error *err) {
  const paimon_type *row = store->schema->partition_row;
  pm_live_file *copy = pm_arena_copy(arena, *live, sizeof *copy);
  pm_entry *entry = pm_arena_copy(arena, (*live)->entry, sizeof *entry);
  pm_value *values = PM_NEW(arena, pm_value, row->field_count);
  if (copy == NULL || entry == NULL || values == NULL) {
    return pm_no_memory(err);
  }
  PM_TRY(check_presence(store, entry, err));
  for (size_t i = 0; i < row->field_count; i++) {
    if (!pm_row_get_either(&values[i], entry->partition, i, row->fields[i].type)) {
      return PAIMON_OK; /* The error is reported when the column is read. */
    }
  }
  pm_buffer bytes = {0};
  pm_row_encode(&bytes, row, values);
  entry->partition = pm_arena_take(arena, &bytes);
  PM_ALLOCATED(entry->partition.data);
  copy->entry = entry;
  *live = copy;
  return PAIMON_OK;
}
