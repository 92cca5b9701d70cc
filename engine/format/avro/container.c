#include "engine/format/avro/container.h"

#include <inttypes.h>
#include <xxhash.h>

#include "engine/base/limits.h"
#include "engine/io/codec/crc32.h"

enum {
  READ_AHEAD = 256 << 10,
  MAX_BLOCK_HEADER = 20,
  GROUP_BYTES = 1 << 20,
  /* If a block claims more rows per compressed byte than this, we decompress it to check. */
  PLAUSIBLE_ROWS_PER_BYTE = 64,
  /* Caps the rows of a schema that encodes to zero bytes, which no file size can bound. */
  MAX_EMPTY_ROWS = 1 << 20,
};

paimon_status pm_avro_codec_named(pm_codec *out, pm_slice name, paimon_error *err) {
  static const struct {
    const char *name;
    pm_codec codec;
  } codecs[] = {{"null", PM_CODEC_NONE},     {"zstandard", PM_CODEC_ZSTD},
                {"snappy", PM_CODEC_SNAPPY}, {"deflate", PM_CODEC_DEFLATE},
                {"bzip2", PM_CODEC_BZIP2},   {"xz", PM_CODEC_XZ}};
  for (size_t i = 0; i < PM_COUNT(codecs); i++) {
    if (pm_slice_is(name, codecs[i].name)) {
      *out = codecs[i].codec;
      return PAIMON_OK;
    }
  }
  return pm_unsupported(err, "the Avro codec '%.*s' is not supported",
                        (int)PM_MIN(name.size, (size_t)64), (const char *)name.data);
}

paimon_status pm_avro_unpack(pm_buffer *out, pm_codec_state *state, pm_codec codec, pm_slice stored,
                             paimon_error *err) {
  if (codec != PM_CODEC_SNAPPY) {
    return pm_decompress_all(out, state, codec, stored, err);
  }
  if (stored.size < sizeof(uint32_t)) {
    return pm_corrupt(err, "a snappy block has no checksum");
  }
  stored.size -= sizeof(uint32_t);
  PM_TRY(pm_decompress_all(out, state, codec, stored, err));
  if (pm_crc32(pm_buffer_slice(out)) != pm_load_be32(stored.data + stored.size)) {
    return pm_corrupt(err, "a snappy block fails its checksum");
  }
  return PAIMON_OK;
}

paimon_status pm_avro_pack(pm_buffer *out, pm_codec_state *state, pm_codec codec, int level,
                           pm_slice rows, paimon_error *err) {
  PM_TRY(pm_compress(out, state, codec, level, rows, err));
  if (codec == PM_CODEC_SNAPPY) {
    uint8_t *to = pm_buffer_extend(out, sizeof(uint32_t));
    PM_ALLOCATED(to);
    pm_store_be32(to, pm_crc32(rows));
  }
  return PAIMON_OK;
}

/* Reads a file from start to end, in large reads. */
typedef struct walker {
  pm_file *file;
  pm_buffer window;
  uint64_t window_start;
  uint64_t position;
  uint8_t sync[PM_AVRO_SYNC_SIZE];
} walker;

/* Gives the bytes from the current position on: at least `size`, unless the file ends first. */
static paimon_status peek(pm_input *out, walker *w, uint64_t size, paimon_error *err) {
  const uint64_t left = w->file->size - w->position;
  if (w->window.data == NULL ||
      w->position + PM_MIN(size, left) > w->window_start + w->window.size) {
    w->window_start = w->position;
    size = PM_MIN(PM_MAX(size, (uint64_t)READ_AHEAD), left);
    PM_TRY(pm_file_read_buffer(&w->window, w->file, w->position, size, err));
  }
  *out = pm_input_of(pm_buffer_slice(&w->window));
  pm_input_bytes(out, w->position - w->window_start);
  return PAIMON_OK;
}

static void advance(walker *w, const pm_input *in) {
  w->position = w->window_start + w->window.size - in->left;
}

typedef struct header {
  pm_slice schema;
  pm_slice codec;
  pm_slice sync;
} header;

static header parse_header(pm_input *in) {
  header found = {.codec = pm_slice_of("null")};
  for (int64_t count; (count = pm_input_zigzag(in)) != 0;) {
    if (count < 0) {
      pm_input_zigzag(in); /* A negative count is followed by a size in bytes. */
    }
    for (; count != 0 && !in->failed; count += count < 0 ? 1 : -1) {
      const pm_slice key = pm_input_bytes(in, (uint64_t)pm_input_zigzag(in));
      const pm_slice value = pm_input_bytes(in, (uint64_t)pm_input_zigzag(in));
      if (pm_slice_is(key, "avro.schema")) {
        found.schema = value;
      } else if (pm_slice_is(key, "avro.codec")) {
        found.codec = value;
      }
    }
  }
  found.sync = pm_input_bytes(in, PM_AVRO_SYNC_SIZE);
  return found;
}

static paimon_status find_record(pm_avro_footer *footer, paimon_error *err) {
  const pm_avro_node *schema = footer->record = footer->schema;
  footer->record_branch = -1;
  if (schema->kind == PM_AVRO_UNION && pm_avro_value_branches(schema) == 1) {
    for (size_t i = 0; i < schema->member_count; i++) {
      if (schema->members[i].node->kind == PM_AVRO_RECORD) {
        footer->record = schema->members[i].node;
        footer->record_branch = (int64_t)i;
      }
    }
  }
  if (footer->record->kind != PM_AVRO_RECORD) {
    const pm_avro_member column = {pm_slice_of("value"), schema};
    const pm_avro_node record = {.kind = PM_AVRO_RECORD,
                                 .members = pm_arena_copy(&footer->arena, &column, sizeof column),
                                 .member_count = 1};
    PM_ALLOCATED(record.members);
    PM_ALLOCATED(footer->record = pm_arena_copy(&footer->arena, &record, sizeof record));
  }
  return PAIMON_OK;
}

/* A parsed schema, shared through the cache by files such as all of a table's manifests. For a
 * small file, parsing the schema costs more than decoding the rows. */
typedef struct parsed_schema {
  pm_object object;
  pm_arena arena;
  pm_slice text;
  const pm_avro_node *root;
} parsed_schema;

static void parsed_schema_clear(void *self) {
  pm_arena_release(&((parsed_schema *)self)->arena);
}

static paimon_status load_schema(pm_avro_footer *footer, pm_slice text, pm_cache *cache,
                                 paimon_error *err) {
  const pm_cache_key key = {.kind = PM_CACHED_AVRO_SCHEMA, .place = footer->base.schema_hash};
  footer->parsed = pm_cache_get(cache, key);
  if (footer->parsed == NULL || !pm_slice_equal(footer->parsed->text, text)) {
    pm_release(footer->parsed);
    parsed_schema *parsed = pm_object_new(sizeof *parsed, parsed_schema_clear);
    PM_ALLOCATED(footer->parsed = parsed);
    parsed->text = (pm_slice){pm_arena_copy(&parsed->arena, text.data, text.size), text.size};
    PM_ALLOCATED(parsed->text.data);
    PM_TRY(pm_avro_schema_parse(&parsed->root, &parsed->arena, text, err));
    pm_cache_put(cache, key, parsed, parsed->arena.size);
  }
  footer->schema = footer->parsed->root;
  return PAIMON_OK;
}

static paimon_status read_header(pm_avro_footer *footer, walker *w, pm_cache *cache,
                                 paimon_error *err) {
  pm_input in;
  header found;
  do {
    if (w->window.data != NULL &&
        w->window.size >= PM_MIN(w->file->size, (uint64_t)PM_MAX_METADATA_BYTES)) {
      return pm_corrupt(err, "the Avro header is cut short");
    }
    PM_TRY(peek(&in, w, w->window.size * 4, err));
    if (!pm_slice_is(pm_input_bytes(&in, strlen(PM_AVRO_MAGIC)), PM_AVRO_MAGIC)) {
      return pm_corrupt(err, "not an Avro file");
    }
    found = parse_header(&in);
  } while (in.failed);
  advance(w, &in);
  memcpy(w->sync, found.sync.data, sizeof w->sync);
  if (found.schema.size == 0) {
    return pm_corrupt(err, "the Avro header has no schema");
  }
  PM_TRY(pm_avro_codec_named(&footer->codec, found.codec, err));
  footer->base.schema_hash = XXH3_64bits(found.schema.data, found.schema.size);
  PM_TRY(load_schema(footer, found.schema, cache, err));
  return find_record(footer, err);
}

/* Checks that a block is large enough for the rows that it claims. Counting a file's rows only adds
 * up these claims, so nothing else would notice a corrupt one. */
static paimon_status check_row_count(const pm_avro_footer *footer, walker *w,
                                     const pm_avro_block *block, paimon_error *err) {
  size_t room = block->size;
  if (footer->codec != PM_CODEC_NONE) {
    room *= PLAUSIBLE_ROWS_PER_BYTE;
  }
  if (footer->codec != PM_CODEC_NONE && block->rows > room) {
    pm_input in;
    PM_TRY(peek(&in, w, block->size, err));
    pm_buffer rows = {0};
    pm_codec_state state = {0};
    const paimon_status status =
        pm_avro_unpack(&rows, &state, footer->codec, pm_input_bytes(&in, block->size), err);
    room = rows.size;
    pm_buffer_release(&rows);
    pm_codec_state_release(&state);
    PM_TRY(status);
  }
  return block->rows <= room ? PAIMON_OK
                             : pm_corrupt(err, "%zu bytes cannot hold %u rows", room, block->rows);
}

static paimon_status read_block(pm_avro_block *out, const pm_avro_footer *footer, walker *w,
                                paimon_error *err) {
  pm_input in;
  PM_TRY(peek(&in, w, MAX_BLOCK_HEADER, err));
  const uint64_t rows = (uint64_t)pm_input_zigzag(&in);
  const uint64_t size = (uint64_t)pm_input_zigzag(&in);
  advance(w, &in);
  if (rows > PM_MAX_BLOCK_BYTES || size > PM_MAX_BLOCK_BYTES) {
    return pm_corrupt(err, "its row count or size is out of range");
  }
  if (in.failed || size + PM_AVRO_SYNC_SIZE > w->file->size - w->position) {
    return pm_corrupt(err, "the file is cut short");
  }
  *out = (pm_avro_block){w->position, (uint32_t)size, (uint32_t)rows};
  if (footer->schema->takes_bytes) {
    PM_TRY(check_row_count(footer, w, out, err));
  }
  w->position += size;
  PM_TRY(peek(&in, w, PM_AVRO_SYNC_SIZE, err));
  w->position += PM_AVRO_SYNC_SIZE;
  return memcmp(in.next, w->sync, sizeof w->sync) == 0
             ? PAIMON_OK
             : pm_corrupt(err, "its sync marker is wrong");
}

static void mark_group(pm_avro_footer *footer, int64_t first_row) {
  const size_t first_block = PM_ITEM_COUNT(footer->blocks, pm_avro_block);
  pm_buffer_append(&footer->group_blocks, &first_block, sizeof first_block);
  pm_buffer_append(&footer->group_starts, &first_row, sizeof first_row);
}

static paimon_status read_blocks(pm_avro_footer *footer, walker *w, paimon_error *err) {
  int64_t rows = 0;
  uint64_t group_limit = 0;
  while (w->position < w->file->size) {
    const uint64_t start = w->position;
    pm_avro_block block = {0};
    PM_TRY(
        pm_within(read_block(&block, footer, w, err), err, "Avro block at byte %" PRIu64, start));
    if (block.rows == 0) {
      continue;
    }
    if (w->position > group_limit) {
      mark_group(footer, rows);
      group_limit = start + GROUP_BYTES;
    }
    pm_buffer_append(&footer->blocks, &block, sizeof block);
    rows += block.rows;
    if (!footer->schema->takes_bytes && rows > MAX_EMPTY_ROWS) {
      return pm_corrupt(err, "the file claims %" PRId64 " rows that take no bytes", rows);
    }
  }
  mark_group(footer, rows);
  if (footer->blocks.failed || footer->group_blocks.failed || footer->group_starts.failed) {
    return pm_no_memory(err);
  }
  footer->base.group_count = PM_ITEM_COUNT(footer->group_starts, int64_t) - 1;
  footer->base.group_starts = PM_ITEMS(footer->group_starts, int64_t);
  footer->base.size = sizeof *footer + footer->arena.size + footer->parsed->arena.size +
                      footer->blocks.capacity + footer->group_blocks.capacity +
                      footer->group_starts.capacity;
  return PAIMON_OK;
}

static void footer_clear(void *self) {
  pm_avro_footer *footer = self;
  pm_arena_release(&footer->arena);
  pm_release(footer->parsed);
  pm_buffer_release(&footer->blocks);
  pm_buffer_release(&footer->group_blocks);
  pm_buffer_release(&footer->group_starts);
}

paimon_status pm_avro_read_footer(pm_footer **out, pm_file *file, pm_cache *cache,
                                  paimon_error *err) {
  *out = NULL;
  pm_avro_footer *footer = pm_object_new(sizeof *footer, footer_clear);
  PM_ALLOCATED(footer);
  walker w = {.file = file};
  paimon_status status;
  PM_STEP(read_header(footer, &w, cache, err));
  PM_STEP(read_blocks(footer, &w, err));
  *out = pm_retain(footer);

done:
  pm_release(footer);
  pm_buffer_release(&w.window);
  return status;
}
