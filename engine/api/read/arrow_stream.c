/* Exports a reader through the Arrow C Stream Interface. */
#include <errno.h>
#include <stdlib.h>

#include "engine/base/status.h"
#include "paimonlite/paimon_read.h"

typedef struct exported {
  paimon_reader *reader;
  paimon_error error;
} exported;

static int error_number(paimon_status status) {
  switch (status) {
    case PAIMON_OK:
      return 0;
    case PAIMON_INVALID:
      return EINVAL;
    case PAIMON_NOT_FOUND:
      return ENOENT;
    case PAIMON_UNSUPPORTED:
      return ENOSYS;
    case PAIMON_NO_MEMORY:
      return ENOMEM;
    case PAIMON_INTERRUPTED:
      return EINTR;
    default:
      return EIO;
  }
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
  exported *e = stream->private_data;
  return error_number(paimon_type_export(out, paimon_reader_type(e->reader), &e->error));
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
  exported *e = stream->private_data;
  return error_number(paimon_reader_next(out, e->reader, &e->error));
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
  const exported *e = stream->private_data;
  return e->error.status == PAIMON_OK ? NULL : e->error.message;
}

static void release(struct ArrowArrayStream *stream) {
  exported *e = stream->private_data;
  paimon_reader_free(e->reader);
  free(e);
  stream->release = NULL;
}

paimon_status paimon_reader_export(struct ArrowArrayStream *out, paimon_reader *reader,
                                   paimon_error *err) {
  *out = (struct ArrowArrayStream){0};
  exported *e = calloc(1, sizeof *e);
  PM_ALLOCATED(e);
  e->reader = reader;
  *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, e};
  return PAIMON_OK;
}
