/* Implements the public writer of Mosaic files, which takes Arrow batches. */
#include "engine/api/mosaic/common.h"
#include "engine/data/arrow/arrow.h"
#include "engine/format/mosaic/file_writer.h"

struct paimon_mosaic_writer {
  pm_sink sink;
  paimon_mosaic_write_callback callback;
  void *context;
  const paimon_type *row;
  pm_mosaic_file_writer file;
  bool closed;
  paimon_error failure;
  paimon_mosaic_groups groups;
};

static paimon_status call_back(pm_sink *sink, pm_slice bytes, paimon_error *err) {
  const paimon_mosaic_writer *writer = (const paimon_mosaic_writer *)sink;
  return pm_mosaic_callback_status(writer->callback(writer->context, bytes.data, bytes.size),
                                   "write", err);
}

static paimon_status start(paimon_mosaic_writer *writer, const struct ArrowSchema *schema,
                           const paimon_mosaic_options *options, paimon_error *err) {
  pm_arena *arena = &writer->file.schema.arena;
  PM_TRY(pm_arrow_type(&writer->row, arena, schema, err));
  if (strcmp(schema->format, "+s") != 0 || writer->row->kind != PAIMON_ROW) {
    return pm_invalid(err, "the schema of a Mosaic file must be a struct of its columns");
  }
  PM_ALLOCATED(writer->row = pm_type_with_nullable(arena, writer->row, false));
  return pm_mosaic_file_start(&writer->file, &writer->sink, writer->row, schema, options, err);
}

paimon_status paimon_mosaic_writer_open(paimon_mosaic_writer **out,
                                        const struct ArrowSchema *schema,
                                        const paimon_mosaic_options *options,
                                        paimon_mosaic_write_callback callback, void *context,
                                        paimon_error *err) {
  *out = NULL;
  paimon_mosaic_writer *writer = calloc(1, sizeof *writer);
  PM_ALLOCATED(writer);
  writer->sink.write = call_back;
  writer->callback = callback;
  writer->context = context;
  const paimon_mosaic_options defaults = paimon_mosaic_default_options();
  const paimon_status status = start(writer, schema, options != NULL ? options : &defaults, err);
  if (status == PAIMON_OK) {
    *out = writer;
  } else {
    paimon_mosaic_writer_free(writer);
  }
  return status;
}

static paimon_status outcome(const paimon_mosaic_writer *writer, paimon_error *err) {
  if (writer->failure.status != PAIMON_OK) {
    *err = writer->failure;
  }
  return writer->failure.status;
}

paimon_status paimon_mosaic_writer_write(paimon_mosaic_writer *writer,
                                         const struct ArrowArray *batch,
                                         const struct ArrowSchema *schema, paimon_error *err) {
  PM_TRY(outcome(writer, err));
  if (writer->closed) {
    return pm_invalid(err, "the Mosaic writer is closed");
  }
  paimon_vector *rows;
  PM_TRY(pm_arrow_import(&rows, batch, schema, writer->row, err));
  writer->failure.status = pm_mosaic_file_append(&writer->file, rows, &writer->failure);
  pm_release(rows);
  return outcome(writer, err);
}

uint64_t paimon_mosaic_writer_estimated_size(const paimon_mosaic_writer *writer) {
  return writer->closed ? writer->file.output.flushed : pm_mosaic_file_size(&writer->file);
}

static paimon_status finish(paimon_mosaic_writer *writer, paimon_error *err) {
  pm_mosaic_file_writer *file = &writer->file;
  PM_TRY(pm_mosaic_file_finish(file, err));
  PM_TRY(pm_mosaic_index_parse(&writer->groups.items, &file->schema, pm_buffer_slice(&file->index),
                               file->group_count, file->output.flushed, err));
  writer->groups.schema = &file->schema;
  writer->groups.count = file->group_count;
  writer->closed = true;
  return PAIMON_OK;
}

paimon_status paimon_mosaic_writer_close(paimon_mosaic_writer *writer, paimon_error *err) {
  if (writer->failure.status == PAIMON_OK && !writer->closed) {
    writer->failure.status = finish(writer, &writer->failure);
  }
  return outcome(writer, err);
}

const paimon_mosaic_groups *paimon_mosaic_writer_groups(const paimon_mosaic_writer *writer) {
  return &writer->groups;
}

void paimon_mosaic_writer_free(paimon_mosaic_writer *writer) {
  if (writer != NULL) {
    pm_mosaic_file_release(&writer->file);
    free(writer);
  }
}
