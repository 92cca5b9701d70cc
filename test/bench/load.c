/* load SOURCE TARGET: holds the rows of one table in memory as Arrow batches, and commits them to
 * another. Prints the seconds from opening the target to the end of the commit. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "paimonlite/paimon.h"

static paimon_error err;

static void check(paimon_status status) {
  if (status != PAIMON_OK) {
    (void)fprintf(stderr, "load: %s\n", err.message);
    exit(1);
  }
}

typedef struct batch {
  struct ArrowArray array;
  struct batch *next;
} batch;

static batch *read_batches(struct ArrowSchema *schema, paimon_context *context, const char *path) {
  paimon_table *table;
  paimon_read_builder *builder;
  paimon_scan *scan;
  paimon_reader *reader;
  const paimon_split *const *splits;
  check(paimon_table_open(&table, context, path, NULL, 0, &err));
  check(paimon_read_builder_new(&builder, table, &err));
  check(paimon_scan_plan(&scan, builder, &err));
  const size_t count = paimon_scan_splits(scan, &splits);
  check(paimon_reader_open(&reader, builder, splits, count, &err));
  check(paimon_type_export(schema, paimon_reader_type(reader), &err));
  batch *first = NULL;
  for (batch **last = &first;; last = &(*last)->next) {
    struct ArrowArray array;
    check(paimon_reader_next(&array, reader, &err));
    if (array.release == NULL) {
      break;
    }
    if ((*last = malloc(sizeof **last)) == NULL) {
      exit(1);
    }
    **last = (batch){array, NULL};
  }
  paimon_reader_free(reader);
  paimon_scan_free(scan);
  paimon_read_builder_free(builder);
  paimon_table_free(table);
  return first;
}

static void write_batches(paimon_context *context, const char *path, const batch *batches,
                          const struct ArrowSchema *schema) {
  paimon_table *table;
  paimon_write_builder *builder;
  paimon_write *write;
  paimon_commit_message *message;
  paimon_commit *commit;
  check(paimon_table_open(&table, context, path, NULL, 0, &err));
  check(paimon_write_builder_new_batch(&builder, table, &err));
  check(paimon_write_new(&write, builder, &err));
  for (const batch *b = batches; b != NULL; b = b->next) {
    check(paimon_write_arrow(write, &b->array, schema, NULL, PAIMON_ANY_BUCKET, &err));
  }
  check(paimon_write_prepare_commit(&message, write, &err));
  check(paimon_commit_new(&commit, builder, &err));
  check(paimon_commit_commit(commit, PAIMON_BATCH_IDENTIFIER, &message, 1, &err));
  paimon_commit_free(commit);
  paimon_commit_message_free(message);
  paimon_write_free(write);
  paimon_write_builder_free(builder);
  paimon_table_free(table);
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int count, char **arguments) {
  if (count != 3) {
    (void)fputs("usage: load SOURCE TARGET\n", stderr);
    return 2;
  }
  paimon_context *context;
  struct ArrowSchema schema;
  check(paimon_context_new(&context, &err));
  batch *batches = read_batches(&schema, context, arguments[1]);
  const double start = seconds();
  write_batches(context, arguments[2], batches, &schema);
  printf("%f\n", seconds() - start);
  while (batches != NULL) {
    batch *next = batches->next;
    batches->array.release(&batches->array);
    free(batches);
    batches = next;
  }
  schema.release(&schema);
  paimon_context_free(context);
  return 0;
}
