/* The file system for object stores that speak the S3 protocol. Its paths are whole URLs, and a
 * directory is a prefix that some key has. */
#pragma once

#include "engine/io/s3/s3_sign.h"
#include "engine/io/storage.h"

/* What earlier requests have shown about the servers. */
typedef struct pm_s3_servers {
  _Atomic uint64_t tested[16]; /* Hashes of the buckets that were seen to honour If-None-Match. */
  _Atomic int64_t gave_up_at;  /* When a request last ended unanswered after a long wait, or 0. */
} pm_s3_servers;

typedef struct pm_s3_fs {
  pm_fs fs;
  pm_storage *storage;      /* It owns this struct, so an open file retains the storage. */
  pm_s3_servers *servers;   /* Shared with the storage that this one is derived from, if any. */
  pm_s3_account **accounts; /* The latest for each pm_s3_family. Guarded by pm_storage_lock. */
} pm_s3_fs;

extern const pm_scheme pm_s3_schemes[PM_S3_FAMILIES];

/* Gives the server and keys for `family`; the caller releases them. The last account is reused,
 * unless it is due for renewal or is `refused`, one that the server has rejected (or NULL). */
paimon_status pm_s3_current_account(pm_s3_account **out, const pm_s3_fs *fs, pm_s3_family family,
                                    const pm_s3_account *refused, paimon_error *err);

/* ---- Requests ---- */

/* One operation on one URL, which may take several requests. */
typedef struct pm_s3_call {
  const pm_s3_fs *fs;
  const char *url;
  pm_arena arena;
  pm_s3_account *account;
  pm_s3_place place;
  pm_http_reply reply; /* The reply to the last request. */
  bool was_head;       /* Whether that request was a HEAD, whose reply has no body. */
} pm_s3_call;

/* Call pm_s3_end afterwards, even if this fails. */
paimon_status pm_s3_begin(pm_s3_call *call, const pm_fs *fs, const char *url, paimon_error *err);
/* Releases the call, and returns `status` with "cannot <action> '<url>'" before its message. */
paimon_status pm_s3_end(pm_s3_call *call, paimon_status status, const char *action,
                        paimon_error *err);

/* Sends the request. It succeeds if there is a reply, whatever its HTTP code. */
paimon_status pm_s3_send(pm_s3_call *call, const pm_s3_request *request, paimon_error *err);
/* Fails, with advice, unless the last reply is a 2xx. A 404 from the store itself, as opposed to a
 * gateway, is PAIMON_NOT_FOUND. */
paimon_status pm_s3_check_reply(pm_s3_call *call, paimon_error *err);
paimon_status pm_s3_send_checked(pm_s3_call *call, const pm_s3_request *request, paimon_error *err);
/* Whether the last reply is an error with this <Code>. */
bool pm_s3_error_is(const pm_s3_call *call, const char *code);

/* A hash of the server and the bucket. */
uint64_t pm_s3_bucket_hash(const pm_s3_call *call);
pm_slice pm_s3_unquote(pm_slice tag);

/* ---- The members of its pm_fs ---- */

paimon_status pm_s3_open(pm_file **out, const pm_fs *fs, const char *path, paimon_error *err);
paimon_status pm_s3_open_known(pm_file **out, const pm_fs *fs, const char *path, uint64_t size,
                               const char *version, paimon_error *err);

paimon_status pm_s3_list(pm_listing *out, const pm_fs *fs, pm_arena *arena, const char *path,
                         paimon_error *err);
paimon_status pm_s3_list_prefix(pm_listing *out, bool *more, const pm_fs *fs, pm_arena *arena,
                                const char *path, const char *prefix, paimon_error *err);
paimon_status pm_s3_stat(pm_path_info *out, const pm_fs *fs, const char *path, paimon_error *err);

paimon_status pm_s3_create(pm_output **out, const pm_fs *fs, const char *path, paimon_error *err);
paimon_status pm_s3_publish(bool *uncertain, const pm_fs *fs, const char *path, pm_slice bytes,
                            paimon_error *err);
paimon_status pm_s3_replace(const pm_fs *fs, const char *path, pm_slice bytes, bool durable,
                            paimon_error *err);
paimon_status pm_s3_remove(const pm_fs *fs, const char *path, paimon_error *err);
paimon_status pm_s3_remove_folder(const pm_fs *fs, const char *path, paimon_error *err);

/* Each new object has a random value in this header. A writer that got no reply can tell by it
 * whether the object that exists now is its own. */
#define PM_S3_MARK "x-amz-meta-paimon-writer"

/* Puts an object unless it exists, like pm_fs.publish, but without first testing that the store
 * honours If-None-Match. Set `contested` if other writers may want the same name. That stops
 * libcurl from resending silently, which `*uncertain` would not account for. */
paimon_status pm_s3_put_new(bool *uncertain, pm_s3_call *call, pm_slice bytes, bool contested,
                            paimon_error *err);
