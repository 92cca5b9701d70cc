/* Reads objects. Each read is one ranged GET, and fails if the object has changed since opening. */
#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "engine/base/unique.h"
#include "engine/io/s3/s3.h"

/* Opening a file fetches this many bytes, enough for most snapshots, schemas and manifest lists. */
enum { HEAD_BYTES = 64 << 10 };

typedef struct s3_file {
  pm_file file;
  const pm_s3_fs *fs;
  uint64_t bucket;
  _Atomic uint64_t version; /* A hash of the ETag; 0 until one has been seen. */
  pm_buffer head;
  char url[];
} s3_file;

static void file_clear(void *self) {
  s3_file *f = self;
  pm_buffer_release(&f->head);
  pm_release(f->fs->storage);
}

static uint64_t hash_version(pm_slice version) {
  return version.size == 0 ? 0 : XXH3_64bits(version.data, version.size) | 1;
}

/* Parses the number before the next `stop`. If `stop` is 0, the number ends with the input. */
static bool take_number(int64_t *out, pm_input *in, char stop) {
  const uint8_t *end = stop == 0 || in->left == 0 ? NULL : memchr(in->next, stop, in->left);
  const pm_slice digits = pm_input_bytes(in, end == NULL ? in->left : (size_t)(end - in->next));
  return pm_input_byte(in) == (uint8_t)stop && pm_parse_int64(out, digits) && *out >= 0;
}

/* Checks that the reply holds the `size` bytes at `offset`, or as many of them as the object has.
 * Gives the object's size in `*total`. */
static paimon_status check_range(uint64_t *total, const pm_http_reply *reply, uint64_t offset,
                                 size_t size, paimon_error *err) {
  /* A server may send the whole object instead. Accept that only if the reply has a length or is
   * chunked, since otherwise we could not tell if it was cut short. */
  if (reply->code == 200 && offset == 0 && pm_http_header(reply, "Content-Range").data == NULL &&
      (pm_http_header(reply, "Content-Length").data != NULL ||
       pm_http_header(reply, "Transfer-Encoding").data != NULL)) {
    *total = reply->size;
    return PAIMON_OK;
  }
  pm_input in = pm_input_of(pm_http_header(reply, "Content-Range"));
  int64_t first;
  int64_t last;
  int64_t whole;
  if (!pm_slice_is(pm_input_bytes(&in, 6), "bytes ") || !take_number(&first, &in, '-') ||
      !take_number(&last, &in, '/') || !take_number(&whole, &in, 0) || (uint64_t)first != offset ||
      first > last || last >= whole || reply->size != (uint64_t)(last - first) + 1 ||
      reply->size != PM_MIN(size, (uint64_t)(whole - first))) {
    return pm_fail(err, PAIMON_IO, "the server did not send the %zu bytes at offset %" PRIu64, size,
                   offset);
  }
  *total = (uint64_t)whole;
  return PAIMON_OK;
}

/* Gets a range into `to`, or leaves it in the reply if `to` is NULL. `*total` is the object's size,
 * or 0 if the object ends before `offset`. */
static paimon_status fetch(uint64_t *total, pm_s3_call *call, void *to, uint64_t offset,
                           size_t size, paimon_error *err) {
  char range[64];
  (void)snprintf(range, sizeof range, "bytes=%" PRIu64 "-%" PRIu64, offset, offset + size - 1);
  const pm_s3_request get = {
      .method = "GET", .headers = {{"range", range}}, .limit = size, .to = to};
  PM_TRY(pm_s3_send(call, &get, err));
  *total = 0;
  if (call->reply.code == 416) {
    call->reply.body.size = 0;
    return PAIMON_OK;
  }
  PM_TRY(pm_s3_check_reply(call, err));
  return check_range(total, &call->reply, offset, size, err);
}

static paimon_status read_range(pm_s3_call *call, s3_file *f, void *to, uint64_t offset,
                                size_t size, paimon_error *err) {
  if (pm_s3_bucket_hash(call) != f->bucket) {
    return pm_fail(err, PAIMON_IO, "the endpoint changed while it was being read");
  }
  uint64_t total;
  PM_TRY(fetch(&total, call, to, offset, size, err));
  const uint64_t version = hash_version(pm_s3_unquote(pm_http_header(&call->reply, "ETag")));
  uint64_t known = 0;
  if (version != 0 && !atomic_compare_exchange_strong(&f->version, &known, version) &&
      known != version) {
    return pm_fail(err, PAIMON_IO, "it changed while it was being read");
  }
  if (total != f->file.size) {
    return pm_corrupt(err, "it has %s%" PRIu64 " bytes, but the table records %" PRIu64,
                      total == 0 && offset > 0 ? "at most " : "", total == 0 ? offset : total,
                      f->file.size);
  }
  return PAIMON_OK;
}

static paimon_status file_read(pm_file *file, void *to, uint64_t offset, size_t size,
                               paimon_error *err) {
  s3_file *f = (s3_file *)file;
  const size_t kept = offset < f->head.size ? PM_MIN(size, f->head.size - offset) : 0;
  if (kept > 0) {
    memcpy(to, f->head.data + offset, kept);
  }
  if (kept == size) {
    return PAIMON_OK;
  }
  pm_s3_call call;
  paimon_status status = pm_s3_begin(&call, &f->fs->fs, f->url, err);
  if (status == PAIMON_OK) {
    status = read_range(&call, f, (char *)to + kept, offset + kept, size - kept, err);
  }
  return pm_s3_end(&call, status, "read", err);
}

/* The file's identity depends on the access key, so that the cache never gives one user what only
 * another may read. */
static paimon_status new_file(pm_file **out, const pm_s3_call *call, uint64_t size,
                              pm_slice version, paimon_error *err) {
  const char *reader = call->account->access_key != NULL ? call->account->access_key : "";
  const size_t url_size = strlen(call->url) + 1;
  s3_file *f = pm_object_new(sizeof *f + url_size, file_clear);
  PM_ALLOCATED(f);
  f->fs = call->fs;
  pm_retain(f->fs->storage);
  f->bucket = pm_s3_bucket_hash(call);
  f->version = hash_version(version);
  const uint64_t facts[] = {size, f->version, XXH3_64bits(reader, strlen(reader))};
  f->file.path = memcpy(f->url, call->url, url_size);
  f->file.size = size;
  f->file.identity[0] = XXH3_64bits(facts, sizeof facts);
  f->file.identity[1] = XXH3_64bits_withSeed(call->place.key, strlen(call->place.key), f->bucket);
  f->file.remote = true;
  f->file.read = file_read;
  *out = &f->file;
  return PAIMON_OK;
}

static paimon_status open_unknown(pm_file **out, pm_s3_call *call, paimon_error *err) {
  uint64_t size;
  PM_TRY(fetch(&size, call, NULL, 0, HEAD_BYTES, err));
  const pm_slice version = pm_s3_unquote(pm_http_header(&call->reply, "ETag"));
  PM_TRY(new_file(out, call, size, version, err));
  if (version.size == 0) {
    (*out)->identity[0] = pm_random(); /* Without an ETag, a cached copy could be stale. */
  }
  ((s3_file *)*out)->head = call->reply.body;
  call->reply.body = (pm_buffer){0};
  return PAIMON_OK;
}

paimon_status pm_s3_open(pm_file **out, const pm_fs *fs, const char *path, paimon_error *err) {
  pm_s3_call call;
  *out = NULL;
  paimon_status status = pm_s3_begin(&call, fs, path, err);
  if (status == PAIMON_OK) {
    status = open_unknown(out, &call, err);
  }
  return pm_s3_end(&call, status, "open", err);
}

paimon_status pm_s3_open_known(pm_file **out, const pm_fs *fs, const char *path, uint64_t size,
                               const char *version, paimon_error *err) {
  pm_s3_call call;
  *out = NULL;
  paimon_status status = pm_s3_begin(&call, fs, path, err);
  if (status == PAIMON_OK) {
    status = new_file(out, &call, size, pm_slice_of(version != NULL ? version : ""), err);
  }
  return pm_s3_end(&call, status, "open", err);
}
