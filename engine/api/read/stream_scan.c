/* The paimon_stream_scan of the public API. It plans a table's changes one snapshot at a time, and
 * can save its position in the table under a name, which Paimon calls a consumer. */
#include <inttypes.h>

#include "engine/base/unique.h"
#include "engine/meta/history/consumer.h"
#include "engine/meta/history/travel.h"
#include "engine/read/read_builder.h"
#include "engine/scan/follow.h"
#include "engine/scan/startup.h"
#include "paimonlite/paimon_stream.h"

struct paimon_stream_scan {
  pm_arena arena;
  pm_held held;
  pm_scan_request request;
  const char *consumer; /* The name under which the position is saved, or NULL. */
  pm_startup startup;
  /* The age in milliseconds that a snapshot must reach before it is planned, or -1. */
  int64_t delay;
  int64_t next; /* The id of the next snapshot to plan; 0 until the start is known. */
};

/* Fails if `next` is more than one beyond the latest snapshot, as after a rollback or when the
 * table was created again. Waiting would skip the new snapshots that reuse the ids in between. */
static paimon_status check_not_ahead(const pm_branch *branch, int64_t next, bool *at_end,
                                     paimon_error *err) {
  pm_snapshot *latest;
  PM_TRY(pm_branch_latest_snapshot(&latest, branch, err));
  const int64_t last = latest == NULL ? 0 : latest->id;
  pm_release(latest);
  *at_end = next > last;
  return next - 1 <= last
             ? PAIMON_OK
             : pm_fail(err, PAIMON_NOT_FOUND,
                       "snapshot %" PRId64 " cannot be the next of '%s', whose latest is %" PRId64
                       "; it may have been rolled back or made anew",
                       next, branch->path, last);
}

static paimon_status consume(const pm_branch *branch, const char *consumer, int64_t next,
                             paimon_error *err) {
  bool at_end;
  pm_snapshot *snapshot = NULL;
  if (next < 1) {
    return pm_invalid(err, "snapshot ids start at 1, not at %" PRId64, next);
  }
  PM_TRY(check_not_ahead(branch, next, &at_end, err));
  if (!at_end) { /* Loading the snapshot checks that it has not expired. */
    PM_TRY(pm_follow_load(&snapshot, branch, next, err));
  }
  pm_release(snapshot);
  return pm_consumer_save(branch, consumer, next, err);
}

paimon_status paimon_table_consume(const paimon_table *table, const char *consumer,
                                   int64_t next_snapshot, paimon_error *err) {
  if (table->store->listing != NULL) {
    return pm_invalid(err, "'%s' is not a Paimon table, so it has no consumers",
                      table->store->path);
  }
  return consume(&table->store->branch, consumer, next_snapshot, err);
}

static paimon_status init(paimon_stream_scan *s, const paimon_read_builder *builder,
                          const char *consumer, paimon_error *err) {
  const pm_store *store = builder->table->store;
  if (builder->table->view != PM_VIEW_CHANGES || builder->table->since != NULL) {
    return pm_invalid(err, "a stream scan reads a table opened as '%s$changes'", store->path);
  }
  PM_TRY(pm_options_allow(&store->options, PM_STREAMING, err));
  PM_TRY(pm_startup_complete(&s->startup, store, err));
  s->delay = -1;
  PM_TRY(pm_opt_number(&s->delay, &store->options, PM_OPT_STREAMING_READ_SNAPSHOT_DELAY, err));
  PM_TRY(pm_hold(&s->held, pm_retain(builder->table), err));
  PM_TRY(pm_hold(&s->held, pm_retain(builder->filter), err));
  PM_TRY(pm_hold(&s->held, pm_retain(builder->tally), err));
  PM_TRY(pm_builder_request(&s->request, &s->arena, builder, err));
  if (s->startup.mode == PAIMON_START_LATEST) {
    s->next = paimon_table_snapshot_id(builder->table) + 1;
  }
  consumer = consumer != NULL ? consumer : pm_opt_given(&store->options, PM_OPT_CONSUMER_ID);
  if (consumer == NULL) {
    return PAIMON_OK;
  }
  PM_ALLOCATED(s->consumer = pm_arena_text(&s->arena, consumer));
  bool ignore;
  PM_TRY(pm_opt_flag(&ignore, &store->options, PM_OPT_CONSUMER_IGNORE_PROGRESS, err));
  const paimon_status status =
      ignore ? PAIMON_OK : pm_consumer_load(&s->next, &store->branch, consumer, err);
  return status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
}

paimon_status paimon_stream_scan_new(paimon_stream_scan **out, const paimon_read_builder *builder,
                                     paimon_startup startup, int64_t start, const char *consumer,
                                     paimon_error *err) {
  PM_ALLOCATED(*out = calloc(1, sizeof **out));
  (*out)->startup = (pm_startup){.mode = startup, .start = start};
  const paimon_status status = init(*out, builder, consumer, err);
  if (status != PAIMON_OK) {
    paimon_stream_scan_free(*out);
    *out = NULL;
  }
  return status;
}

void paimon_stream_scan_free(paimon_stream_scan *stream) {
  if (stream != NULL) {
    pm_held_release(&stream->held);
    pm_arena_release(&stream->arena);
    free(stream);
  }
}

/* Fails if a column's type has changed. A stream keeps the schema that it was opened with, and
 * reads later files by field id, which gives the right values only if the types are the same. */
static paimon_status check_types(const pm_store *store, const pm_snapshot *snapshot,
                                 paimon_error *err) {
  const pm_schema *later;
  PM_TRY(pm_store_schema(&later, store, PM_MAX(snapshot->schema_id, store->schema->id), err));
  const pm_field *changed = pm_retyped_field(store->schema->row, later->row);
  return changed == NULL ? PAIMON_OK
                         : pm_invalid(err,
                                      "column '%s' of '%s' has another type in snapshot %" PRId64
                                      "; open the table again, and restore the checkpoint",
                                      changed->name, store->path, snapshot->id);
}

/* Finds where the stream starts and sets `*next`, which stays 0 if the table has no snapshot yet.
 * If the stream begins with all rows of a snapshot, adds their splits. */
static paimon_status start(int64_t *next, paimon_scan *scan, const paimon_stream_scan *s,
                           paimon_error *err) {
  const pm_store *store = s->request.store;
  int64_t id;
  PM_TRY(pm_startup_find(&id, &scan->arena, &s->startup, store, err));
  if (id == 0 || !pm_startup_is_full(&s->startup)) {
    *next = id;
    return PAIMON_OK;
  }
  pm_snapshot *snapshot;
  PM_TRY(pm_travel_to_id(&snapshot, &store->branch, id, err));
  PM_TRY(pm_hold(&scan->stores, snapshot, err));
  PM_TRY(check_types(store, snapshot, err));
  *next = id + 1;
  return pm_follow_start(scan, &s->request, snapshot, err);
}

static paimon_status advance(int64_t *next, paimon_scan *scan, const paimon_stream_scan *s,
                             paimon_error *err) {
  const pm_store *store = s->request.store;
  if (*next < 1) {
    PM_TRY(start(next, scan, s, err));
  }
  for (; *next > 0 && scan->splits.size == 0; ++*next) {
    bool at_end;
    PM_TRY(pm_interrupt_check(&s->request.interrupt, err));
    PM_TRY(check_not_ahead(&store->branch, *next, &at_end, err));
    if (at_end) {
      break;
    }
    pm_snapshot *snapshot;
    PM_TRY(pm_follow_load(&snapshot, &store->branch, *next, err));
    PM_TRY(pm_hold(&scan->stores, snapshot, err));
    if (s->delay >= 0 && snapshot->time_millis > pm_now_millis() - s->delay) {
      break;
    }
    PM_TRY(check_types(store, snapshot, err));
    PM_TRY(pm_follow_snapshot(scan, &s->request, snapshot, false, err));
  }
  return PAIMON_OK;
}

paimon_status paimon_stream_scan_plan(paimon_scan **out, paimon_stream_scan *stream,
                                      paimon_error *err) {
  int64_t next = stream->next;
  PM_TRY(pm_scan_new(out, err));
  PM_TRY(pm_release_if_failed(out, advance(&next, *out, stream, err)));
  stream->next = next;
  return PAIMON_OK;
}

int64_t paimon_stream_scan_checkpoint(const paimon_stream_scan *stream) {
  return stream->next;
}

void paimon_stream_scan_restore(paimon_stream_scan *stream, int64_t checkpoint) {
  stream->next = PM_MAX(checkpoint, 0);
}

paimon_status paimon_stream_scan_notify_checkpoint_complete(paimon_stream_scan *stream,
                                                            int64_t checkpoint, paimon_error *err) {
  return stream->consumer == NULL || checkpoint == 0
             ? PAIMON_OK
             : consume(&stream->request.store->branch, stream->consumer, checkpoint, err);
}
