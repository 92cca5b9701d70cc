/* Writes and removes whole objects. A commit relies on a PUT with If-None-Match. */
#include "engine/base/unique.h"
#include "engine/io/s3/s3.h"

typedef enum author { NOBODY, US, ANOTHER } author;

static pm_s3_request conditional_put(const char *mark, pm_slice bytes) {
  return (pm_s3_request){
      .method = "PUT", .headers = {{"if-none-match", "*"}, {PM_S3_MARK, mark}}, .body = bytes};
}

/* Finds out who wrote the object that exists now. If the store does not keep PM_S3_MARK, this
 * compares the content. */
static paimon_status find_author(author *out, pm_s3_call *call, const char *mark, pm_slice bytes,
                                 paimon_error *err) {
  const pm_http_reply *reply = &call->reply;
  const paimon_status status =
      pm_s3_send_checked(call, &(pm_s3_request){.method = "HEAD", .patient = true}, err);
  *out = NOBODY;
  if (status != PAIMON_OK) {
    return status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
  }
  const pm_slice found = pm_http_header(reply, PM_S3_MARK);
  int64_t size;
  if (found.data != NULL || (pm_parse_int64(&size, pm_http_header(reply, "Content-Length")) &&
                             (size_t)size != bytes.size)) {
    *out = pm_slice_is(found, mark) ? US : ANOTHER;
    return PAIMON_OK;
  }
  PM_TRY(pm_s3_send_checked(
      call, &(pm_s3_request){.method = "GET", .limit = bytes.size, .patient = true}, err));
  *out = pm_slice_equal(pm_buffer_slice(&reply->body), bytes) ? US : ANOTHER;
  return PAIMON_OK;
}

static paimon_status refuse_store(const char *fault, paimon_error *err) {
  return pm_unsupported(err,
                        "the store %s If-None-Match, so one commit could overwrite another; "
                        "upgrade it, or commit through a REST catalog",
                        fault);
}

paimon_status pm_s3_put_new(bool *uncertain, pm_s3_call *call, pm_slice bytes, bool contested,
                            paimon_error *err) {
  const pm_uuid mark = pm_uuid_new();
  pm_s3_request put = conditional_put(mark.text, bytes);
  put.no_resend = contested;
  const paimon_status status = pm_s3_send_checked(call, &put, err);
  const bool taken = call->reply.code == 412;
  const bool lost = call->reply.uncertain || call->reply.code == 0;
  *uncertain = false;
  if (call->reply.code == 501 || pm_s3_error_is(call, "NotImplemented")) {
    return refuse_store("does not implement", err);
  }
  if (status == PAIMON_OK) {
    return status;
  }
  /* libcurl and proxies may send a request twice, so the existing object may be our own. */
  author found;
  paimon_error ignored;
  const bool looked = find_author(&found, call, mark.text, bytes, &ignored) == PAIMON_OK;
  if (looked && found == US) {
    return PAIMON_OK;
  }
  if (looked && (found == ANOTHER || (taken && !lost))) {
    return pm_fail(err, PAIMON_EXISTS, "it exists already");
  }
  *uncertain = lost || !looked;
  return status;
}

static paimon_status delete_object(pm_s3_call *call, paimon_error *err) {
  /* Fail at once if a request has just timed out, or clean-up would wait again for each file. */
  enum { QUIET_MILLIS = 1000 };
  const int64_t since = pm_now_millis() - call->fs->servers->gave_up_at;
  if (since >= 0 && since < QUIET_MILLIS) {
    return pm_fail(err, PAIMON_IO, "%s has stopped answering", call->account->host);
  }
  const paimon_status status =
      pm_s3_send_checked(call, &(pm_s3_request){.method = "DELETE", .patient = true}, err);
  return status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
}

/* Tests If-None-Match by putting a scratch object twice. The second PUT must fail. */
static paimon_status probe(pm_s3_call *call, paimon_error *err) {
  bool uncertain;
  PM_TRY(pm_s3_put_new(&uncertain, call, pm_slice_of("1"), false, err));
  const pm_s3_request again = conditional_put(NULL, pm_slice_of("2"));
  const paimon_status status = pm_s3_send_checked(call, &again, err);
  return call->reply.code == 412 ? PAIMON_OK
         : status == PAIMON_OK   ? refuse_store("ignores", err)
                                 : status;
}

/* Calls `probe` once for each bucket, since a store that ignores If-None-Match would lose commits.
 * The scratch object goes beside the real one, where we may write, under a name that Java skips. */
static paimon_status check_store(pm_s3_call *call, paimon_error *err) {
  pm_s3_servers *servers = call->fs->servers;
  const uint64_t bucket = pm_s3_bucket_hash(call) | 1;
  _Atomic uint64_t *slot = &servers->tested[(bucket >> 1) % PM_COUNT(servers->tested)];
  if (*slot == bucket) {
    return PAIMON_OK;
  }
  const char *key = call->place.key;
  const char *slash = strrchr(key, '/');
  const pm_uuid name = pm_uuid_new();
  const char *scratch = pm_arena_format(&call->arena, "%.*s.probe.%s.tmp",
                                        slash == NULL ? 0 : (int)(slash + 1 - key), key, name.text);
  PM_ALLOCATED(scratch);
  call->place.key = scratch;
  const paimon_status status = probe(call, err);
  paimon_error ignored;
  delete_object(call, &ignored);
  call->place.key = key;
  if (status == PAIMON_OK) {
    *slot = bucket;
  }
  return status;
}

paimon_status pm_s3_publish(bool *uncertain, const pm_fs *fs, const char *path, pm_slice bytes,
                            paimon_error *err) {
  pm_s3_call call;
  paimon_status status;
  *uncertain = false;
  PM_STEP(pm_s3_begin(&call, fs, path, err));
  PM_STEP(check_store(&call, err));
  status = pm_s3_put_new(uncertain, &call, bytes, true, err);

done:
  return pm_s3_end(&call, status, "publish", err);
}

paimon_status pm_s3_replace(const pm_fs *fs, const char *path, pm_slice bytes, bool durable,
                            paimon_error *err) {
  (void)durable;
  pm_s3_call call;
  paimon_status status = pm_s3_begin(&call, fs, path, err);
  if (status == PAIMON_OK) {
    status = pm_s3_send_checked(
        &call, &(pm_s3_request){.method = "PUT", .body = bytes, .patient = true}, err);
  }
  return pm_s3_end(&call, status, "replace", err);
}

static paimon_status remove_key(const pm_fs *fs, const char *path, const char *ending,
                                paimon_error *err) {
  pm_s3_call call;
  paimon_status status = pm_s3_begin(&call, fs, path, err);
  if (status == PAIMON_OK && call.place.key[0] != 0) {
    call.place.key = pm_arena_format(&call.arena, "%s%s", call.place.key, ending);
    status = call.place.key == NULL ? pm_no_memory(err) : delete_object(&call, err);
  }
  return pm_s3_end(&call, status, "remove", err);
}

paimon_status pm_s3_remove(const pm_fs *fs, const char *path, paimon_error *err) {
  return remove_key(fs, path, "", err);
}

paimon_status pm_s3_remove_folder(const pm_fs *fs, const char *path, paimon_error *err) {
  return remove_key(fs, path, "/", err);
}
