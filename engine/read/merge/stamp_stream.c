#include "engine/read/merge/stamp_stream.h"

#include "engine/read/merge/merge_stream.h"

/* The locator of a row of $changes has, from high bits to low: the low bits of its snapshot's id,
 * its file's ordinal (engine/scan/live.h), and its position in the file. */
enum { SNAPSHOT_BITS = 20, FILE_BITS = 16, ROW_BITS = 27 };

typedef struct stamp_stream {
  pm_stream stream;
  pm_stream *input;
  const pm_read *read;
  pm_stamp stamp;
} stamp_stream;

static paimon_status relocate(paimon_vector **out, const paimon_vector *locators, int64_t snapshot,
                              paimon_error *err) {
  PM_TRY(pm_vector_new(out, PAIMON_LAYOUT_INT64, 0, locators->length, err));
  const int64_t high = (snapshot & ((1 << SNAPSHOT_BITS) - 1)) << FILE_BITS;
  for (size_t i = 0; i < locators->length; i++) {
    const int64_t file = pm_locator_ordinal(PM_VALUES(locators, int64_t)[i]);
    const int64_t row = pm_locator_position(PM_VALUES(locators, int64_t)[i]);
    if (file >> FILE_BITS != 0 || row >> ROW_BITS != 0) {
      return pm_unsupported(
          err, "changes have no rowid beyond 2^%d files of a snapshot or 2^%d rows of a file",
          FILE_BITS, ROW_BITS);
    }
    PM_VALUES(*out, int64_t)[i] = (high | file) << ROW_BITS | row;
  }
  (*out)->length = locators->length;
  return PAIMON_OK;
}

static paimon_status fill(paimon_vector *stamped, const stamp_stream *s, const paimon_vector *batch,
                          paimon_error *err) {
  for (size_t i = 0; i < s->read->output_count; i++) {
    if (s->read->slots[i] == PAIMON_ROW_LOCATOR) {
      PM_TRY(relocate(&stamped->children[i], batch->children[i], s->stamp.snapshot_id, err));
    } else if (s->read->slots[i] == PM_SLOT_KIND && s->stamp.as_deletions) {
      PM_TRY(pm_vector_repeat(&stamped->children[i], &pm_type_tinyint,
                              (pm_value){.integer = PM_DELETE}, batch->length, err));
    } else {
      stamped->children[i] = pm_retain(batch->children[i]);
    }
  }
  return pm_vector_repeat(&stamped->children[s->read->output_count], &pm_type_bigint,
                          (pm_value){.integer = s->stamp.snapshot_id}, batch->length, err);
}

static paimon_status stamp_next(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  stamp_stream *s = (stamp_stream *)stream;
  PM_TRY(s->input->next(out, s->input, err));
  if (*out == NULL || (*out)->length == 0) {
    return PAIMON_OK;
  }
  paimon_vector *batch = *out;
  paimon_vector *stamped = NULL;
  const pm_read whole = {.output_count = s->read->output_count + 1};
  const paimon_vector *kinds = batch->children[pm_read_position(s->read, PM_SLOT_KIND)];
  paimon_status status;
  *out = NULL;
  PM_STEP(pm_batch_new(&stamped, whole.output_count, batch->length, err));
  PM_STEP(fill(stamped, s, batch, err));
  PM_STEP(pm_finish_by_kind(out, &whole, stamped, kinds, !s->stamp.drops_retractions, err));

done:
  pm_release(stamped);
  pm_release(batch);
  return status;
}

static void stamp_free(pm_stream *stream) {
  pm_stream_free(((stamp_stream *)stream)->input);
  free(stream);
}

paimon_status pm_stamp_stream(pm_stream **stream, const pm_read *read, pm_stamp stamp,
                              paimon_error *err) {
  stamp_stream *s = malloc(sizeof *s);
  if (s == NULL) {
    return pm_stream_opened(stream, pm_no_memory(err));
  }
  *s = (stamp_stream){{stamp_next, stamp_free}, *stream, read, stamp};
  *stream = &s->stream;
  return PAIMON_OK;
}
