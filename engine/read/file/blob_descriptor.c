#include "engine/read/file/blob_descriptor.h"

#include "engine/base/bytes.h"
#include "engine/base/limits.h"
#include "engine/io/fs.h"
#include "engine/meta/paths/allowed_paths.h"

/* A descriptor has a version byte, this magic number (from version 2 on), a URI after its 32-bit
 * size, and a 64-bit offset and length, all little-endian. A length of -1 means up to the file's
 * end.
 *
 * A video frame's descriptor has version 1, a magic number of its own, and further fields that name
 * the frame. As in Java, it reads as the bytes of the whole video. */
#define MAGIC UINT64_C(0x424C4F4244455343)
#define VIDEO_FRAME_MAGIC UINT64_C(0x564944454F46524D)
enum { NEWEST_VERSION = 2 };

static paimon_status append_range(paimon_vector *blobs, pm_file *file, uint64_t offset,
                                  uint64_t length, paimon_error *err) {
  if (offset > file->size || (length != UINT64_MAX && length > file->size - offset)) {
    return pm_corrupt(err, "a blob lies beyond the end of '%s'", file->path);
  }
  const uint64_t size = PM_MIN(length, file->size - offset);
  PM_TRY(
      pm_within(pm_check_size("a blob", size, PM_MAX_BLOCK_BYTES, err), err, "'%s'", file->path));
  void *to = pm_buffer_extend(&blobs->bytes, size);
  PM_ALLOCATED(to);
  PM_TRY(pm_file_read(file, to, offset, size, err));
  return pm_vector_end_row(blobs, err);
}

static paimon_status append_blob(paimon_vector *blobs, pm_arena *arena, const pm_branch *branch,
                                 pm_slice descriptor, paimon_error *err) {
  pm_input in = pm_input_of(descriptor);
  const uint8_t version = pm_input_byte(&in);
  if (version > NEWEST_VERSION) {
    return pm_unsupported(err, "blob descriptor version %d is not supported", version);
  }
  pm_input after_magic = in;
  if (version == 1 && pm_input_le64(&after_magic) == VIDEO_FRAME_MAGIC) {
    in = after_magic;
  }
  const bool marked = version < 2 || pm_input_le64(&in) == MAGIC;
  const pm_slice uri = pm_input_bytes(&in, pm_input_le32(&in));
  const uint64_t offset = pm_input_le64(&in);
  const uint64_t length = pm_input_le64(&in);
  if (in.failed || !marked || uri.size == 0 || memchr(uri.data, 0, uri.size) != NULL) {
    return pm_corrupt(err, "a blob descriptor is malformed");
  }
  const char *path = pm_arena_copy(arena, uri.data, uri.size);
  PM_ALLOCATED(path);
  const pm_fs *fs;
  pm_file *file;
  PM_TRY(pm_fs_resolve(&fs, &path, branch->context->storage, path, err));
  PM_TRY(pm_allowed_open(&file, branch, fs, path, err));
  const paimon_status status = append_range(blobs, file, offset, length, err);
  pm_release(file);
  return status;
}

paimon_status pm_blobs_fetch(paimon_vector **out, const pm_branch *branch,
                             const paimon_vector *descriptors, paimon_error *err) {
  pm_arena arena = {0};
  paimon_status status = pm_vector_new(out, PAIMON_LAYOUT_BYTES, 0, descriptors->length, err);
  for (size_t i = 0; status == PAIMON_OK && i < descriptors->length; i++) {
    status = pm_vector_is_null(descriptors, i)
                 ? pm_vector_append_nulls(*out, 1, err)
                 : append_blob(*out, &arena, branch, pm_vector_bytes(descriptors, i), err);
  }
  pm_arena_release(&arena);
  return pm_release_if_failed(out, status);
}
