#include "engine/format/registry.h"

#include <stdio.h>

#include "engine/base/os/system.h"

/* To register a format, add it to both lists. */
extern const pm_format pm_parquet_format, pm_orc_format, pm_avro_format, pm_mosaic_format,
    pm_blob_format;
static const pm_format *const formats[] = {&pm_parquet_format, &pm_orc_format, &pm_avro_format,
                                           &pm_mosaic_format, &pm_blob_format};

static const pm_format *find(pm_slice name) {
  for (size_t i = 0; i < PM_COUNT(formats); i++) {
    if (pm_slice_is(name, formats[i]->name) || pm_same_word(name, formats[i]->name)) {
      return formats[i];
    }
  }
  return NULL;
}

const pm_format *pm_format_named(const char *name) {
  return find(pm_trim(pm_slice_of(name)));
}

const pm_format *pm_format_of_file(const char *file_name) {
  const char *dot = strrchr(file_name, '.');
  return dot == NULL ? NULL : find(pm_slice_of(dot + 1));
}

paimon_status pm_format_for_writing(const pm_format **out, const char *name, paimon_error *err) {
  *out = pm_format_named(name);
  if (*out == NULL || (*out)->writer == NULL) {
    return pm_unsupported(err, "writing the file format '%s' is not supported", name);
  }
  return PAIMON_OK;
}

static bool has_magic(const uint8_t *bytes, size_t size, const char *magic, bool at_end) {
  const size_t length = magic != NULL ? strlen(magic) : SIZE_MAX;
  return length <= size && memcmp(at_end ? bytes + size - length : bytes, magic, length) == 0;
}

paimon_status pm_format_recognize(const pm_format **out, pm_file *file, paimon_error *err) {
  uint8_t head[8];
  uint8_t tail[8];
  const size_t size = PM_MIN(file->size, sizeof head);
  PM_TRY(pm_file_read(file, head, 0, size, err));
  PM_TRY(pm_file_read(file, tail, file->size - size, size, err));
  for (size_t i = 0; i < PM_COUNT(formats); i++) {
    if (has_magic(head, size, formats[i]->head, false) ||
        has_magic(tail, size, formats[i]->tails[0], true) ||
        has_magic(tail, size, formats[i]->tails[1], true)) {
      *out = formats[i];
      return PAIMON_OK;
    }
  }
  return pm_corrupt(err, "not a %s file, or cut short", pm_format_titles(PM_HOLDS_ROWS).text);
}

pm_format_list pm_format_titles(pm_format_content content) {
  size_t last = PM_COUNT(formats) - 1;
  while (last > 0 && !pm_format_holds(formats[last], content)) {
    last--;
  }
  pm_format_list list = {""};
  for (size_t i = 0; i <= last; i++) {
    if (pm_format_holds(formats[i], content)) {
      const size_t used = strlen(list.text);
      const char *separator = i == last ? " or " : ", ";
      (void)snprintf(list.text + used, sizeof list.text - used, "%s%s", used == 0 ? "" : separator,
                     formats[i]->title);
    }
  }
  return list;
}

bool pm_options_set_block_size(const pm_options *options) {
  for (size_t i = 0; i < PM_COUNT(formats); i++) {
    const pm_format_writer *writer = formats[i]->writer;
    if (writer != NULL && writer->block_size_option != NULL &&
        pm_opt_given(options, *writer->block_size_option) != NULL) {
      return true;
    }
  }
  return pm_opt_given(options, PM_OPT_FILE_BLOCK_SIZE) != NULL;
}

bool pm_table_formats_may_change(const pm_options *options, const paimon_type *type) {
  for (size_t i = 0; i < PM_COUNT(formats); i++) {
    if (!pm_format_may_change(formats[i], type)) {
      continue;
    }
    const char *by_level = pm_opt_given(options, PM_OPT_FILE_FORMAT_PER_LEVEL);
    if (pm_opt_is(options, PM_OPT_FILE_FORMAT, formats[i]->name) ||
        (by_level != NULL && pm_strcasestr(by_level, formats[i]->name) != NULL)) {
      return true;
    }
  }
  return false;
}
