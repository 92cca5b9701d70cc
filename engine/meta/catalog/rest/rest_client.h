/* Requests to the REST catalog that the settings `uri`, `token` and `warehouse` name. Nothing else
 * decides where a request goes: no table, no reply and no redirect. Thread-safe. */
#pragma once

#include "engine/base/json.h"
#include "engine/meta/context.h"

/* Shared (engine/base/object.h). */
typedef struct pm_rest {
  pm_object object;
  pm_arena arena;
  pm_storage *storage; /* For the settings, which are read anew for each request. */
  const char *uri;
  pm_options config; /* The server's defaults, under its overrides. */
} pm_rest;

/* Fails with no request unless `uri` is the configured one, or with `adopt` none is: it then
 * becomes so, if it answers. The caller releases `*out`. */
paimon_status pm_rest_connect(pm_rest **out, paimon_context *context, pm_slice uri, bool adopt,
                              paimon_error *err);

typedef struct pm_rest_call {
  const char *method; /* NULL is GET. */
  /* The steps of the path after /v1/PREFIX/databases, not yet encoded, up to the first NULL. */
  const char *steps[6];
  const char *page_token;    /* Or NULL. */
  const pm_json *body;       /* Every POST has one, so NULL there means that building it failed. */
  bool resolves_uncertainty; /* Otherwise the error says so when the outcome is uncertain. */

  /* Set by the call, whether it fails or not. */
  int code;             /* 0 if there was no reply. */
  bool uncertain;       /* The server may have acted, or may yet. */
  const char *resource; /* What an error is about, such as "SNAPSHOT"; never NULL. */
  const pm_json *reply; /* In the arena; NULL if it is empty. */
} pm_rest_call;

/* A reply other than 2xx fails, with the server's words. Only a GET is repeated once uncertain. */
paimon_status pm_rest_send(pm_rest_call *call, pm_arena *arena, const pm_rest *rest,
                           paimon_error *err);

/* The members of a JSON object, which may be NULL, that are scalars. They borrow from it. */
paimon_status pm_rest_options(pm_options *out, pm_arena *arena, const pm_json *object,
                              paimon_error *err);
/* Adds `text` as a string, or an explicit null if it is NULL. */
void pm_rest_add_text(pm_json *object, const char *name, const char *text);

/* Where the cache keeps something of this catalog, for as long as the settings stay the same. */
pm_cache_key pm_rest_cache_key(const pm_storage_settings *settings, const char *kind,
                               pm_slice name);
