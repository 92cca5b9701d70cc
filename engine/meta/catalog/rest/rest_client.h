/* Sends requests to the REST catalog that the settings `uri`, `token` and `warehouse` name. Only
 * those settings decide where a request goes: a table, a reply or a redirect cannot.
 * Thread-safe. */
#pragma once

#include "engine/base/json.h"
#include "engine/meta/context.h"

/* Reference-counted (engine/base/object.h). */
typedef struct pm_rest {
  pm_object object;
  pm_arena arena;
  pm_storage *storage; /* Holds the settings, which are read again for each request. */
  const char *uri;
  pm_options config; /* The configuration that the server sent: its defaults and overrides. */
} pm_rest;

/* Loads the catalog's configuration. `location` must equal the setting `uri`, so that the token
 * goes to no other server; otherwise this fails without a request. But with `adopt`, an empty `uri`
 * is set to `location` once the server has answered. The caller releases `*out`. */
paimon_status pm_rest_connect(pm_rest **out, paimon_context *context, const char *location,
                              bool adopt, paimon_error *err);

typedef struct pm_rest_call {
  const char *method; /* NULL means GET. */
  /* The components of the path after /v1/PREFIX/databases, not yet encoded, up to the first
   * NULL. */
  const char *steps[6];
  const char *page_token; /* Or NULL. */
  const pm_json *body;    /* Every POST has one, so NULL there means that building it failed. */
  /* Set if the caller will check for itself what became of a request that ends `uncertain`.
   * Otherwise the error warns that the change may have been made. */
  bool resolves_uncertainty;

  /* Sending sets the members below, whether it fails or not. */
  int code;             /* The HTTP status, or 0 if there was no reply. */
  bool uncertain;       /* The server may have made the change, or may still make it. */
  const char *resource; /* What an error is about, such as "SNAPSHOT"; never NULL. */
  const pm_json *reply; /* It is allocated in the arena, and is NULL if the body is empty. */
} pm_rest_call;

/* Fails, quoting the server's message, unless the status is 2xx. After an uncertain outcome only a
 * GET is retried. */
paimon_status pm_rest_send(pm_rest_call *call, pm_arena *arena, const pm_rest *rest,
                           paimon_error *err);

/* Gives the scalar members of `object`, which may be NULL, as options that borrow from it. */
paimon_status pm_rest_options(pm_options *out, pm_arena *arena, const pm_json *object,
                              paimon_error *err);
/* Adds `text` as a string, or an explicit null if it is NULL. */
void pm_rest_add_text(pm_json *object, const char *name, const char *text);

/* The cache key for the object `name` of some `kind`. It hashes all the settings, so after a change
 * to one, such as the token, nothing that was cached earlier is found. */
pm_cache_key pm_rest_cache_key(const pm_storage_settings *settings, const char *kind,
                               pm_slice name);
