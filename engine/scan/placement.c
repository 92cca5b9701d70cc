#include "engine/scan/placement.h"

#include "engine/base/advice.h"
#include "engine/format/registry.h"
#include "engine/meta/binary_row.h"
#include "engine/scan/statistics.h"

bool pm_bucket_key_reads_as_hashed(const pm_store *store) {
  const pm_schema *schema = store->schema;
  for (size_t i = 0; i < schema->bucket_key.count; i++) {
    const paimon_type *type = schema->row->fields[schema->bucket_key.items[i]].type;
    if (type->kind == PAIMON_CHAR || pm_table_formats_may_change(&store->options, type)) {
      return false;
    }
  }
  return true;
}

paimon_status pm_has_same_bucket_key(bool *out, const pm_store *store, const pm_entry *entry,
                                     paimon_error *err) {
  const pm_schema *now = store->schema;
  const pm_schema *then;
  PM_TRY(pm_store_schema(&then, store, entry->file.schema_id, err));
  *out = then->bucket_key.count == now->bucket_key.count;
  for (size_t i = 0; *out && then != now && i < now->bucket_key.count; i++) {
    const pm_field *left = &then->row->fields[then->bucket_key.items[i]];
    const pm_field *right = &now->row->fields[now->bucket_key.items[i]];
    *out = left->id == right->id && pm_type_equal(left->type, right->type);
  }
  return PAIMON_OK;
}

paimon_status pm_placement_init(pm_placement *out, pm_arena *arena, const pm_store *store,
                                paimon_error *err) {
  const pm_schema *schema = store->schema;
  const pm_columns *columns = &schema->bucket_key;
  *out = (pm_placement){.store = store};
  if (store->settings.buckets <= 0 || columns->count == 0 || store->settings.unsorted_files ||
      !pm_bucket_key_reads_as_hashed(store)) {
    return PAIMON_OK;
  }
  bool is_the_key = columns->count == schema->key.count;
  for (size_t i = 0; i < columns->count; i++) {
    /* Floats are not checked: NaN has many bit patterns, and a file may not keep the hashed one. */
    if (pm_layout_is_real(schema->row->fields[columns->items[i]].type->layout)) {
      return PAIMON_OK;
    }
    is_the_key = is_the_key && columns->items[i] == schema->key.items[i] &&
                 !pm_type_has_short_form(schema->key_row->fields[i].type);
  }
  const paimon_type *key =
      is_the_key ? schema->key_row : pm_columns_type(arena, schema->row, columns);
  PM_ALLOCATED(key);
  PM_ALLOCATED(out->values = PM_NEW(arena, pm_value, columns->count));
  paimon_error unknown_function;
  if (pm_bucket_function_of(&out->function, &store->options, key, &unknown_function) == PAIMON_OK) {
    out->key = key;
    out->hashes_bytes = is_the_key && out->function == PM_BUCKET_DEFAULT;
  }
  return PAIMON_OK;
}

void pm_placement_release(pm_placement *placement) {
  pm_buffer_release(&placement->scratch);
}

/* Whether the bucket key in `p->values` hashes to another bucket than the entry's. */
static bool values_are_misplaced(pm_placement *p, const pm_entry *entry) {
  const int64_t hash = pm_bucket_hash(p->function, p->key, p->values, &p->scratch);
  return pm_bucket_of(p->function, hash, entry->total_buckets) != entry->bucket;
}

/* The same for `key`, the entry's first or last key. */
static bool key_is_misplaced(pm_placement *p, const pm_entry *entry, pm_slice key) {
  const pm_schema *schema = p->store->schema;
  if (p->hashes_bytes && key.size > PM_ROW_PREFIX &&
      pm_bucket_of(p->function, pm_row_hash(key), entry->total_buckets) == entry->bucket) {
    return false;
  }
  bool is_short = false;
  for (size_t i = 0; i < p->key->field_count; i++) {
    const size_t column = schema->bucket_key.items[i];
    const paimon_type *type = p->key->fields[i].type;
    const size_t in_key = pm_columns_position(&schema->key, column);
    const pm_slice row = in_key != PM_ABSENT ? key : entry->partition;
    const size_t at =
        in_key != PM_ABSENT ? in_key : pm_columns_position(&schema->partition, column);
    if (!pm_row_get(&p->values[i], row, at, type)) {
      if (!pm_row_get_either(&p->values[i], row, at, type)) {
        return false;
      }
      is_short = true;
    }
  }
  /* Old pypaimon encoded some types differently (the "short form" in engine/meta/binary_row.h).
   * Such a key counts as misplaced, since its bytes, and so its hash, differ from Java's. */
  return is_short || values_are_misplaced(p, entry);
}

/* The same for the minimum and maximum in the file's statistics. This works only for a bucket key
 * of one column: with more, the columns' bounds may come from different rows. */
static bool bounds_are_misplaced(pm_placement *p, const pm_entry *entry,
                                 const pm_schema *written_with) {
  enum { USUAL_TRUNCATION = 16 };
  const paimon_type *type = p->key->fields[0].type;
  if (p->key->field_count > 1 || written_with->bucket_key.count != 1 ||
      pm_type_is_timestamp(type)) {
    return false;
  }
  const pm_bounds bounds =
      pm_file_column_bounds(written_with, &entry->file, written_with->bucket_key.items[0]);
  const pm_value ends[] = {bounds.min, bounds.max};
  bool misplaced = false;
  for (size_t i = 0; !misplaced && i < PM_COUNT(ends); i++) {
    p->values[0] = ends[i];
    misplaced = !ends[i].null &&
                (type->layout != PAIMON_LAYOUT_BYTES || ends[i].bytes.size < USUAL_TRUNCATION) &&
                values_are_misplaced(p, entry);
  }
  return misplaced;
}

paimon_status pm_is_misplaced(bool *out, pm_placement *placement, const pm_entry *entry,
                              paimon_error *err) {
  const pm_store *store = placement->store;
  const pm_data_file *file = &entry->file;
  *out = false;
  if (placement->key == NULL || entry->total_buckets <= 1 || entry->bucket < 0 || entry->deletes) {
    return PAIMON_OK;
  }
  if (pm_store_has_key(store)) {
    *out = key_is_misplaced(placement, entry, file->min_key) ||
           key_is_misplaced(placement, entry, file->max_key);
  } else {
    const pm_schema *written_with;
    bool same;
    PM_TRY(pm_has_same_bucket_key(&same, store, entry, err));
    PM_TRY(pm_store_schema(&written_with, store, file->schema_id, err));
    *out = same && bounds_are_misplaced(placement, entry, written_with);
  }
  PM_TRY(pm_buffer_check(&placement->scratch, err));
  /* If the file's format alters values of the key's type, another hash proves nothing. The table's
   * formats were checked at the start, but an older file may have a different one. */
  for (size_t i = 0; *out && i < placement->key->field_count; i++) {
    *out = !pm_format_may_change(pm_format_of_file(file->name), placement->key->fields[i].type);
  }
  return *out ? pm_has_same_bucket_key(out, store, entry, err) : PAIMON_OK;
}

paimon_status pm_find_misplaced(const pm_entry **out, const pm_store *store, const pm_live *live,
                                paimon_error *err) {
  *out = NULL;
  if (!pm_store_has_key(store)) {
    return PAIMON_OK;
  }
  pm_arena arena = {0};
  pm_placement placement;
  paimon_status status;
  PM_STEP(pm_placement_init(&placement, &arena, store, err));
  for (size_t i = 0; *out == NULL && i < pm_live_count(live); i++) {
    const pm_entry *entry = PM_ITEMS(live->files, pm_live_file)[i].entry;
    bool misplaced;
    PM_STEP(pm_is_misplaced(&misplaced, &placement, entry, err));
    *out = misplaced ? entry : NULL;
  }

done:
  pm_placement_release(&placement);
  pm_arena_release(&arena);
  return status;
}

paimon_status pm_refuse_misplaced(const pm_store *store, const pm_entry *entry, paimon_error *err) {
  return pm_unsupported(err,
                        "the file '%s' of '%s' has rows in the wrong bucket, as pypaimon 1.4 and "
                        "older wrote them; to mend the table, %s",
                        entry->file.name, store->path, pm_advice()->rewrite_table);
}
