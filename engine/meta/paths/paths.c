#include "engine/meta/paths/paths.h"

#include "engine/data/text/java_string.h"
#include "engine/data/text/java_text.h"
#include "engine/meta/binary_row.h"

static void append_escaped(pm_buffer *out, pm_slice text) {
  for (size_t i = 0; i < text.size; i++) {
    const uint8_t byte = text.data[i];
    if (byte < 0x20 || byte == 0x7F || strchr("\"#%'*/:=?\\{}[]^", byte) != NULL) {
      pm_buffer_format(out, "%%%02X", byte);
    } else {
      pm_buffer_byte(out, byte);
    }
  }
}

paimon_status pm_partition_text(pm_buffer *out, const pm_store *store, pm_slice partition,
                                size_t index, paimon_error *err) {
  const pm_field *field = &store->schema->partition_row->fields[index];
  const bool legacy = store->settings.legacy_partition_names;
  pm_value value;
  if (!pm_row_get_either(&value, partition, index, field->type)) {
    return pm_corrupt(err, "a manifest of '%s' holds a malformed partition", store->path);
  }
  if (!value.null) {
    if (legacy && field->type->layout == PAIMON_LAYOUT_BYTES && !pm_type_is_string(field->type)) {
      return pm_unsupported(err,
                            "the binary partition column '%s' is not supported with "
                            "partition.legacy-name, which does not give it a stable folder name",
                            field->name);
    }
    (legacy ? pm_java_to_string : pm_java_cast_string)(out, field->type, &value);
  }
  if (pm_java_is_blank(pm_buffer_slice(out))) {
    out->size = 0;
    pm_buffer_text(out, pm_opt_text(&store->options, PM_OPT_PARTITION_DEFAULT_NAME));
  }
  return pm_buffer_check(out, err);
}

paimon_status pm_path_of_partition(pm_buffer *out, const pm_store *store, pm_slice partition,
                                   paimon_error *err) {
  const paimon_type *columns = store->schema->partition_row;
  pm_buffer text = {0};
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; status == PAIMON_OK && i < columns->field_count; i++) {
    text.size = 0;
    status = pm_partition_text(&text, store, partition, i, err);
    append_escaped(out, pm_slice_of(columns->fields[i].name));
    pm_buffer_byte(out, '=');
    append_escaped(out, pm_buffer_slice(&text));
    pm_buffer_byte(out, '/');
  }
  pm_buffer_release(&text);
  return status;
}

void pm_path_of_data_root(pm_buffer *out, const pm_store *store) {
  const char *folder = pm_opt_given(&store->options, PM_OPT_DATA_FILE_PATH_DIRECTORY);
  if (folder == NULL || folder[0] != '/') {
    pm_buffer_text(out, store->path);
    pm_buffer_byte(out, '/');
  }
  if (folder != NULL) {
    pm_buffer_format(out, "%s/", folder);
  }
}

void pm_path_add_bucket(pm_buffer *out, int32_t bucket) {
  if (bucket == PM_BUCKET_POSTPONE) {
    pm_buffer_text(out, "bucket-postpone/");
  } else {
    pm_buffer_format(out, "bucket-%d/", bucket);
  }
}

paimon_status pm_path_of_bucket(pm_buffer *out, const pm_store *store, pm_slice partition,
                                int32_t bucket, paimon_error *err) {
  pm_path_of_data_root(out, store);
  PM_TRY(pm_path_of_partition(out, store, partition, err));
  pm_path_add_bucket(out, bucket);
  return pm_buffer_check(out, err);
}

paimon_status pm_path_of_data(pm_buffer *out, const pm_store *store, const pm_entry *entry,
                              const char *name, paimon_error *err) {
  const char *external = entry->file.external_path;
  if (external == NULL) {
    PM_TRY(pm_path_of_bucket(out, store, entry->partition, entry->bucket, err));
    pm_buffer_text(out, name != NULL ? name : entry->file.name);
  } else if (name == NULL) {
    pm_buffer_text(out, external);
  } else {
    const char *slash = strrchr(external, '/');
    pm_buffer_append(out, external, slash == NULL ? 0 : (size_t)(slash + 1 - external));
    pm_buffer_text(out, name);
  }
  return pm_buffer_check(out, err);
}

paimon_status pm_path_of_index(pm_buffer *out, const pm_store *store, const pm_index_entry *entry,
                               paimon_error *err) {
  if (entry->external_path != NULL) {
    pm_buffer_text(out, entry->external_path);
  } else if (store->settings.indexes_beside_data) {
    PM_TRY(pm_path_of_bucket(out, store, entry->partition, entry->bucket, err));
    pm_buffer_text(out, entry->name);
  } else {
    pm_buffer_format(out, "%s/index/%s", store->path, entry->name);
  }
  return pm_buffer_check(out, err);
}

const char *pm_path_extension(const char *name) {
  const char *dot = strrchr(name, '.');
  return dot == NULL ? "" : dot + 1;
}
