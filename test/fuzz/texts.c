/* Targets whose input is metadata JSON, or what a user types. */
#include "engine/merge/engine.h"
#include "engine/meta/ddl/alter.h"
#include "engine/meta/ddl/definition.h"
#include "engine/meta/ddl/validate.h"
#include "engine/meta/history/snapshot.h"
#include "engine/meta/manifest/written_columns.h"
#include "engine/read/file/split_row.h"
#include "ext/table/arguments.h"
#include "test/fuzz/fuzz.h"

enum { MOST_ARGUMENTS = 32 };

/* Checks a schema's text, and applies `change` to it unless that is NULL. */
static void use_schema(pm_slice text, const char *change, pm_arena *arena);

static void use_draft(const pm_draft *draft, const char *change) {
  pm_buffer text = {0};
  if (pm_draft_print(&text, draft, ERR) == PAIMON_OK) {
    use_schema(pm_buffer_slice(&text), change, draft->arena);
  }
  pm_buffer_release(&text);
}

static void use_schema(pm_slice text, const char *change, pm_arena *arena) {
  pm_schema *schema;
  const pm_engine *engine;
  pm_draft draft;
  if (pm_schema_parse(&schema, text, ERR) != PAIMON_OK) {
    return;
  }
  pm_schema_validate(schema, arena, ERR);
  if (schema->key.count > 0) {
    pm_engine_new(&engine, arena, schema, &schema->options, ERR);
  }
  if (change != NULL && pm_draft_after(&draft, arena, schema, text, ERR) == PAIMON_OK) {
    pm_change applied = {.draft = &draft,
                         .parser = {pm_slice_of(change), arena, &draft.next_field_id, true, ERR},
                         .has_data = text.size % 2 == 0};
    if (pm_change_apply(&applied) == PAIMON_OK) {
      use_draft(&draft, NULL);
    }
  }
  pm_release(schema);
}

void fuzz_metadata(pm_slice input, pm_arena *arena) {
  pm_snapshot *snapshot;
  use_schema(input, "ADD COLUMN added ROW<a INT>", arena);
  if (pm_snapshot_parse(&snapshot, input, ERR) == PAIMON_OK) {
    pm_release(snapshot);
  }
}

/* Lines: a schema, and then for each of some files its write columns, with commas between them. */
void fuzz_written_columns(pm_slice input, pm_arena *arena) {
  pm_schema *schema;
  if (pm_schema_parse(&schema, fuzz_take(&input, "\n"), ERR) != PAIMON_OK) {
    return;
  }
  const pm_field *column = &schema->row->fields[0];
  const paimon_type *held[MOST_ARGUMENTS];
  size_t count = 0;
  while (input.size > 0 && count < PM_COUNT(held)) {
    pm_data_file file = {0};
    const paimon_type *row;
    const char *names = fuzz_text(arena, fuzz_take(&input, "\n"));
    if (pm_names_split(&file.write_columns, arena, names, ERR) == PAIMON_OK &&
        pm_written_row(&row, arena, schema, &file, ERR) == PAIMON_OK) {
      const size_t at = pm_type_find_id(row, column->id, 0);
      held[count++] = at == PM_ABSENT ? NULL : row->fields[at].type;
    }
  }
  const pm_split_row *split;
  if (column->type->kind == PAIMON_ROW) {
    pm_split_row_plan(&split, arena, column, NULL, held, count, ERR);
  }
  pm_release(schema);
}

/* Lines: a definition, a change, and then any options as key=value. */
void fuzz_definition(pm_slice input, pm_arena *arena) {
  const char *definition = fuzz_text(arena, fuzz_take(&input, "\n"));
  const char *change = fuzz_text(arena, fuzz_take(&input, "\n"));
  paimon_option items[MOST_ARGUMENTS];
  pm_options options = {items, 0};
  while (input.size > 0 && options.count < PM_COUNT(items)) {
    pm_slice line = fuzz_take(&input, "\n");
    items[options.count].key = fuzz_text(arena, fuzz_take(&line, "="));
    items[options.count++].value = fuzz_text(arena, line);
  }
  pm_draft draft;
  if (pm_definition_parse(&draft, arena, definition, &options, ERR) == PAIMON_OK) {
    use_draft(&draft, change);
  }
}

/* A line for each argument of the module. */
void fuzz_arguments(pm_slice input, pm_arena *arena) {
  const char *texts[MOST_ARGUMENTS];
  int count = 0;
  while (input.size > 0 && count < MOST_ARGUMENTS) {
    texts[count++] = fuzz_text(arena, fuzz_take(&input, "\n"));
  }
  arguments parsed = {0};
  arguments_parse(&parsed, count % 2 == 0 ? NULL : "/folder/main.db", count, texts, ERR);
  arguments_release(&parsed);
}
