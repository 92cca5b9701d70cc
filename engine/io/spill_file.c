#include "engine/io/spill_file.h"

#include "engine/data/vector/strings.h"
#include "paimonlite/sys/os.h"

static paimon_status name_file(paimon_status status, const pm_spill_file *file, paimon_error *err) {
  return pm_within(status, err, "the temporary file for %s (see TMPDIR)", file->purpose);
}

static bool is_inherited(const pm_spill_file *file) {
  return file->is_open && file->fork_depth != paimon_os_fork_depth();
}

static paimon_status refuse_if_inherited(const pm_spill_file *file, paimon_error *err) {
  return is_inherited(file)
             ? pm_invalid(err,
                          "work that spilled to a file before fork() cannot go on in the child")
             : PAIMON_OK;
}

paimon_status pm_spill_append(pm_spill_file *file, pm_slice bytes, paimon_error *err) {
  PM_TRY(refuse_if_inherited(file, err));
  if (!file->is_open) {
    PM_TRY(name_file(pm_os_create_temporary(&file->handle, err), file, err));
    file->is_open = true;
    file->fork_depth = paimon_os_fork_depth();
  }
  PM_TRY(name_file(pm_os_write_at(file->handle, bytes, file->size, err), file, err));
  file->size += bytes.size;
  return PAIMON_OK;
}

paimon_status pm_spill_read(void *to, const pm_spill_file *file, pm_spilled range,
                            paimon_error *err) {
  PM_TRY(refuse_if_inherited(file, err));
  return name_file(pm_os_read_at(file->handle, to, range.offset, range.size, err), file, err);
}

void pm_spill_discard(const pm_spill_file *file, pm_spilled range) {
  if (!is_inherited(file)) {
    pm_os_free_range(file->handle, range.offset, range.size);
  }
}

void pm_spill_close(pm_spill_file *file) {
  if (file->is_open) {
    pm_os_close(file->handle);
  }
  *file = (pm_spill_file){.purpose = file->purpose};
}

/* ---- Rows ----
 * A vector is stored as four varints (layout, number of children, number of rows, whether it may
 * have NULLs), then a byte for each row if it may have NULLs, its values, and its children. Strings
 * and lists are stored with their lengths, not with offsets or a dictionary. The lengths come
 * first. */

static void encode_strings(pm_buffer *out, const paimon_vector *vector, size_t start, size_t end) {
  for (size_t row = start; row < end; row++) {
    pm_buffer_varint(out, pm_string_at(vector, row).size);
  }
  if (vector->dictionary == NULL && vector->validity == NULL) {
    const size_t first = pm_vector_offset(vector, start);
    pm_buffer_append(out, vector->bytes.data + first, pm_vector_offset(vector, end) - first);
    return;
  }
  for (size_t row = start; row < end; row++) {
    const pm_slice value = pm_string_at(vector, row);
    pm_buffer_append(out, value.data, value.size);
  }
}

static paimon_status decode_strings(paimon_vector *vector, size_t count, pm_input *in,
                                    paimon_error *err) {
  size_t size = 0;
  for (size_t row = 0; row < count; row++) {
    size += pm_input_varint(in);
    PM_VALUES(vector, int32_t)[row + 1] = (int32_t)size;
  }
  if (size > INT32_MAX) {
    return pm_unsupported(err, "one batch of a column would exceed 2 GiB");
  }
  const pm_slice bytes = pm_input_bytes(in, size);
  return pm_buffer_push(&vector->bytes, bytes.data, bytes.size, err);
}

static void encode(pm_buffer *out, const paimon_vector *vector, size_t start, size_t count) {
  const size_t end = start + count;
  pm_buffer_varint(out, vector->layout);
  pm_buffer_varint(out, vector->child_count);
  pm_buffer_varint(out, count);
  pm_buffer_varint(out, vector->validity != NULL);
  for (size_t row = start; vector->validity != NULL && row < end; row++) {
    pm_buffer_byte(out, pm_vector_is_null(vector, row));
  }
  if (vector->layout == PAIMON_LAYOUT_BYTES) {
    encode_strings(out, vector, start, end);
  } else if (vector->layout == PAIMON_LAYOUT_LIST) {
    for (size_t row = start; row < end; row++) {
      pm_buffer_varint(out, pm_vector_offset(vector, row + 1) - pm_vector_offset(vector, row));
    }
    start = pm_vector_offset(vector, start);
    count = pm_vector_offset(vector, end) - start;
  } else if (vector->layout != PAIMON_LAYOUT_ROW) {
    const size_t width = pm_layout_width(vector->layout);
    pm_buffer_append(out, PM_VALUES(vector, uint8_t) + start * width, count * width);
  }
  for (size_t i = 0; i < vector->child_count; i++) {
    encode(out, vector->children[i], start, count);
  }
}

/* Only this process can have written the bytes, so they are trusted. After a failure, `*out` may be
 * a part of a vector, which the caller releases. */
static paimon_status decode(paimon_vector **out, pm_input *in, paimon_error *err) {
  const paimon_layout layout = (paimon_layout)pm_input_varint(in);
  const size_t child_count = pm_input_varint(in);
  const size_t count = pm_input_varint(in);
  const pm_slice nulls = pm_input_bytes(in, pm_input_varint(in) != 0 ? count : 0);
  PM_TRY(pm_vector_new(out, layout, child_count, count, err));
  paimon_vector *vector = *out;
  if (layout == PAIMON_LAYOUT_BYTES) {
    PM_TRY(decode_strings(vector, count, in, err));
  } else if (layout == PAIMON_LAYOUT_LIST) {
    int32_t *offsets = vector->values;
    for (size_t row = 0; row < count; row++) {
      offsets[row + 1] = offsets[row] + (int32_t)pm_input_varint(in);
    }
  } else {
    const pm_slice values = pm_input_bytes(in, count * pm_layout_width(layout));
    pm_copy(vector->values, values.data, values.size);
  }
  vector->length = count;
  for (size_t row = 0; row < nulls.size; row++) {
    if (nulls.data[row] != 0) {
      PM_TRY(pm_vector_need_validity(vector, err));
      pm_bit_clear(vector->validity, row);
    }
  }
  for (size_t i = 0; i < child_count; i++) {
    PM_TRY(decode(&vector->children[i], in, err));
  }
  return PAIMON_OK;
}

paimon_status pm_spill_rows(pm_spilled *out, pm_spill_file *file, const paimon_vector *vector,
                            size_t start, size_t count, paimon_error *err) {
  pm_buffer bytes = {0};
  encode(&bytes, vector, start, count);
  *out = (pm_spilled){file->size, bytes.size};
  paimon_status status;
  PM_STEP(pm_buffer_check(&bytes, err));
  PM_STEP(pm_spill_append(file, pm_buffer_slice(&bytes), err));

done:
  pm_buffer_release(&bytes);
  return status;
}

paimon_status pm_spill_take_rows(paimon_vector **out, const pm_spill_file *file, pm_spilled range,
                                 paimon_error *err) {
  *out = NULL;
  uint8_t *bytes = malloc(range.size);
  PM_ALLOCATED(bytes);
  paimon_status status;
  PM_STEP(pm_spill_read(bytes, file, range, err));
  PM_STEP(decode(out, &(pm_input){.next = bytes, .left = range.size}, err));
  pm_spill_discard(file, range);

done:
  free(bytes);
  return pm_release_if_failed(out, status);
}
