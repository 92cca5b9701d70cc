#include "engine/scan/overlay.h"

/* Each level of the trie takes four bits of the hash, which makes 65,536 leaves at most. */
enum { BITS_PER_LEVEL = 4, FAN_OUT = 1 << BITS_PER_LEVEL, LEAF_DEPTH = 4 };

/* The items of an inner node are FAN_OUT nodes or NULLs, and those of a leaf are parts. */
typedef struct pm_overlay_node {
  pm_object object;
  size_t count;
  const void *items[];
} node;

static void node_clear(void *self) {
  const node *n = self;
  for (size_t i = 0; i < n->count; i++) {
    pm_release(n->items[i]);
  }
}

static size_t child_of(uint64_t hash, size_t depth) {
  return hash >> (depth * BITS_PER_LEVEL) & (FAN_OUT - 1);
}

static const node *find_leaf(const node *n, uint64_t hash) {
  for (size_t depth = 0; n != NULL && depth < LEAF_DEPTH; depth++) {
    n = n->items[child_of(hash, depth)];
  }
  return n;
}

/* The position of the partition's part, or else the number of parts in the leaf. */
static size_t position_in(const node *leaf, pm_slice partition) {
  size_t i = 0;
  while (leaf != NULL && i < leaf->count &&
         !pm_slice_equal(((const pm_overlay_part *)leaf->items[i])->partition, partition)) {
    i++;
  }
  return i;
}

static const pm_overlay_part *find_part(const node *root, uint64_t hash, pm_slice partition) {
  const node *leaf = find_leaf(root, hash);
  const size_t at = position_in(leaf, partition);
  return leaf != NULL && at < leaf->count ? leaf->items[at] : NULL;
}

/* Returns a copy of `old`, which may be NULL, that also has `part`; NULL if memory runs out. */
static node *copy_with(const node *old, size_t depth, const pm_overlay_part *part) {
  const bool is_leaf = depth == LEAF_DEPTH;
  const size_t old_count = old != NULL ? old->count : 0;
  const size_t at = is_leaf ? position_in(old, part->partition) : child_of(part->hash, depth);
  const size_t count = is_leaf ? PM_MAX(old_count, at + 1) : FAN_OUT;
  node *copy = pm_object_new(sizeof *copy + count * sizeof *copy->items, node_clear);
  if (copy == NULL) {
    return NULL;
  }
  copy->count = count;
  for (size_t i = 0; i < old_count; i++) {
    copy->items[i] = i != at ? pm_retain(old->items[i]) : NULL;
  }
  copy->items[at] = is_leaf ? pm_retain(part)
                            : copy_with(at < old_count ? old->items[at] : NULL, depth + 1, part);
  if (copy->items[at] == NULL) {
    pm_release(copy);
    return NULL;
  }
  return copy;
}

static int64_t added_rows(const pm_overlay_part *part) {
  int64_t rows = 0;
  for (size_t i = 0; i < PM_ITEM_COUNT(part->added, pm_live_file); i++) {
    rows += PM_ITEMS(part->added, pm_live_file)[i].entry->file.rows;
  }
  return rows;
}

paimon_status pm_overlay_put(pm_overlay_parts *parts, const pm_overlay_part *part,
                             paimon_error *err) {
  const node *root = copy_with(parts->root, 0, part);
  PM_ALLOCATED(root);
  const pm_overlay_part *old = find_part(parts->root, part->hash, part->partition);
  if (old != NULL) {
    parts->added_files -= PM_ITEM_COUNT(old->added, pm_live_file);
    parts->added_rows -= added_rows(old);
    parts->masked_files -= PM_ITEM_COUNT(old->masked, pm_live_file);
    parts->written_partitions -= old->is_written;
  }
  parts->added_files += PM_ITEM_COUNT(part->added, pm_live_file);
  parts->added_rows += added_rows(part);
  parts->masked_files += PM_ITEM_COUNT(part->masked, pm_live_file);
  parts->written_partitions += part->is_written;
  pm_release(parts->root);
  parts->root = root;
  return PAIMON_OK;
}

const pm_overlay_part *pm_overlay_find(const pm_overlay_parts *parts, const paimon_type *row,
                                       pm_slice partition) {
  uint64_t hash;
  pm_partition_hash(&hash, row, partition);
  return find_part(parts->root, hash, partition);
}

static void list_all(pm_buffer *out, const node *n, size_t depth) {
  for (size_t i = 0; n != NULL && i < n->count; i++) {
    if (depth == LEAF_DEPTH) {
      pm_buffer_append(out, &n->items[i], sizeof n->items[i]);
    } else {
      list_all(out, n->items[i], depth + 1);
    }
  }
}

static int by_position(const void *a, const void *b) {
  return PM_ORDER((*(const pm_overlay_part *const *)a)->position,
                  (*(const pm_overlay_part *const *)b)->position);
}

paimon_status pm_overlay_list(pm_buffer *out, const pm_overlay_parts *parts,
                              const pm_buffer *hashes, paimon_error *err) {
  if (hashes->size == 0) {
    list_all(out, parts->root, 0);
  }
  for (size_t h = 0; h < PM_ITEM_COUNT(*hashes, uint64_t); h++) {
    const uint64_t hash = PM_ITEMS(*hashes, uint64_t)[h];
    const node *leaf = find_leaf(parts->root, hash);
    for (size_t i = 0; leaf != NULL && i < leaf->count; i++) {
      if (((const pm_overlay_part *)leaf->items[i])->hash == hash) {
        pm_buffer_append(out, &leaf->items[i], sizeof leaf->items[i]);
      }
    }
  }
  if (out->size > 0) {
    qsort(out->data, PM_ITEM_COUNT(*out, void *), sizeof(void *), by_position);
  }
  return pm_buffer_check(out, err);
}
