/* Two readers of neighbouring rows usually need the same chunk. The chunk in which a reader starts
 * or stops goes into the cache, so that it is decompressed only once. */
#include "engine/format/orc/stream.h"

#include "engine/base/limits.h"
#include "engine/format/orc/spec.h"

typedef struct shared_chunk {
  pm_object object;
  uint64_t stored_size;
  size_t size;
  uint8_t bytes[];
} shared_chunk;

static pm_cache_key chunk_key(const pm_orc_stream *stream, uint64_t offset) {
  return pm_cache_key_of(stream->input->file, PM_CACHED_PAGE, stream->extent.offset + offset, 0);
}

static void share_chunk(pm_orc_stream *stream) {
  const size_t size = stream->chunk_size;
  if (size == 0 || stream->chunk_shared || stream->input->cache == NULL) {
    return;
  }
  shared_chunk *chunk = pm_object_new(sizeof *chunk + size, NULL);
  if (chunk != NULL) {
    chunk->stored_size = stream->next - stream->chunk_offset;
    chunk->size = size;
    memcpy(chunk->bytes, stream->plain.data + stream->plain.size - size, size);
    pm_cache_put(stream->input->cache, chunk_key(stream, stream->chunk_offset), chunk,
                 sizeof *chunk + size);
    pm_release(chunk);
    stream->chunk_shared = true;
  }
}

static bool take_shared_chunk(pm_orc_stream *stream) {
  shared_chunk *chunk = pm_cache_get(stream->input->cache, chunk_key(stream, stream->next));
  const bool usable = chunk != NULL && chunk->stored_size <= stream->extent.size - stream->next;
  if (usable) {
    pm_buffer_append(&stream->plain, chunk->bytes, chunk->size);
    stream->next += chunk->stored_size;
  }
  pm_release(chunk);
  return usable;
}

/* Takes the next `size` compressed bytes. To save a read, it fetches the next chunk header too. */
static paimon_status take_raw(pm_slice *out, pm_orc_stream *stream, size_t size,
                              paimon_error *err) {
  const uint64_t offset = stream->next;
  const uint64_t left = stream->extent.size - offset;
  if (size > left) {
    return pm_corrupt(err, "a compressed chunk runs past the end of its stream");
  }
  if (offset < stream->raw_offset || offset + size > stream->raw_offset + stream->raw.size) {
    const size_t ahead =
        PM_MIN(left, PM_MAX(size + PM_ORC_CHUNK_HEADER, (size_t)PM_ORC_SMALLEST_READ));
    stream->raw_offset = offset;
    PM_TRY(pm_file_read_buffer(&stream->raw, stream->input->file, stream->extent.offset + offset,
                               ahead, err));
  }
  pm_count(stream->input->counters, PAIMON_BYTES_READ, (int64_t)size);
  *out = (pm_slice){stream->raw.data + (offset - stream->raw_offset), size};
  stream->next += size;
  return PAIMON_OK;
}

static paimon_status decompress_chunk(pm_orc_stream *stream, paimon_error *err) {
  pm_orc_input *input = stream->input;
  pm_slice bytes;
  PM_TRY(take_raw(&bytes, stream, PM_ORC_CHUNK_HEADER, err));
  const uint32_t header = pm_load_le16(bytes.data) | (uint32_t)bytes.data[2] << 16;
  PM_TRY(take_raw(&bytes, stream, header >> 1, err));
  if (header & 1) {
    pm_buffer_append(&stream->plain, bytes.data, bytes.size);
    return PAIMON_OK;
  }
  if (!pm_buffer_reserve(&stream->plain, input->chunk_size)) {
    return pm_no_memory(err);
  }
  size_t size;
  PM_TRY(pm_decompress(stream->plain.data + stream->plain.size, input->chunk_size, &size,
                       &input->codec_state, input->codec, bytes, err));
  stream->plain.size += size;
  return PAIMON_OK;
}

/* Appends more of the stream to `plain`. The stream must not be at its end. */
static paimon_status load_more(pm_orc_stream *stream, paimon_error *err) {
  const uint64_t offset = stream->next;
  if (stream->input->codec == PM_CODEC_NONE) {
    const size_t size = PM_MIN(stream->extent.size - offset, (uint64_t)PM_ORC_UNCOMPRESSED_READ);
    void *to = pm_buffer_extend(&stream->plain, size);
    PM_ALLOCATED(to);
    stream->next += size;
    pm_count(stream->input->counters, PAIMON_BYTES_READ, (int64_t)size);
    return pm_file_read(stream->input->file, to, stream->extent.offset + offset, size, err);
  }
  const size_t before = stream->plain.size;
  stream->chunk_size = 0;
  stream->chunk_shared = take_shared_chunk(stream);
  if (!stream->chunk_shared) {
    PM_TRY(decompress_chunk(stream, err));
  }
  PM_TRY(pm_buffer_check(&stream->plain, err));
  stream->chunk_offset = offset;
  stream->chunk_size = stream->plain.size - before;
  return PAIMON_OK;
}

paimon_status pm_orc_stream_fill(pm_orc_stream *stream, size_t size, paimon_error *err) {
  if (stream->at > 0 && stream->next < stream->extent.size) {
    stream->plain.size -= stream->at;
    memmove(stream->plain.data, stream->plain.data + stream->at, stream->plain.size);
    stream->at = 0;
  }
  while (pm_orc_stream_left(stream) < size && stream->next < stream->extent.size) {
    PM_TRY(load_more(stream, err));
  }
  return pm_orc_stream_left(stream) > 0 ? PAIMON_OK
                                        : pm_corrupt(err, "a stream ends before its last value");
}

static paimon_status take_some(pm_slice *out, pm_orc_stream *stream, size_t most,
                               paimon_error *err) {
  PM_TRY(pm_orc_stream_want(stream, 1, err));
  *out = (pm_slice){stream->plain.data + stream->at, PM_MIN(most, pm_orc_stream_left(stream))};
  stream->at += out->size;
  return PAIMON_OK;
}

paimon_status pm_orc_stream_append(pm_buffer *out, pm_orc_stream *stream, size_t size,
                                   paimon_error *err) {
  for (pm_slice some; size > 0 && !out->failed; size -= some.size) {
    PM_TRY(take_some(&some, stream, size, err));
    pm_buffer_append(out, some.data, some.size);
  }
  return pm_buffer_check(out, err);
}

paimon_status pm_orc_stream_read(void *out, pm_orc_stream *stream, size_t size, paimon_error *err) {
  pm_slice some;
  for (size_t done = 0; done < size; done += some.size) {
    PM_TRY(take_some(&some, stream, size - done, err));
    memcpy((uint8_t *)out + done, some.data, some.size);
  }
  return PAIMON_OK;
}

paimon_status pm_orc_stream_seek(pm_orc_stream *stream, const uint64_t **positions,
                                 paimon_error *err) {
  const uint64_t offset = *(*positions)++;
  const uint64_t within = stream->input->codec == PM_CODEC_NONE ? 0 : *(*positions)++;
  if (offset > stream->extent.size) {
    return pm_corrupt(err, "a row index points outside its stream");
  }
  if (stream->chunk_size == 0 || stream->chunk_offset != offset) {
    stream->plain.size = stream->at = stream->chunk_size = 0;
    stream->next = offset;
    if (within > 0 && offset < stream->extent.size) {
      PM_TRY(load_more(stream, err));
      share_chunk(stream);
    }
  }
  if (within > stream->chunk_size) {
    return pm_corrupt(err, "a row index points outside its chunk");
  }
  stream->at = stream->plain.size - stream->chunk_size + within;
  return PAIMON_OK;
}

void pm_orc_stream_release(pm_orc_stream *stream) {
  if (pm_orc_stream_left(stream) > 0) {
    share_chunk(stream);
  }
  pm_buffer_release(&stream->plain);
  pm_buffer_release(&stream->raw);
}

paimon_status pm_orc_read_section(pm_buffer *out, pm_orc_input *input, pm_orc_extent extent,
                                  paimon_error *err) {
  pm_orc_stream stream = pm_orc_stream_of(input, extent);
  paimon_status status = PAIMON_OK;
  while (status == PAIMON_OK && stream.next < extent.size) {
    status = load_more(&stream, err);
    if (status == PAIMON_OK && stream.plain.size > PM_MAX_METADATA_BYTES - out->size) {
      status = pm_unsupported(err, "it exceeds the limit of %zu MiB for metadata",
                              PM_MAX_METADATA_BYTES >> 20);
    }
    if (status == PAIMON_OK) {
      pm_buffer_append(out, stream.plain.data, stream.plain.size);
      status = pm_buffer_check(out, err);
    }
    stream.plain.size = 0;
  }
  pm_orc_stream_release(&stream);
  return status;
}
