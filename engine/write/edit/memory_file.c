#include "engine/write/edit/memory_file.h"

#include "engine/write/files/data_writer.h"

typedef struct memory_file {
  pm_footer footer;
  const pm_schema *schema;
  const paimon_vector *records;
  int64_t group_starts[2];
} memory_file;

/* The column of that name, or NULL if the records lack it. */
static const paimon_vector *find_column(const memory_file *file, const char *name, size_t hint) {
  const size_t width = file->schema->row->field_count;
  size_t at = pm_type_find_name(file->schema->row, name, hint);
  if (at == PM_ABSENT) {
    at = width + (strcmp(name, "_SEQUENCE_NUMBER") == 0 ? PM_EXTRA_SEQUENCE : PM_EXTRA_KIND);
  }
  return at < file->records->child_count ? file->records->children[at] : NULL;
}

/* Returns the first row whose value is above `bound`, or also equal to it if `or_equal` is set. */
static int64_t first_beyond(const paimon_vector *sorted, const pm_value *bound, bool or_equal) {
  size_t low = 0;
  for (size_t high = sorted->length; low < high;) {
    const size_t middle = low + (high - low) / 2;
    const pm_value value = pm_vector_get(sorted, middle);
    if (pm_value_compare(sorted->layout, &value, bound) < (or_equal ? 0 : 1)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return (int64_t)low;
}

/* The records are sorted by key, so a filter on the key's first column is answered by bisection. */
static paimon_status prune(pm_ranges *rows, const pm_source *source, size_t group,
                           const pm_predicate *predicate, paimon_error *err) {
  const memory_file *file = (const memory_file *)source->footer;
  (void)group;
  if (file->schema->key.count == 0) {
    return PAIMON_OK;
  }
  const paimon_vector *first = file->records->children[file->schema->key.items[0]];
  const size_t column =
      pm_type_find_name(source->columns, file->schema->key_row->fields[0].name, 0);
  const pm_leaf *leaf = column == PM_ABSENT ? NULL : pm_predicate_required(predicate, column);
  if (leaf == NULL || pm_layout_is_real(first->layout)) {
    return PAIMON_OK;
  }
  pm_ranges kept = {0};
  for (const pm_interval *i = leaf->intervals; i < leaf->intervals + leaf->interval_count; i++) {
    pm_ranges_add(
        &kept, first_beyond(first, &i->low, true),
        i->high.null ? file->group_starts[1] : first_beyond(first, &i->high, i->high_open));
  }
  const paimon_status status = pm_ranges_intersect(rows, &kept, err);
  pm_ranges_release(&kept);
  return status;
}

/* Reading keeps no state, so the source itself serves as the reader. */
static paimon_status open_group(pm_group_reader **out, const pm_source *source, size_t group,
                                paimon_error *err) {
  (void)group;
  (void)err;
  *out = (pm_group_reader *)source;
  return PAIMON_OK;
}

static void close_group(pm_group_reader *reader) {
  (void)reader;
}

static paimon_status read_column(paimon_vector **out, pm_group_reader *reader, size_t column,
                                 const pm_window *window, paimon_error *err) {
  const pm_source *source = (const pm_source *)reader;
  const pm_field *field = &source->columns->fields[column];
  const paimon_vector *values =
      find_column((const memory_file *)source->footer, field->name, column);
  if (values == NULL) {
    return pm_vector_repeat(out, field->type, PM_NULL_VALUE,
                            window->picks != NULL ? window->pick_count : window->count, err);
  }
  PM_TRY(pm_vector_slice(out, values, (size_t)window->start, window->count, err));
  if (window->picks == NULL) {
    return PAIMON_OK;
  }
  paimon_vector *part = *out;
  const paimon_status status = pm_vector_take(out, part, window->picks, window->pick_count, err);
  pm_release(part);
  return status;
}

static const pm_format memory_format = {.name = "memory",
                                        .seeks = true,
                                        .prune = prune,
                                        .open_group = open_group,
                                        .read_column = read_column,
                                        .close_group = close_group};

static void memory_clear(void *self) {
  const memory_file *file = self;
  pm_release(file->schema);
  pm_release(file->records);
}

paimon_status pm_memory_file_new(pm_footer **out, const pm_schema *schema,
                                 const paimon_vector *records, paimon_error *err) {
  memory_file *file = pm_object_new(sizeof *file, memory_clear);
  *out = (pm_footer *)file;
  PM_ALLOCATED(file);
  file->schema = pm_retain(schema);
  file->records = pm_retain(records);
  file->group_starts[1] = (int64_t)records->length;
  file->footer.format = &memory_format;
  file->footer.group_count = 1;
  file->footer.group_starts = file->group_starts;
  return PAIMON_OK;
}
