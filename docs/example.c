/* Creates a table, writes three rows, and reads two of them back.
 *
 *   cc example.c $(pkg-config --cflags --libs paimonlite) -o example && ./example warehouse */
#include <paimonlite/paimon.h>
#include <stdio.h>
#include <string.h>

/* Every handle starts as NULL and is freed at `done`, whatever has happened. */
#define STEP(call)             \
  do {                         \
    status = (call);           \
    if (status != PAIMON_OK) { \
      goto done;               \
    }                          \
  } while (0)

static paimon_status create_table(paimon_catalog *catalog, paimon_error *err) {
  paimon_status status;
  STEP(paimon_catalog_create_database(catalog, "my_db", PAIMON_IF_NOT_EXISTS, err));
  STEP(paimon_catalog_create_table(catalog, "my_db", "my_table",
                                   "f0 STRING NOT NULL, f1 INT, PRIMARY KEY (f0)", NULL, 0,
                                   PAIMON_IF_NOT_EXISTS, err));
done:
  return status;
}

/* A program that has Arrow data needs no builders: it calls paimon_write_arrow. */
static paimon_status make_batch(paimon_vector **out, const paimon_type *type, paimon_error *err) {
  static const struct {
    const char *name;
    int age;
  } people[] = {{"Alice", 12}, {"Bob", 5}, {"Emily", 18}};
  paimon_builder *columns[2] = {NULL, NULL};
  paimon_status status;

  STEP(paimon_builder_new(&columns[0], paimon_type_field_type(type, 0), err));
  STEP(paimon_builder_new(&columns[1], paimon_type_field_type(type, 1), err));
  for (size_t i = 0; i < sizeof people / sizeof people[0]; i++) {
    STEP(paimon_builder_append_text(columns[0], people[i].name, strlen(people[i].name), err));
    STEP(paimon_builder_append_int64(columns[1], people[i].age, err));
  }
  STEP(paimon_builder_finish_batch(out, columns, 2, err));
done:
  paimon_builder_free(columns[0]);
  paimon_builder_free(columns[1]);
  return status;
}

static paimon_status write_rows(paimon_catalog *catalog, paimon_error *err) {
  paimon_table *table = NULL;
  paimon_vector *batch = NULL;
  paimon_write_builder *builder = NULL;
  paimon_write *write = NULL;
  paimon_commit_message *message = NULL;
  paimon_commit *commit = NULL;
  paimon_status status;

  STEP(paimon_catalog_get_table(&table, catalog, "my_db", "my_table", NULL, 0, err));
  STEP(make_batch(&batch, paimon_table_type(table), err));
  STEP(paimon_write_builder_new_batch(&builder, table, err));
  STEP(paimon_write_new(&write, builder, err));
  STEP(paimon_write_batch(write, batch, NULL, PAIMON_ANY_BUCKET, err));
  STEP(paimon_write_prepare_commit(&message, write, err));
  STEP(paimon_commit_new(&commit, builder, err));
  STEP(paimon_commit_commit(commit, PAIMON_BATCH_IDENTIFIER, &message, 1, err));
done:
  if (status != PAIMON_OK && message != NULL) {
    paimon_commit_abort(&message, 1);
  }
  paimon_commit_free(commit);
  paimon_commit_message_free(message);
  paimon_write_free(write);
  paimon_write_builder_free(builder);
  paimon_vector_free(batch);
  paimon_table_free(table);
  return status;
}

/* f0 IS NOT NULL AND f1 >= 12 */
static paimon_status make_filter(paimon_predicate **out, const paimon_table *table,
                                 paimon_error *err) {
  const char *twelve = "12";
  paimon_predicate *parts[2] = {NULL, NULL};
  paimon_status status;

  STEP(paimon_predicate_parse(&parts[0], table, "f0", PAIMON_IS_NOT_NULL, NULL, 0, err));
  STEP(paimon_predicate_parse(&parts[1], table, "f1", PAIMON_GREATER_OR_EQUAL, &twelve, 1, err));
  STEP(paimon_predicate_and(out, parts, 2, err));
done:
  paimon_predicate_free(parts[0]);
  paimon_predicate_free(parts[1]);
  return status;
}

/* The filter has left no NULLs in either column. */
static void print_batch(const struct ArrowArray *batch) {
  const struct ArrowArray *names = batch->children[0];
  const struct ArrowArray *ages = batch->children[1];
  const int32_t *offsets = (const int32_t *)names->buffers[1] + names->offset;
  const char *bytes = names->buffers[2];
  const int32_t *values = (const int32_t *)ages->buffers[1] + ages->offset;
  for (int64_t i = 0; i < batch->length; i++) {
    printf("%.*s %d\n", offsets[i + 1] - offsets[i], bytes + offsets[i], values[i]);
  }
}

static paimon_status read_rows(paimon_catalog *catalog, paimon_error *err) {
  paimon_table *table = NULL;
  paimon_predicate *filter = NULL;
  paimon_read_builder *builder = NULL;
  paimon_scan *scan = NULL;
  paimon_reader *reader = NULL;
  paimon_status status;

  /* A table is a snapshot: it takes a new handle to see the commit. */
  STEP(paimon_catalog_get_table(&table, catalog, "my_db", "my_table", NULL, 0, err));
  STEP(make_filter(&filter, table, err));
  STEP(paimon_read_builder_new(&builder, table, err));
  paimon_read_builder_set_filter(builder, filter);
  STEP(paimon_scan_plan(&scan, builder, err));

  const paimon_split *const *splits;
  const size_t count = paimon_scan_splits(scan, &splits);
  STEP(paimon_reader_open(&reader, builder, splits, count, err));
  for (;;) {
    struct ArrowArray batch;
    STEP(paimon_reader_next(&batch, reader, err));
    if (batch.release == NULL) {
      break;
    }
    print_batch(&batch);
    batch.release(&batch);
  }
done:
  paimon_reader_free(reader);
  paimon_scan_free(scan);
  paimon_read_builder_free(builder);
  paimon_predicate_free(filter);
  paimon_table_free(table);
  return status;
}

int main(int argc, char **argv) {
  paimon_context *context = NULL;
  paimon_catalog *catalog = NULL;
  paimon_error err;
  paimon_status status;

  STEP(paimon_context_new(&context, &err));
  STEP(paimon_catalog_open(&catalog, context, argc > 1 ? argv[1] : "warehouse", &err));
  STEP(create_table(catalog, &err));
  STEP(write_rows(catalog, &err));
  STEP(read_rows(catalog, &err));
done:
  if (status != PAIMON_OK) {
    fprintf(stderr, "%s\n", err.message);
  }
  paimon_catalog_free(catalog);
  paimon_context_free(context);
  return status != PAIMON_OK;
}
