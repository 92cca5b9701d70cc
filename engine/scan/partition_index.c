#include "engine/scan/partition_index.h"

#include <xxhash.h>

#include "engine/meta/binary_row.h"
#include "engine/scan/bucket_filter.h"

typedef struct item {
  uint64_t hash;
  const pm_live_file *file;
} item;

/* Mixes a value into `*hash`. Returns false for a layout whose equal values may differ in bits. */
static bool add_value(uint64_t *hash, paimon_layout layout, const pm_value *value) {
  if (value->null) {
    *hash += 1;
  } else if (pm_layout_is_integer(layout)) {
    *hash = XXH3_64bits_withSeed(&value->integer, sizeof value->integer, *hash);
  } else if (layout == PAIMON_LAYOUT_BYTES) {
    *hash = XXH3_64bits_withSeed(value->bytes.data, value->bytes.size, *hash);
  } else {
    return false;
  }
  return true;
}

bool pm_partition_hash(uint64_t *out, const paimon_type *row, pm_slice partition) {
  *out = 0;
  for (size_t i = 0; i < row->field_count; i++) {
    const paimon_type *type = row->fields[i].type;
    pm_value value;
    if (!pm_row_get(&value, partition, i, type) || !add_value(out, type->layout, &value)) {
      *out = XXH3_64bits(partition.data, partition.size);
      return false;
    }
  }
  return true;
}

static int by_value(const void *a, const void *b) {
  return PM_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void keep_distinct(pm_buffer *hashes) {
  uint64_t *items = PM_ITEMS(*hashes, uint64_t);
  const size_t count = PM_ITEM_COUNT(*hashes, uint64_t);
  if (count < 2) {
    return;
  }
  qsort(items, count, sizeof *items, by_value);
  size_t kept = 1;
  for (size_t i = 1; i < count; i++) {
    if (items[i] != items[kept - 1]) {
      items[kept++] = items[i];
    }
  }
  hashes->size = kept * sizeof *items;
}

paimon_status pm_partition_hashes_of(pm_buffer *hashes, const pm_schema *schema,
                                     const pm_predicate *filter, paimon_error *err) {
  enum { MOST_COLUMNS = 16 };
  const size_t width = schema->partition.count;
  if (filter == NULL || width == 0 || width > MOST_COLUMNS) {
    return PAIMON_OK;
  }
  const pm_leaf *leaves[MOST_COLUMNS];
  const size_t count = pm_count_keys(leaves, &schema->partition, filter);
  for (size_t k = 0; k < count; k++) {
    pm_value values[MOST_COLUMNS];
    pm_key_at(values, leaves, width, k);
    uint64_t hash = 0;
    for (size_t i = 0; i < width; i++) {
      if (!add_value(&hash, schema->partition_row->fields[i].type->layout, &values[i])) {
        hashes->size = 0;
        return PAIMON_OK;
      }
    }
    pm_buffer_append(hashes, &hash, sizeof hash);
  }
  keep_distinct(hashes);
  return pm_buffer_check(hashes, err);
}

paimon_status pm_partition_index_build(pm_partition_index *out, const pm_live *live,
                                       const paimon_type *row, paimon_error *err) {
  const size_t count = pm_live_count(live);
  *out = (pm_partition_index){0};
  if (count == 0) {
    return PAIMON_OK;
  }
  item *items = pm_buffer_extend(&out->items, count * sizeof *items);
  PM_ALLOCATED(items);
  for (size_t i = 0; i < count; i++) {
    items[i].file = PM_ITEMS(live->files, pm_live_file) + i;
    if (!pm_partition_hash(&items[i].hash, row, items[i].file->entry->partition)) {
      pm_partition_index_release(out);
      return PAIMON_OK;
    }
  }
  qsort(items, count, sizeof *items, by_value);
  for (size_t i = 0; i < count; i++) {
    out->partition_count += i == 0 || items[i].hash != items[i - 1].hash;
  }
  return PAIMON_OK;
}

void pm_partition_index_find(pm_buffer *files, const pm_partition_index *index, uint64_t hash) {
  const item *items = PM_ITEMS(index->items, item);
  const size_t count = PM_ITEM_COUNT(index->items, item);
  size_t low = 0;
  for (size_t high = count; low < high;) {
    const size_t middle = low + (high - low) / 2;
    if (items[middle].hash < hash) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  for (; low < count && items[low].hash == hash; low++) {
    pm_buffer_append(files, items[low].file, sizeof(pm_live_file));
  }
}

void pm_partition_index_release(pm_partition_index *index) {
  pm_buffer_release(&index->items);
  *index = (pm_partition_index){0};
}
