/* Lists the bytes of a Parquet file that a read will need. */

#include "engine/format/parquet/directory.h"
#include "engine/format/parquet/nested.h"
#include "engine/format/parquet/reader.h"

typedef struct locating {
  pm_buffer *spans;
  pq_reading reading;
  const pm_ranges *rows;
} locating;

static void add(const locating *l, pq_extent extent) {
  if (extent.offset > 0 && extent.size > 0) {
    pm_spans_add(l->spans, (uint64_t)extent.offset, (uint64_t)extent.size);
  }
}

static const pq_chunk *chunk_of(const locating *l, const pq_node *leaf) {
  return pq_chunk_of(&l->reading, leaf);
}

/* Visits the Parquet leaf columns that store field number `column` of `source->columns`. */
static void visit_leaves(locating *l, size_t column, pq_leaf_visitor visit) {
  const pq_schema *schema = &pq_footer_of(l->reading.source)->schema;
  const pm_field *field = &l->reading.source->columns->fields[column];
  const pq_node *node = pm_pq_child(schema, schema->nodes, pm_slice_of(field->name));
  if (node != NULL && node->physical != PQ_GROUP) {
    visit(node, l);
  } else if (node != NULL) {
    pm_pq_nested_leaves(schema, node, field->type, visit, l);
  }
}

static void add_offset_index(const pq_node *leaf, void *context) {
  add(context, chunk_of(context, leaf)->offset_index);
}

static void add_pruning_spans(const pq_node *leaf, void *context) {
  const pq_chunk *chunk = chunk_of(context, leaf);
  add(context, chunk->column_index);
  if (chunk->only_dictionary && chunk->dictionary_size > 0) {
    add(context, (pq_extent){chunk->start, chunk->dictionary_size});
  }
}

static void add_tested(locating *l, const pm_predicate *predicate) {
  if (predicate->node == PM_LEAF) {
    visit_leaves(l, predicate->leaf.column, add_pruning_spans);
    return;
  }
  for (size_t i = 0; i < predicate->child_count; i++) {
    add_tested(l, predicate->children[i]);
  }
}

void pm_pq_locate_indexes(pm_buffer *spans, const pm_source *source, size_t group,
                          const pm_predicate *predicate) {
  locating l = {.spans = spans, .reading = {.source = source, .group = group}};
  if (predicate != NULL) {
    if (!pm_pq_statistics_allow(source, group, predicate)) {
      return;
    }
    add_tested(&l, predicate);
  }
  for (size_t i = 0; i < source->columns->field_count; i++) {
    visit_leaves(&l, i, add_offset_index);
  }
}

static void add_pages(const locating *l, const pq_directory *directory, const pq_chunk *chunk) {
  const int64_t start = pq_group_start(&l->reading);
  size_t page = 0;
  for (size_t i = 0; i < pm_ranges_count(l->rows); i++) {
    const pm_range range = pm_ranges_at(l->rows, i);
    const size_t first = pm_pq_directory_find(directory, range.start - start);
    const size_t last = pm_pq_directory_find(directory, range.end - 1 - start);
    /* The dictionary-encoded pages come first in a chunk, so later pages need no dictionary. */
    if (i == 0 && (chunk->dictionary_pages < 0 || (int64_t)first < chunk->dictionary_pages)) {
      add(l, directory->dictionary);
    }
    for (page = PM_MAX(page, first); page <= last; page++) {
      add(l, pq_location_at(directory, page)->extent);
    }
  }
}

static void add_data(const pq_node *leaf, void *context) {
  locating *l = context;
  const pq_chunk *chunk = chunk_of(l, leaf);
  pq_directory *directory = pm_pq_directory_cached(&l->reading, leaf);
  paimon_error ignored; /* The error is reported when the column is read. */
  if (directory == NULL && chunk->offset_index.offset > 0) {
    pm_pq_directory_load(&directory, &l->reading, leaf, &ignored);
  }
  if (directory != NULL && directory->knows_rows && directory->page_count > 0) {
    add_pages(l, directory, chunk);
  } else {
    add(l, (pq_extent){chunk->start, chunk->size});
  }
  pm_release(directory);
}

void pm_pq_locate(pm_buffer *spans, const pm_source *source, size_t group, size_t column,
                  const pm_ranges *rows) {
  locating l = {spans, {.source = source, .group = group}, rows};
  visit_leaves(&l, column, add_data);
  pm_pq_reading_release(&l.reading);
}
