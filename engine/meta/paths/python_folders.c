#include "engine/meta/paths/python_folders.h"

#include "engine/data/text/python_text.h"
#include "engine/meta/binary_row.h"
#include "engine/meta/paths/paths.h"

/* Up to 1.3, pypaimon knew neither `partition.default-name` nor `data-file.path-directory`. */
typedef enum release { FROM_1_4, UP_TO_1_3, RELEASE_COUNT } release;

/* Appends "k=v/" for each column. False if the partition is malformed. */
static bool spell_partition(pm_buffer *out, const pm_store *store, pm_slice partition, release by) {
  const paimon_type *row = store->schema->partition_row;
  for (size_t i = 0; i < row->field_count; i++) {
    const paimon_type *type = row->fields[i].type;
    pm_value value;
    if (!pm_row_get_either(&value, partition, i, type)) {
      return false;
    }
    pm_buffer_text(out, row->fields[i].name);
    pm_buffer_byte(out, '=');
    if (by == FROM_1_4 &&
        (value.null || (pm_type_is_string(type) && pm_python_is_blank(value.bytes)))) {
      pm_buffer_text(out, pm_opt_text(&store->options, PM_OPT_PARTITION_DEFAULT_NAME));
    } else {
      pm_python_str(out, type, &value);
    }
    pm_buffer_byte(out, '/');
  }
  return true;
}

/* Gives NULL if an unescaped value contains a NUL, or a ".." that would lead out of its folder. */
static paimon_status spell_folder(const char **out, pm_arena *arena, const pm_store *store,
                                  pm_slice partition, int32_t bucket, release by,
                                  paimon_error *err) {
  pm_buffer path = {0};
  if (by == FROM_1_4) {
    pm_path_of_data_root(&path, store);
  } else {
    pm_buffer_format(&path, "%s/", store->path);
  }
  const size_t root = path.size;
  const bool spelled = spell_partition(&path, store, partition, by);
  pm_path_add_bucket(&path, bucket);
  const pm_slice copy = pm_arena_take(arena, &path);
  const char *text = (const char *)copy.data;
  PM_ALLOCATED(text);
  const bool usable =
      spelled && strlen(text) == copy.size && strstr(text + root - 1, "/../") == NULL;
  *out = usable ? text : NULL;
  return PAIMON_OK;
}

paimon_status pm_python_folders(pm_names *out, pm_arena *arena, const pm_store *store,
                                pm_slice partition, int32_t bucket, paimon_error *err) {
  *out = (pm_names){0};
  if (store->schema->partition.count == 0 || store->listing != NULL) {
    return PAIMON_OK;
  }
  PM_ALLOCATED(out->items = PM_NEW(arena, const char *, RELEASE_COUNT));
  pm_buffer java = {0};
  paimon_status status = pm_path_of_bucket(&java, store, partition, bucket, err);
  /* For some partitions we cannot compute Java's folder, but can compute pypaimon's. */
  PM_STEP(status == PAIMON_UNSUPPORTED ? PAIMON_OK : status);
  for (release by = FROM_1_4; by < RELEASE_COUNT; by++) {
    const char *folder;
    PM_STEP(spell_folder(&folder, arena, store, partition, bucket, by, err));
    if (folder != NULL && !pm_slice_is(pm_buffer_slice(&java), folder) &&
        !pm_names_contain(out, folder)) {
      out->items[out->count++] = folder;
    }
  }

done:
  pm_buffer_release(&java);
  return status;
}
