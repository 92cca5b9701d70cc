/* Writes a file of any size: in one PUT if it is small, and otherwise as a multipart upload. The
 * object appears only when it is finished. */
#include <stdio.h>

#include "engine/base/unique.h"
#include "engine/io/s3/s3.h"
#include "engine/io/s3/s3_xml.h"

/* S3 allows at most 10,000 parts, so the size of a part doubles after every thousand. */
enum { PARTS_PER_SIZE = 1000, MOST_PART_BYTES = 1 << 30, MOST_REPLY_BYTES = 1 << 20 };

typedef struct upload {
  pm_output output;
  const pm_s3_fs *fs;
  uint64_t bucket;
  size_t part_size;
  pm_buffer part;
  pm_arena arena;
  pm_uuid mark;
  const char *id; /* The id of the multipart upload; NULL while there is none. */
  size_t part_count;
  pm_buffer parts; /* The XML that lists the parts sent so far. */
  bool may_exist;  /* Finishing failed, but may have made the object all the same. */
  char url[];
} upload;

/* Runs `work` in a new pm_s3_call, which renews the credentials: an upload may outlast them. */
static paimon_status step(upload *u, paimon_status (*work)(upload *, pm_s3_call *, paimon_error *),
                          paimon_error *err) {
  pm_s3_call call;
  paimon_status status = pm_s3_begin(&call, &u->fs->fs, u->url, err);
  if (status == PAIMON_OK) {
    status = pm_s3_bucket_hash(&call) == u->bucket
                 ? work(u, &call, err)
                 : pm_fail(err, PAIMON_IO, "the endpoint changed while it was being written");
  }
  return pm_s3_end(&call, status, "write", err);
}

static paimon_status abort_id(pm_s3_call *call, const char *id, paimon_error *err) {
  const pm_s3_request request = {.method = "DELETE", .query = {{"uploadId", id}}, .patient = true};
  return id == NULL || id[0] == 0 ? PAIMON_OK : pm_s3_send_checked(call, &request, err);
}

/* Aborts the other multipart uploads of this key. An attempt whose reply was lost may have begun
 * one, and the store would charge for an unfinished upload for ever. */
static void abort_strays(const upload *u, pm_s3_call *call) {
  const pm_s3_request list = {.method = "GET",
                              .on_bucket = true,
                              .query = {{"prefix", call->place.key}, {"uploads", ""}},
                              .limit = MOST_REPLY_BYTES,
                              .patient = true};
  paimon_error ignored;
  if (pm_s3_send_checked(call, &list, &ignored) != PAIMON_OK) {
    return;
  }
  pm_buffer found = call->reply.body;
  call->reply.body = (pm_buffer){0};
  pm_slice item;
  for (pm_slice rest = pm_buffer_slice(&found);
       (item = pm_xml_next(&rest, "Upload")).data != NULL;) {
    const char *id = pm_xml_text(&call->arena, item, "UploadId");
    if (id != NULL && strcmp(id, u->id) != 0) {
      abort_id(call, id, &ignored);
    }
  }
  pm_buffer_release(&found);
}

static paimon_status begin_parts(upload *u, pm_s3_call *call, paimon_error *err) {
  const pm_s3_request post = {.method = "POST",
                              .query = {{"uploads", ""}},
                              .headers = {{PM_S3_MARK, u->mark.text}},
                              .limit = MOST_REPLY_BYTES,
                              .patient = true};
  PM_TRY(pm_s3_send_checked(call, &post, err));
  PM_ALLOCATED(u->id = pm_xml_text(&u->arena, pm_buffer_slice(&call->reply.body), "UploadId"));
  if (u->id[0] == 0) {
    return pm_fail(err, PAIMON_IO, "the server did not begin a multipart upload");
  }
  if (call->reply.uncertain) {
    abort_strays(u, call);
  }
  pm_buffer_text(&u->parts, "<CompleteMultipartUpload>");
  return PAIMON_OK;
}

static paimon_status send_part(upload *u, pm_s3_call *call, paimon_error *err) {
  if (u->id == NULL) {
    PM_TRY(begin_parts(u, call, err));
  }
  char number[24];
  (void)snprintf(number, sizeof number, "%zu", u->part_count + 1);
  const pm_s3_request put = {.method = "PUT",
                             .query = {{"partNumber", number}, {"uploadId", u->id}},
                             .body = pm_buffer_slice(&u->part),
                             .limit = MOST_REPLY_BYTES};
  PM_TRY(pm_s3_send_checked(call, &put, err));
  const pm_slice tag = pm_http_header(&call->reply, "ETag");
  if (tag.size == 0) {
    return pm_fail(err, PAIMON_IO, "the server gave part %s no ETag", number);
  }
  pm_buffer_format(&u->parts, "<Part><PartNumber>%s</PartNumber><ETag>%.*s</ETag></Part>", number,
                   (int)tag.size, tag.data);
  u->part.size = 0;
  if (++u->part_count % PARTS_PER_SIZE == 0) {
    u->part_size = PM_MIN(2 * u->part_size, (size_t)MOST_PART_BYTES);
  }
  return pm_buffer_check(&u->parts, err);
}

/* S3 may answer 200 before it has done the work, and then put an error into the body. */
static paimon_status ask_to_complete(upload *u, pm_s3_call *call, paimon_error *err) {
  const pm_s3_request post = {.method = "POST",
                              .query = {{"uploadId", u->id}},
                              .headers = {{"content-type", "application/xml"}},
                              .body = pm_buffer_slice(&u->parts),
                              .limit = MOST_REPLY_BYTES};
  for (int64_t failures = 0;; failures++) {
    PM_TRY(pm_s3_send_checked(call, &post, err));
    if (pm_xml_first(pm_buffer_slice(&call->reply.body), "CompleteMultipartUploadResult").data !=
        NULL) {
      return PAIMON_OK;
    }
    if (failures >= call->account->http.retries) {
      call->reply.code = 500;
      return pm_s3_check_reply(call, err);
    }
    PM_TRY(pm_http_back_off(&call->account->http, failures, err));
  }
}

static paimon_status complete(upload *u, pm_s3_call *call, paimon_error *err) {
  if (u->part.size > 0) {
    PM_TRY(send_part(u, call, err));
  }
  pm_buffer_text(&u->parts, "</CompleteMultipartUpload>");
  PM_TRY(pm_buffer_check(&u->parts, err));
  const paimon_status status = ask_to_complete(u, call, err);
  /* If the reply to the first attempt was lost, the retry fails although the object exists. So
   * after a failure, check whether the object carries our PM_S3_MARK. */
  paimon_error ignored;
  if (status != PAIMON_OK &&
      (pm_s3_send_checked(call, &(pm_s3_request){.method = "HEAD"}, &ignored) != PAIMON_OK ||
       !pm_slice_is(pm_http_header(&call->reply, PM_S3_MARK), u->mark.text))) {
    u->may_exist = true;
    return status;
  }
  u->id = NULL;
  return PAIMON_OK;
}

static paimon_status put_whole(upload *u, pm_s3_call *call, paimon_error *err) {
  return pm_s3_put_new(&u->may_exist, call, pm_buffer_slice(&u->part), false, err);
}

static paimon_status abort_parts(upload *u, pm_s3_call *call, paimon_error *err) {
  return abort_id(call, u->id, err);
}

static paimon_status upload_write(pm_output *output, pm_slice bytes, paimon_error *err) {
  upload *u = (upload *)output;
  for (pm_input in = pm_input_of(bytes); in.left > 0;) {
    if (u->part.size == u->part_size) {
      PM_TRY(step(u, send_part, err));
    }
    const pm_slice taken = pm_input_bytes(&in, PM_MIN(in.left, u->part_size - u->part.size));
    PM_TRY(pm_buffer_push(&u->part, taken.data, taken.size, err));
  }
  return PAIMON_OK;
}

static paimon_status upload_finish(pm_output *output, paimon_error *err) {
  upload *u = (upload *)output;
  PM_TRY(pm_buffer_check(&u->part, err));
  const paimon_status status = step(u, u->id == NULL ? put_whole : complete, err);
  pm_buffer_release(&u->part);
  return status;
}

static void upload_free(pm_output *output) {
  upload *u = (upload *)output;
  paimon_error ignored;
  if (u->id != NULL) {
    step(u, abort_parts, &ignored);
  }
  if (u->may_exist) {
    pm_s3_remove(&u->fs->fs, u->url, &ignored);
  }
  pm_buffer_release(&u->part);
  pm_buffer_release(&u->parts);
  pm_arena_release(&u->arena);
  pm_release(u->fs->storage);
  free(u);
}

static paimon_status new_upload(pm_output **out, const pm_s3_call *call, paimon_error *err) {
  const size_t size = strlen(call->url) + 1;
  upload *u = calloc(1, sizeof *u + size);
  PM_ALLOCATED(u);
  u->output = (pm_output){.write = upload_write, .finish = upload_finish, .free = upload_free};
  u->fs = call->fs;
  pm_retain(u->fs->storage);
  u->bucket = pm_s3_bucket_hash(call);
  u->part_size = call->account->part_size;
  u->mark = pm_uuid_new();
  memcpy(u->url, call->url, size);
  *out = &u->output;
  return PAIMON_OK;
}

paimon_status pm_s3_create(pm_output **out, const pm_fs *fs, const char *path, paimon_error *err) {
  pm_s3_call call;
  *out = NULL;
  paimon_status status = pm_s3_begin(&call, fs, path, err);
  if (status == PAIMON_OK) {
    status = new_upload(out, &call, err);
  }
  return pm_s3_end(&call, status, "create", err);
}
