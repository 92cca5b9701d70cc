/* Lists and examines objects. A listing that may be incomplete is an error: the files that it
 * misses would seem absent, and the files that those refer to would seem to be orphans. */
#include "engine/base/map.h"
#include "engine/base/os/system.h"
#include "engine/data/text/calendar.h"
#include "engine/io/s3/s3.h"
#include "engine/io/s3/s3_xml.h"

enum { MOST_PAGES = 100000, MOST_PAGE_BYTES = 16 << 20, MOST_LISTING_BYTES = 1 << 30 };

/* ---- Times ---- */

/* The number in the `count` digits at `at`, or -1 if they are not all digits. */
static int digits_at(pm_slice text, size_t at, size_t count) {
  int64_t number;
  return at + count <= text.size && pm_parse_int64(&number, (pm_slice){text.data + at, count})
             ? (int)PM_MAX(number, -1)
             : -1;
}

/* `text` has "hh:mm:ss" at the offset `clock`. An unreadable time counts as the far future, so that
 * the file never seems old enough to remove. */
static int64_t millis_of(pm_date date, pm_slice text, size_t clock) {
  const int64_t hour = digits_at(text, clock, 2);
  const int64_t minute = digits_at(text, clock + 3, 2);
  const int64_t second = digits_at(text, clock + 6, 2);
  if (date.year < 0 || date.month < 1 || date.month > 12 || date.day < 1 || hour < 0 ||
      minute < 0 || second < 0) {
    return INT64_MAX;
  }
  return (((pm_days_of_date(date) * 24 + hour) * 60 + minute) * 60 + second) * 1000;
}

/* Parses a time like "2009-10-12T17:50:30.000Z". */
static int64_t listed_millis(pm_slice text) {
  const pm_date date = {digits_at(text, 0, 4), digits_at(text, 5, 2), digits_at(text, 8, 2)};
  const int64_t whole = millis_of(date, text, 11);
  return whole == INT64_MAX ? whole : whole + PM_MAX(digits_at(text, 20, 3), 0);
}

/* Parses a time like "Mon, 12 Oct 2009 17:50:30 GMT". */
static int64_t header_millis(pm_slice text) {
  static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
  const char *month = text.size > 11 ? pm_memmem(months, sizeof months, text.data + 8, 3) : NULL;
  const pm_date date = {digits_at(text, 12, 4), month == NULL ? 0 : (int)(month - months) / 3 + 1,
                        digits_at(text, 5, 2)};
  return millis_of(date, text, 17);
}

/* ---- Pages ---- */

typedef struct lister {
  pm_s3_call call;
  paimon_listing listing;
  const char *delimiter;
  const char *most_keys;
  bool whole; /* Whether to read every page, or only up to the first that has a key. */
  const char *prefix;
  size_t folder_size; /* How many bytes at the start of each key are not part of its name. */
  const char *token;  /* The continuation token for the next page; NULL after the last. */
  pm_map tokens;
  bool encoded;
  bool any; /* Whether any key was listed, even if only the marker object of a folder. */
  pm_arena scratch;
  pm_buffer key;
} lister;

static paimon_status malformed(paimon_error *err) {
  return pm_fail(err, PAIMON_IO,
                 "the reply is no S3 listing; check s3.endpoint and s3.path-style-access");
}

/* Gives the name that the element `tag` of `item` holds. It is valid until the next call. */
static paimon_status name_in(pm_slice *out, lister *l, pm_slice item, const char *tag,
                             paimon_error *err) {
  const char *text = pm_xml_text(&l->scratch, item, tag);
  PM_ALLOCATED(text);
  l->key.size = 0;
  if (l->encoded) {
    pm_url_decode(&l->key, pm_slice_of(text));
  } else {
    pm_buffer_text(&l->key, text);
  }
  const char *key = pm_buffer_string(&l->key);
  PM_ALLOCATED(key);
  if (key[0] == 0 || strlen(key) != l->key.size ||
      strncmp(key, l->prefix, strlen(l->prefix)) != 0) {
    return malformed(err);
  }
  l->any = true;
  *out = pm_slice_of(key + l->folder_size);
  return PAIMON_OK;
}

static paimon_status add_file(lister *l, pm_slice item, paimon_error *err) {
  pm_slice name;
  int64_t size;
  PM_TRY(name_in(&name, l, item, "Key", err));
  if (!pm_parse_int64(&size, pm_xml_first(item, "Size")) || size < 0) {
    return malformed(err);
  }
  const uint8_t *slash = memchr(name.data, '/', name.size);
  /* Some stores list the marker object of a folder as a file. */
  if (slash != NULL && l->delimiter != NULL) {
    name.size = (size_t)(slash - name.data);
    return pm_listing_add(&l->listing, name, (pm_directory_entry){.is_directory = true}, err);
  }
  if (name.size == 0 || name.data[name.size - 1] == '/') {
    return PAIMON_OK;
  }
  const char *tag = pm_xml_text(&l->scratch, item, "ETag");
  PM_ALLOCATED(tag);
  const pm_slice version = pm_s3_unquote(pm_slice_of(tag));
  pm_directory_entry entry = {.size = (uint64_t)size,
                              .modified_millis = listed_millis(pm_xml_first(item, "LastModified"))};
  if (version.size > 0) {
    PM_ALLOCATED(entry.version = pm_arena_copy(l->listing.arena, version.data, version.size));
  }
  return pm_listing_add(&l->listing, name, entry, err);
}

static paimon_status add_folder(lister *l, pm_slice item, paimon_error *err) {
  pm_slice name;
  PM_TRY(name_in(&name, l, item, "Prefix", err));
  name.size = strcspn((const char *)name.data, "/");
  return pm_listing_add(&l->listing, name, (pm_directory_entry){.is_directory = true}, err);
}

static paimon_status take_token(lister *l, pm_slice page, paimon_error *err) {
  const pm_slice truncated = pm_xml_first(page, "IsTruncated");
  l->token = NULL;
  if (!pm_slice_is(truncated, "true")) {
    return pm_slice_is(truncated, "false") ? PAIMON_OK : malformed(err);
  }
  PM_ALLOCATED(l->token = pm_xml_text(&l->call.arena, page, "NextContinuationToken"));
  if (l->token[0] == 0) {
    return pm_unsupported(err, "the store does not support ListObjectsV2");
  }
  if (pm_map_get(&l->tokens, pm_slice_of(l->token)) != PM_ABSENT || l->tokens.count == MOST_PAGES ||
      l->listing.arena->size + l->call.arena.size > MOST_LISTING_BYTES) {
    return pm_fail(err, PAIMON_IO, "the listing does not end");
  }
  return pm_map_put(&l->tokens, pm_slice_of(l->token), 0, err);
}

static paimon_status read_page(lister *l, paimon_error *err) {
  const pm_s3_request get = {.method = "GET",
                             .on_bucket = true,
                             .query = {{"continuation-token", l->token},
                                       {"delimiter", l->delimiter},
                                       {"encoding-type", "url"},
                                       {"list-type", "2"},
                                       {"max-keys", l->most_keys},
                                       {"prefix", l->prefix}},
                             .limit = MOST_PAGE_BYTES};
  PM_TRY(pm_s3_send_checked(&l->call, &get, err));
  const pm_slice page = pm_xml_first(pm_buffer_slice(&l->call.reply.body), "ListBucketResult");
  pm_arena_release(&l->scratch);
  l->encoded = pm_slice_is(pm_xml_first(page, "EncodingType"), "url");
  pm_slice item;
  for (pm_slice rest = page; (item = pm_xml_next(&rest, "Contents")).data != NULL;) {
    PM_TRY(add_file(l, item, err));
  }
  for (pm_slice rest = page; (item = pm_xml_next(&rest, "CommonPrefixes")).data != NULL;) {
    PM_TRY(add_folder(l, item, err));
  }
  return take_token(l, page, err);
}

/* A page may be empty even though more pages follow. */
static paimon_status read_pages(lister *l, const char *prefix, paimon_error *err) {
  const char *folder = l->call.place.key;
  PM_ALLOCATED(l->prefix = pm_arena_format(&l->call.arena, "%s%s%s", folder,
                                           folder[0] != 0 ? "/" : "", prefix));
  l->folder_size = strlen(l->prefix) - strlen(prefix);
  do {
    PM_TRY(read_page(l, err));
  } while (l->token != NULL && (l->whole || !l->any));
  return PAIMON_OK;
}

static paimon_status finish(pm_listing *out, lister *l, paimon_status status, const char *action,
                            paimon_error *err) {
  status = pm_listing_finish(out, &l->listing, status, err);
  pm_map_release(&l->tokens);
  pm_arena_release(&l->scratch);
  pm_buffer_release(&l->key);
  return pm_s3_end(&l->call, status, action, err);
}

static paimon_status list(pm_listing *out, lister *l, const pm_fs *fs, const char *path,
                          const char *prefix, paimon_error *err) {
  paimon_status status = pm_s3_begin(&l->call, fs, path, err);
  if (status == PAIMON_OK) {
    status = read_pages(l, prefix, err);
  }
  return finish(out, l, status, "list", err);
}

paimon_status pm_s3_list(pm_listing *out, const pm_fs *fs, pm_arena *arena, const char *path,
                         paimon_error *err) {
  lister l = {.listing = {.arena = arena}, .delimiter = "/", .whole = true};
  return list(out, &l, fs, path, "", err);
}

paimon_status pm_s3_list_prefix(pm_listing *out, bool *more, const pm_fs *fs, pm_arena *arena,
                                const char *path, const char *prefix, paimon_error *err) {
  lister l = {.listing = {.arena = arena}};
  const paimon_status status = list(out, &l, fs, path, prefix, err);
  *more = l.token != NULL;
  return status;
}

/* ---- Examining ---- */

static paimon_status describe(pm_path_info *out, const pm_http_reply *reply, paimon_error *err) {
  int64_t size;
  if (!pm_parse_int64(&size, pm_http_header(reply, "Content-Length")) || size < 0) {
    return pm_fail(err, PAIMON_IO, "the server does not give its size");
  }
  *out = (pm_path_info){.kind = PM_PATH_FILE,
                        .size = (uint64_t)size,
                        .modified_millis = header_millis(pm_http_header(reply, "Last-Modified"))};
  return PAIMON_OK;
}

static paimon_status examine(pm_path_info *out, lister *l, paimon_error *err) {
  const bool is_bucket = l->call.place.key[0] == 0;
  paimon_error refusal = {.status = PAIMON_NOT_FOUND};
  if (!is_bucket) {
    PM_TRY(pm_s3_send(&l->call, &(pm_s3_request){.method = "HEAD"}, err));
    if (pm_s3_check_reply(&l->call, &refusal) == PAIMON_OK) {
      return describe(out, &l->call.reply, err);
    }
  }
  /* A failed HEAD does not say why, and the path may be a directory, so try to list it. */
  if (l->call.reply.code < 500) {
    PM_TRY(read_pages(l, "", err));
  }
  if (l->any || is_bucket) {
    out->kind = PM_PATH_DIRECTORY;
  } else if (refusal.status != PAIMON_NOT_FOUND) {
    *err = refusal;
    return refusal.status;
  }
  return PAIMON_OK;
}

paimon_status pm_s3_stat(pm_path_info *out, const pm_fs *fs, const char *path, paimon_error *err) {
  lister l = {.listing = {.arena = &l.call.arena}, .most_keys = "1"};
  *out = (pm_path_info){.kind = PM_PATH_ABSENT};
  paimon_status status = pm_s3_begin(&l.call, fs, path, err);
  if (status == PAIMON_OK) {
    status = examine(out, &l, err);
  }
  return finish(&(pm_listing){0}, &l, status, "examine", err);
}
