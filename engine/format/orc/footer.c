#include "engine/format/orc/footer.h"

#include <inttypes.h>

#include "engine/base/limits.h"
#include "engine/format/orc/proto.h"

enum { DEFAULT_CHUNK_SIZE = 256 << 10, MAX_CHUNK_SIZE = 64 << 20, MAX_SCRIPT_SIZE = 255 };

static void footer_clear(void *self) {
  pm_arena_release(&((pm_orc_footer *)self)->arena);
}

static paimon_status malformed(const char *what, paimon_error *err) {
  return pm_corrupt(err, "the ORC %s is malformed", what);
}

static bool take_last(pm_orc_extent *out, uint64_t *end, uint64_t size) {
  if (size > *end) {
    return false;
  }
  *end -= size;
  *out = (pm_orc_extent){*end, size};
  return true;
}

/* Stores each integer field whose number is below `count` in `out[number]`. */
static bool read_integers(uint64_t *out, size_t count, pm_slice message) {
  pm_input in = pm_input_of(message);
  for (pm_proto_field field; pm_proto_next(&field, &in);) {
    if (field.number < count) {
      out[field.number] = field.value;
    }
  }
  return !in.failed;
}

static paimon_status choose_codec(pm_orc_footer *footer, uint64_t kind, uint64_t chunk_size,
                                  paimon_error *err) {
  if (kind > PM_ORC_ZSTD) {
    return pm_unsupported(err, "ORC compression kind %" PRIu64 "%s is not supported", kind,
                          kind == PM_ORC_ZSTD + 1 ? " (brotli)" : "");
  }
  if (kind != PM_ORC_NONE && chunk_size > MAX_CHUNK_SIZE) {
    return pm_corrupt(err, "ORC compression blocks of %" PRIu64 " bytes are too large", chunk_size);
  }
  footer->codec = pm_orc_codec((unsigned)kind);
  footer->chunk_size = chunk_size == 0 ? DEFAULT_CHUNK_SIZE : chunk_size;
  return PAIMON_OK;
}

/* Reads the postscript, which locates the footer. The file's last byte is the postscript's size. */
static paimon_status read_postscript(pm_orc_footer *footer, pm_orc_extent *body, pm_file *file,
                                     paimon_error *err) {
  uint8_t tail[MAX_SCRIPT_SIZE + 1];
  const size_t tail_size = PM_MIN(file->size, sizeof tail);
  PM_TRY(pm_file_read(file, tail, file->size - tail_size, tail_size, err));
  const size_t size = tail_size == 0 ? 0 : tail[tail_size - 1];
  if (size == 0 || size >= tail_size) {
    return pm_corrupt(err, "not an ORC file, or cut short");
  }
  const pm_slice script = {tail + tail_size - 1 - size, size};
  uint64_t fields[PM_ORC_SCRIPT_WRITER_VERSION + 1] = {0};
  uint64_t version[2] = {0};
  uint64_t end = file->size - 1 - size;
  pm_proto_field magic;
  if (!read_integers(fields, PM_COUNT(fields), script) ||
      (pm_proto_find(&magic, script, PM_ORC_SCRIPT_MAGIC, PM_PROTO_BYTES) &&
       !pm_slice_is(magic.bytes, PM_ORC_MAGIC)) ||
      pm_proto_integers(version, 2, script, PM_ORC_SCRIPT_VERSION) == SIZE_MAX ||
      !take_last(body, &end, fields[PM_ORC_SCRIPT_FOOTER_SIZE]) || body->size == 0 ||
      !take_last(&footer->stripe_statistics, &end, fields[PM_ORC_SCRIPT_METADATA_SIZE])) {
    return pm_corrupt(err, "not an ORC file, or cut short");
  }
  if (version[0] != 0 || version[1] > 12) {
    return pm_unsupported(err, "ORC file version %" PRIu64 ".%" PRIu64 " is not supported",
                          version[0], version[1]);
  }
  footer->writer_version = fields[PM_ORC_SCRIPT_WRITER_VERSION];
  return choose_codec(footer, fields[PM_ORC_SCRIPT_COMPRESSION], fields[PM_ORC_SCRIPT_CHUNK_SIZE],
                      err);
}

/* ---- Types ---- */

static bool has_right_children(const pm_orc_type *type, size_t name_count) {
  switch (type->kind) {
    case PM_ORC_STRUCT:
      return type->child_count == name_count;
    case PM_ORC_LIST:
      return type->child_count == 1;
    case PM_ORC_MAP:
      return type->child_count == 2;
    default:
      return type->kind == PM_ORC_UNION || type->child_count == 0;
  }
}

static paimon_status name_children(pm_orc_footer *footer, const pm_orc_type *type, pm_slice message,
                                   paimon_error *err) {
  pm_input in = pm_input_of(message);
  const size_t *child = type->children;
  for (pm_proto_field field; pm_proto_next(&field, &in);) {
    if (field.number == PM_ORC_TYPE_NAMES) {
      PM_ALLOCATED(footer->types[*child++].name =
                       pm_arena_copy(&footer->arena, field.bytes.data, field.bytes.size));
    }
  }
  return PAIMON_OK;
}

static int64_t field_id_of(pm_slice message) {
  pm_input in = pm_input_of(message);
  for (pm_proto_field field; pm_proto_next(&field, &in);) {
    int64_t id;
    if (field.number == PM_ORC_TYPE_ATTRIBUTES &&
        pm_slice_is(pm_proto_bytes(field.bytes, PM_ORC_PAIR_KEY), "paimon.id") &&
        pm_parse_int64(&id, pm_proto_bytes(field.bytes, PM_ORC_PAIR_VALUE))) {
      return id;
    }
  }
  return -1;
}

/* Reads the next type from the footer's fields in `in`, and then the types inside it. */
static paimon_status read_type(pm_orc_footer *footer, size_t total, pm_input *in, unsigned depth,
                               paimon_error *err) {
  pm_proto_field field;
  do {
    if (!pm_proto_next(&field, in) || depth > PM_MAX_DEPTH) {
      return pm_corrupt(err, "the ORC schema is incomplete or nested too deeply");
    }
  } while (field.number != PM_ORC_FOOTER_TYPES);
  uint64_t fields[PM_ORC_TYPE_SCALE + 1] = {0};
  const size_t count = pm_proto_integers(NULL, 0, field.bytes, PM_ORC_TYPE_CHILDREN);
  if (!read_integers(fields, PM_COUNT(fields), field.bytes) || count >= total) {
    return malformed("schema", err);
  }
  size_t *children = PM_NEW(&footer->arena, size_t, count);
  PM_ALLOCATED(children);
  pm_orc_type *type = &footer->types[footer->type_count++];
  *type = (pm_orc_type){.kind = PM_MIN(fields[PM_ORC_TYPE_KIND], (uint64_t)PM_ORC_UNKNOWN_KIND),
                        .name = "",
                        .id = field_id_of(field.bytes),
                        .precision = fields[PM_ORC_TYPE_PRECISION],
                        .scale = fields[PM_ORC_TYPE_SCALE],
                        .children = children,
                        .child_count = count};
  if (!has_right_children(type, pm_proto_count(field.bytes, PM_ORC_TYPE_NAMES))) {
    return malformed("schema", err);
  }
  /* Types are listed depth first, so we compute the children's ids and ignore the stored ones. */
  for (size_t i = 0; i < count; i++) {
    children[i] = footer->type_count;
    PM_TRY(read_type(footer, total, in, depth + 1, err));
  }
  return type->kind == PM_ORC_STRUCT ? name_children(footer, type, field.bytes, err) : PAIMON_OK;
}

static paimon_status read_types(pm_orc_footer *footer, pm_slice message, paimon_error *err) {
  const size_t total = pm_proto_count(message, PM_ORC_FOOTER_TYPES);
  if (total > PM_MAX_METADATA_BYTES / sizeof(pm_orc_type)) {
    return malformed("schema", err);
  }
  PM_ALLOCATED(footer->types = PM_NEW(&footer->arena, pm_orc_type, total));
  pm_input in = pm_input_of(message);
  PM_TRY(read_type(footer, total, &in, 0, err));
  if (footer->type_count != total) {
    return malformed("schema", err);
  }
  return footer->types[0].kind == PM_ORC_STRUCT
             ? PAIMON_OK
             : pm_unsupported(err, "an ORC file whose root type is not a struct is not supported");
}

/* ---- Stripes ---- */

static bool take_next(uint64_t *at, uint64_t size, uint64_t end) {
  const bool fits = *at <= end && size <= end - *at;
  *at += size;
  return fits;
}

static paimon_status read_stripes(pm_orc_footer *footer, pm_slice message, paimon_error *err) {
  const uint64_t end = footer->stripe_statistics.offset;
  const size_t total = pm_proto_count(message, PM_ORC_FOOTER_STRIPES);
  if (total > end) {
    return malformed("list of stripes", err);
  }
  int64_t *starts = PM_NEW(&footer->arena, int64_t, total + 1);
  PM_ALLOCATED(footer->base.group_starts = starts);
  PM_ALLOCATED(footer->stripes = PM_NEW(&footer->arena, pm_orc_stripe, total));
  pm_input in = pm_input_of(message);
  uint64_t previous_end = 0;
  for (pm_proto_field field; pm_proto_next(&field, &in);) {
    if (field.number != PM_ORC_FOOTER_STRIPES) {
      continue;
    }
    uint64_t fields[PM_ORC_STRIPE_ROWS + 1] = {0};
    const bool parsed = read_integers(fields, PM_COUNT(fields), field.bytes);
    const uint64_t offset = fields[PM_ORC_STRIPE_OFFSET];
    const uint64_t footer_size = fields[PM_ORC_STRIPE_FOOTER_SIZE];
    uint64_t at = offset;
    if (!parsed || offset < previous_end || fields[PM_ORC_STRIPE_ROWS] > UINT32_MAX ||
        !take_next(&at, fields[PM_ORC_STRIPE_INDEX_SIZE], end) ||
        !take_next(&at, fields[PM_ORC_STRIPE_DATA_SIZE], end) ||
        !take_next(&at, footer_size, end)) {
      return malformed("list of stripes", err);
    }
    const size_t index = footer->base.group_count++;
    footer->stripes[index] = (pm_orc_stripe){{offset, at - footer_size - offset},
                                             fields[PM_ORC_STRIPE_INDEX_SIZE],
                                             {at - footer_size, footer_size}};
    starts[index + 1] = starts[index] + (int64_t)fields[PM_ORC_STRIPE_ROWS];
    previous_end = at;
  }
  return PAIMON_OK;
}

static paimon_status keep_arrow_schema(pm_orc_footer *footer, pm_slice message, paimon_error *err) {
  pm_input in = pm_input_of(message);
  for (pm_proto_field field; pm_proto_next(&field, &in);) {
    if (field.number == PM_ORC_FOOTER_USER_METADATA &&
        pm_slice_is(pm_proto_bytes(field.bytes, PM_ORC_PAIR_KEY), "ARROW:schema")) {
      pm_slice value = pm_proto_bytes(field.bytes, PM_ORC_PAIR_VALUE);
      PM_ALLOCATED(value.data = pm_arena_copy(&footer->arena, value.data, value.size));
      footer->base.arrow_schema = value;
    }
  }
  return PAIMON_OK;
}

static paimon_status parse_footer(pm_orc_footer *footer, pm_slice message, paimon_error *err) {
  uint64_t fields[PM_ORC_FOOTER_WRITER + 1] = {0};
  if (!read_integers(fields, PM_COUNT(fields), message) ||
      fields[PM_ORC_FOOTER_STRIDE] > UINT32_MAX) {
    return malformed("footer", err);
  }
  if (pm_proto_count(message, PM_ORC_FOOTER_ENCRYPTION) > 0) {
    return pm_unsupported(err, "ORC column encryption is not supported");
  }
  footer->stride = (int64_t)fields[PM_ORC_FOOTER_STRIDE];
  footer->writer = fields[PM_ORC_FOOTER_WRITER];
  PM_TRY(read_types(footer, message, err));
  PM_TRY(read_stripes(footer, message, err));
  if ((uint64_t)pm_footer_rows(&footer->base) != fields[PM_ORC_FOOTER_ROWS]) {
    return pm_corrupt(err, "the ORC footer counts %" PRIu64 " rows, but its stripes %" PRId64,
                      fields[PM_ORC_FOOTER_ROWS], pm_footer_rows(&footer->base));
  }
  return keep_arrow_schema(footer, message, err);
}

paimon_status pm_orc_read_footer(pm_footer **out, pm_file *file, pm_cache *cache,
                                 paimon_error *err) {
  (void)cache;
  *out = NULL;
  pm_orc_footer *footer = pm_object_new(sizeof *footer, footer_clear);
  PM_ALLOCATED(footer);
  pm_orc_input input = {.file = file};
  pm_buffer message = {0};
  pm_orc_extent body;
  paimon_status status;
  PM_STEP(read_postscript(footer, &body, file, err));
  input.codec = footer->codec;
  input.chunk_size = footer->chunk_size;
  PM_STEP(pm_within(pm_orc_read_section(&message, &input, body, err), err, "ORC footer"));
  PM_STEP(parse_footer(footer, pm_buffer_slice(&message), err));
  footer->base.writer_merges_keys =
      footer->writer == PM_ORC_JAVA_WRITER || footer->writer == PM_ORC_OUR_WRITER;
  footer->base.size = sizeof *footer + footer->arena.size;
  *out = pm_retain(footer);

done:
  pm_release(footer);
  pm_buffer_release(&message);
  pm_codec_state_release(&input.codec_state);
  return status;
}
