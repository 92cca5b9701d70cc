#include "engine/read/table.h"

#include "engine/base/os/system.h"
#include "engine/data/type/type_text.h"
#include "engine/meta/catalog/catalog_table.h"
#include "engine/scan/incremental.h"
#include "engine/scan/overlay.h"
#include "engine/scan/startup.h"
#include "paimonlite/paimon_catalog.h"
#include "paimonlite/sys/definition.h"

static const struct {
  const char *name;
  pm_table_view view;
} data_views[] = {{"audit_log", PM_VIEW_AUDIT_LOG},
                  {"binlog", PM_VIEW_BINLOG},
                  {"changes", PM_VIEW_CHANGES},
                  {"ro", PM_VIEW_READ_OPTIMIZED},
                  {"row_tracking", PM_VIEW_ROW_TRACKING}};

const char *paimon_system_table_name(size_t index) {
  if (index < PM_COUNT(data_views)) {
    return data_views[index].name;
  }
  const pm_system_table *system = pm_system_table_at(index - PM_COUNT(data_views));
  return system == NULL ? NULL : system->name;
}

paimon_status pm_table_choose_view(paimon_table *table, const char *name, paimon_error *err) {
  pm_buffer known = {0};
  const char *candidate;
  for (size_t i = 0; (candidate = paimon_system_table_name(i)) != NULL; i++) {
    if (pm_same_word(pm_slice_of(name), candidate)) {
      const bool is_data = i < PM_COUNT(data_views);
      table->view = is_data ? data_views[i].view : PM_VIEW_METADATA;
      table->system = is_data ? NULL : pm_system_table_at(i - PM_COUNT(data_views));
      break;
    }
    pm_buffer_format(&known, "%s$%s", i == 0 ? "" : ", ", candidate);
  }
  const char *list = pm_buffer_string(&known);
  const paimon_status status =
      candidate != NULL
          ? PAIMON_OK
          : pm_fail(err, PAIMON_NOT_FOUND, "the system table '$%s' is not supported; there are %s",
                    name, list != NULL ? list : "others");
  pm_buffer_release(&known);
  return status;
}

const char *pm_table_view_name(const paimon_table *table) {
  for (size_t i = 0; i < PM_COUNT(data_views); i++) {
    if (data_views[i].view == table->view) {
      return data_views[i].name;
    }
  }
  return table->system != NULL ? table->system->name : NULL;
}

typedef struct layout {
  pm_field *fields;
  size_t *slots;
  size_t count;
} layout;

static void add_column(layout *l, pm_field field, size_t slot) {
  l->fields[l->count] = field;
  l->slots[l->count++] = slot;
}

static paimon_status check_view(const paimon_table *table, paimon_error *err) {
  if (table->view == PM_VIEW_ROW_TRACKING && !table->store->settings.row_tracking) {
    return pm_invalid(err, "'%s' has no $row_tracking: row-tracking.enabled is off",
                      table->store->path);
  }
  if (table->view == PM_VIEW_CHANGES && pm_is_incremental(table->store)) {
    return pm_invalid(err, "$changes takes no incremental-between; filter on _snapshot_id");
  }
  if (table->view != PM_VIEW_CHANGES && table->view != PM_VIEW_METADATA) {
    PM_TRY(pm_startup_check_batch(table->store, err));
  }
  if (table->view == PM_VIEW_BINLOG && pm_is_incremental(table->store)) {
    return pm_unsupported(err, "$binlog with incremental-between is not supported; use $audit_log");
  }
  return PAIMON_OK;
}

static paimon_status lay_out(paimon_table *table, paimon_error *err) {
  const pm_store *store = table->store;
  const paimon_type *row = store->schema->row;
  pm_arena *arena = &table->arena;
  const pm_field sequence = {
      .name = "_SEQUENCE_NUMBER", .type = &pm_type_bigint, .id = INT32_MAX - 1};
  layout l = {PM_NEW(arena, pm_field, row->field_count + 2),
              PM_NEW(arena, size_t, row->field_count + 2), 0};
  PM_ALLOCATED(l.fields);
  PM_ALLOCATED(l.slots);
  if (table->view == PM_VIEW_CHANGES) {
    add_column(&l, (pm_field){.name = "_snapshot_id", .type = &pm_type_bigint, .id = INT32_MAX - 6},
               PM_SLOT_SNAPSHOT);
    add_column(&l, (pm_field){.name = "_row_kind", .type = &pm_type_string, .id = INT32_MAX - 4},
               PM_SLOT_KIND);
  }
  if (table->view == PM_VIEW_AUDIT_LOG || table->view == PM_VIEW_BINLOG) {
    add_column(&l, (pm_field){.name = "rowkind", .type = &pm_type_string, .id = INT32_MAX - 4},
               PM_SLOT_KIND);
    if (pm_opt_is(&store->options, PM_OPT_TABLE_READ_SEQUENCE_NUMBER_ENABLED, "true")) {
      add_column(&l, sequence, PM_SLOT_SEQUENCE);
    }
  }
  for (size_t i = 0; i < row->field_count; i++) {
    pm_field field = row->fields[i];
    if (table->view == PM_VIEW_BINLOG) {
      PM_ALLOCATED(field.type =
                       pm_type_array(arena, pm_type_with_nullable(arena, field.type, true)));
    }
    add_column(&l, field, i);
  }
  if (table->view == PM_VIEW_ROW_TRACKING) {
    add_column(&l, (pm_field){.name = "_ROW_ID", .type = &pm_type_bigint, .id = INT32_MAX - 5},
               PM_SLOT_ROW_ID);
    add_column(&l, sequence, PM_SLOT_SEQUENCE);
  }
  table->slots = l.slots;
  PM_ALLOCATED(table->type = pm_type_row(arena, l.fields, l.count));
  return PAIMON_OK;
}

/* Names a table that was opened by its path as Java does: "db.table" if its parent is "db.db". */
static const char *name_by_path(pm_arena *arena, const paimon_table *table) {
  const char *in_catalog = pm_catalog_location(&table->store->branch);
  const char *path = in_catalog != NULL ? in_catalog : table->store->path;
  const char *slash = strrchr(path, '/');
  const char *folder = slash == NULL ? NULL : pm_memrchr(path, '/', (size_t)(slash - path));
  folder = folder == NULL ? path : folder + 1;
  const bool in_database = slash != NULL && slash - folder > 3 && memcmp(slash - 3, ".db", 3) == 0;
  const char *branch = table->store->branch.name;
  const bool is_main = strcmp(branch, "main") == 0;
  const char *view = pm_table_view_name(table);
  return pm_arena_format(arena, "%.*s%s%s%s%s%s%s", in_database ? (int)(slash - folder - 3) : 0,
                         folder, in_database ? "." : "", slash == NULL ? path : slash + 1,
                         is_main ? "" : "$branch_", is_main ? "" : branch, view == NULL ? "" : "$",
                         view == NULL ? "" : view);
}

paimon_status pm_table_describe(paimon_table *table, paimon_error *err) {
  if (table->name == NULL) {
    PM_ALLOCATED(table->name = name_by_path(&table->arena, table));
  }
  if (table->view != PM_VIEW_METADATA) {
    PM_TRY(check_view(table, err));
    return lay_out(table, err);
  }
  pm_slice text = pm_slice_of(table->system->columns);
  int32_t next_id = 0;
  return pm_type_parse(&table->type, &table->arena, &text, &next_id, false, err);
}

static void table_clear(void *self) {
  paimon_table *table = self;
  pm_release(table->directory);
  pm_release(table->store);
  pm_release(table->fallback);
  pm_release(table->since);
  pm_arena_release(&table->arena);
}

paimon_status pm_table_new(paimon_table **out, paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, table_clear));
  return PAIMON_OK;
}

paimon_status pm_table_of_store(paimon_table **out, const pm_store *store, const pm_store *fallback,
                                paimon_error *err) {
  PM_TRY(pm_table_new(out, err));
  (*out)->store = pm_retain(store);
  (*out)->fallback = pm_retain(fallback);
  return pm_release_if_failed(out, pm_table_describe(*out, err));
}

paimon_status pm_table_since(paimon_table **out, const paimon_table *table,
                             const pm_snapshot *since, paimon_error *err) {
  PM_TRY(pm_table_new(out, err));
  (*out)->store = pm_retain(table->store);
  (*out)->since = pm_retain(since);
  (*out)->view = PM_VIEW_CHANGES;
  return pm_release_if_failed(out, pm_table_describe(*out, err));
}

const pm_field *pm_retyped_field(const paimon_type *then, const paimon_type *now) {
  for (size_t i = 0; i < then->field_count; i++) {
    const size_t at = pm_type_find_id(now, then->fields[i].id, i);
    if (at != PM_ABSENT && !pm_type_equal(then->fields[i].type, now->fields[at].type)) {
      return &then->fields[i];
    }
  }
  return NULL;
}

void paimon_table_free(paimon_table *table) {
  pm_release(table);
}

const char *paimon_table_name(const paimon_table *table) {
  return table->name;
}

const paimon_type *paimon_table_type(const paimon_table *table) {
  return table->type;
}

int64_t paimon_table_schema_id(const paimon_table *table) {
  return table->store->schema->id;
}

int64_t paimon_table_snapshot_id(const paimon_table *table) {
  return table->store->snapshot == NULL ? 0 : table->store->snapshot->id;
}

int64_t paimon_table_stored_rows(const paimon_table *table) {
  const pm_store *store = table->store;
  if (table->view == PM_VIEW_METADATA || store->listing != NULL || table->fallback != NULL ||
      store->damage != NULL) {
    return -1;
  }
  const int64_t rows = store->snapshot == NULL ? 0 : PM_MAX(store->snapshot->total_records, -1);
  return rows >= 0 && store->overlay != NULL ? rows + store->overlay->parts.added_rows : rows;
}

size_t paimon_table_key(const paimon_table *table, paimon_key key, const size_t **columns) {
  const pm_schema *schema = table->store->schema;
  const pm_columns *chosen = key == PAIMON_PRIMARY_KEY     ? &schema->primary_key
                             : key == PAIMON_PARTITION_KEY ? &schema->partition
                                                           : &schema->key;
  *columns = chosen->items;
  return table->view == PM_VIEW_ROWS ? chosen->count : 0;
}

static paimon_status name_kinds(paimon_vector *names, const paimon_vector *kinds,
                                paimon_error *err) {
  static const char *const spelled[] = {"+I", "-U", "+U", "-D"};
  for (size_t i = 0; i < kinds->length; i++) {
    PM_TRY(
        pm_vector_append_bytes(names, pm_slice_of(spelled[PM_VALUES(kinds, int8_t)[i] & 3]), err));
  }
  return PAIMON_OK;
}

paimon_status pm_table_present(paimon_vector **out, const paimon_table *table, size_t column,
                               const paimon_vector *values, paimon_error *err) {
  if (column == PAIMON_ROW_LOCATOR || table->slots == NULL ||
      table->slots[column] == PM_SLOT_SNAPSHOT || pm_table_column_is_plain(table, column)) {
    *out = pm_retain(values);
    return PAIMON_OK;
  }
  if (table->slots[column] == PM_SLOT_KIND) {
    PM_TRY(pm_vector_new(out, PAIMON_LAYOUT_BYTES, 0, values->length, err));
    return name_kinds(*out, values, err);
  }
  PM_TRY(pm_vector_new(out, PAIMON_LAYOUT_LIST, 1, values->length, err));
  for (size_t i = 0; i <= values->length; i++) {
    PM_VALUES(*out, int32_t)[i] = (int32_t)i;
  }
  (*out)->length = values->length;
  (*out)->children[0] = pm_retain(values);
  return PAIMON_OK;
}
