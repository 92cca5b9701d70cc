#include "engine/format/parquet/directory.h"

#include "engine/format/parquet/thrift.h"

static void add(pq_directory *directory, pq_location location) {
  pm_buffer_append(&directory->locations, &location, sizeof location);
}

/* Reads the next field if it has the next id and the given type, and a number of up to 7 bytes.
 * There must be 8 bytes to read at `*next`. */
static inline bool read_usual_field(int64_t *out, const uint8_t **next, pm_thrift_type type) {
  const uint64_t word = pm_load_le64(*next);
  const uint64_t last_bytes = ~word & UINT64_C(0x8080808080808000);
  if ((word & 0xFF) != (0x10U | type) || last_bytes == 0) {
    return false;
  }
  /* Keep the varint's bytes, and close the gaps between their 7-bit groups by pairs. */
  uint64_t value = (word & (last_bytes ^ (last_bytes - 1))) >> 8;
  value = (value & UINT64_C(0x007F007F007F007F)) | (value & UINT64_C(0x7F007F007F007F00)) >> 1;
  value = (value & UINT64_C(0x00003FFF00003FFF)) | (value & UINT64_C(0x3FFF00003FFF0000)) >> 2;
  value = (value & UINT64_C(0x000000000FFFFFFF)) | (value & UINT64_C(0x0FFFFFFF00000000)) >> 4;
  *out = pm_zigzag_decode(value);
  *next += __builtin_ctzll(last_bytes) / 8 + 1;
  return true;
}

/* A lookup parses hundreds of locations for each column, so those that are laid out as all known
 * writers do it take this short cut. It returns false, and reads nothing, for any other. */
static inline bool parse_usual_location(pq_location *out, pm_input *in) {
  enum { LONGEST = 3 * 8 + 1 };
  const uint8_t *next = in->next;
  if (in->left < LONGEST || !read_usual_field(&out->extent.offset, &next, PM_THRIFT_I64) ||
      !read_usual_field(&out->extent.size, &next, PM_THRIFT_I32) ||
      !read_usual_field(&out->first_row, &next, PM_THRIFT_I64) || *next != 0) {
    return false;
  }
  pm_input_bytes(in, (size_t)(next + 1 - in->next));
  return true;
}

static pq_location parse_location(pm_input *in) {
  pq_location usual;
  if (parse_usual_location(&usual, in)) {
    return usual;
  }
  int64_t numbers[4] = {-1, -1, -1, -1};
  PM_THRIFT_FIELDS (in, field) {
    numbers[field.id < PM_COUNT(numbers) ? field.id : 0] = pm_thrift_integer(in, field);
  }
  return (pq_location){{numbers[1], numbers[2]}, numbers[3]};
}

/* Returns false unless the pages ascend, both by their offsets and by their first rows. */
static bool parse_locations(pq_directory *directory, pm_input *in, size_t count,
                            const pq_chunk *chunk, int64_t rows) {
  int64_t end = chunk->start;
  int64_t row = 0;
  /* A location takes at least 7 bytes, so a damaged count cannot make this allocate much. */
  pm_buffer_reserve(&directory->locations, (PM_MIN(count, in->left / 7) + 1) * sizeof(pq_location));
  for (size_t i = 0; i < count; i++) {
    const pq_location location = parse_location(in);
    const pq_extent extent = location.extent;
    if (extent.offset < end || extent.offset > INT64_MAX / 2 || extent.size <= 0 ||
        extent.size > INT32_MAX || location.first_row < row ||
        location.first_row > (i == 0 ? 0 : rows)) {
      return false;
    }
    if (i == 0 && extent.offset > chunk->start) {
      directory->dictionary = (pq_extent){chunk->start, extent.offset - chunk->start};
    }
    add(directory, location);
    end = extent.offset + extent.size;
    row = location.first_row;
  }
  add(directory, (pq_location){.first_row = rows});
  return count > 0;
}

static paimon_status read_offset_index(pq_directory *directory, pq_reading *reading,
                                       const pq_chunk *chunk, paimon_error *err) {
  PM_TRY(pm_file_read_buffer(&reading->scratch, reading->source->file,
                             (uint64_t)chunk->offset_index.offset,
                             (uint64_t)chunk->offset_index.size, err));
  pm_count(reading->source->counters, PAIMON_BYTES_READ, chunk->offset_index.size);
  pm_input in = pm_input_of(pm_buffer_slice(&reading->scratch));
  pm_thrift_field field = {0};
  directory->knows_rows = true;
  if (!pm_thrift_next(&in, &field) || field.id != 1 ||
      !parse_locations(directory, &in, pm_thrift_list(&in, field, PM_THRIFT_STRUCT), chunk,
                       pq_group_rows(reading)) ||
      in.failed) {
    return pm_corrupt(err, "the offset index is malformed");
  }
  return PAIMON_OK;
}

/* Finds the pages by reading each header, until they hold as many values as the footer says. The
 * chunk's size in bytes cannot serve as the end, because old writers understate it. */
static paimon_status walk_headers(pq_directory *directory, pq_reading *reading,
                                  const pq_chunk *chunk, paimon_error *err) {
  int64_t values = 0;
  for (int64_t offset = chunk->start; values < chunk->value_count;) {
    pq_page_header header;
    PM_TRY(pm_pq_page_peek(&header, reading, offset, err));
    const pq_extent extent = {offset, (int64_t)header.size + header.stored_size};
    if (header.type == PQ_DICTIONARY_PAGE) {
      if (offset != chunk->start) {
        return pm_corrupt(err, "a dictionary page follows other pages");
      }
      directory->dictionary = extent;
    } else if (header.type != PQ_INDEX_PAGE && header.value_count > 0) {
      add(directory, (pq_location){extent, values});
      values += header.value_count;
    }
    offset += extent.size;
  }
  if (values != chunk->value_count) {
    return pm_corrupt(err, "the pages hold more values than the footer says");
  }
  add(directory, (pq_location){.first_row = values});
  return PAIMON_OK;
}

static void directory_clear(void *self) {
  pm_buffer_release(&((pq_directory *)self)->locations);
}

/* The cache key of a directory. Column indexes use the same kind of key, with the low bit set. */
static pm_cache_key key_of(const pq_reading *reading, const pq_node *leaf) {
  return pm_cache_key_of(reading->source->file, PM_CACHED_PAGE_INDEX, reading->group,
                         (uint64_t)leaf->leaf << 32);
}

pq_directory *pm_pq_directory_cached(const pq_reading *reading, const pq_node *leaf) {
  return pm_cache_get(reading->source->cache, key_of(reading, leaf));
}

paimon_status pm_pq_directory_load(pq_directory **out, pq_reading *reading, const pq_node *leaf,
                                   paimon_error *err) {
  const pm_source *source = reading->source;
  const pq_chunk *chunk = pq_chunk_of(reading, leaf);
  *out = pm_pq_directory_cached(reading, leaf);
  if (*out != NULL) {
    return PAIMON_OK;
  }
  if (chunk->encrypted) {
    return pm_unsupported(err, "Parquet encryption is not supported");
  }
  if (chunk->external) {
    return pm_unsupported(err, "Parquet columns kept in another file are not supported");
  }
  pq_directory *directory = pm_object_new(sizeof *directory, directory_clear);
  PM_ALLOCATED(directory);
  directory->knows_rows = leaf->repeat == 0;
  paimon_status status;
  if (chunk->offset_index.offset > 0) {
    PM_STEP(read_offset_index(directory, reading, chunk, err));
  } else {
    PM_STEP(walk_headers(directory, reading, chunk, err));
  }
  PM_STEP(pm_buffer_check(&directory->locations, err));
  directory->page_count = PM_ITEM_COUNT(directory->locations, pq_location) - 1;
  pm_cache_put(source->cache, key_of(reading, leaf), directory,
               sizeof *directory + directory->locations.capacity);
  *out = pm_retain(directory);

done:
  pm_release(directory);
  return status;
}

size_t pm_pq_directory_find(const pq_directory *directory, int64_t row) {
  size_t page = 0;
  for (size_t left = directory->page_count; left > 1;) {
    const size_t half = left / 2;
    page += pq_location_at(directory, page + half)->first_row <= row ? half : 0;
    left -= half;
  }
  return page;
}
