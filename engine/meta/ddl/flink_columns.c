#include "engine/meta/ddl/flink_columns.h"

#include "engine/meta/ddl/flink_expression.h"

bool pm_is_flink_option(const char *key) {
  return pm_opt_name_in(PM_OPT_FLINK_SCHEMA_ANY, key).data != NULL;
}

/* For a key `schema.N.part`, stores N and returns the part. Returns NULL for any other key. */
static const char *split_key(size_t *position, const char *key) {
  enum { MOST_DIGITS = 9 };
  key = (const char *)pm_opt_name_in(PM_OPT_FLINK_SCHEMA_ANY, key).data;
  if (key == NULL) {
    return NULL;
  }
  const size_t digits = strspn(key, "0123456789");
  if (digits == 0 || digits > MOST_DIGITS || key[digits] != '.') {
    return NULL;
  }
  *position = strtoul(key, NULL, 10);
  return key + digits + 1;
}

/* ---- Reading the options ---- */

/* A column for which there is an option `schema.N.name`. */
typedef struct listed_column {
  size_t position;
  const char *name;
  const char *expression; /* NULL unless it is computed. */
  bool has_metadata_key;
  bool has_type;
  const pm_field *stored; /* NULL unless it is a column of the Paimon schema. */
  size_t new_position;    /* PM_ABSENT if its options are to be removed. */
} listed_column;

typedef struct listing {
  const pm_draft *draft;
  listed_column *columns; /* In order of position. */
  size_t count;
} listing;

/* Whether only Flink has it: a computed column, or a metadata column with its key and type. */
static bool is_flink_only(const listed_column *column) {
  return column->stored == NULL &&
         (column->expression != NULL || (column->has_metadata_key && column->has_type));
}

static int by_position(const void *a, const void *b) {
  const size_t left = ((const listed_column *)a)->position;
  const size_t right = ((const listed_column *)b)->position;
  return PM_ORDER(left, right);
}

static listed_column *column_at(const listing *l, size_t position) {
  return bsearch(&(listed_column){.position = position}, l->columns, l->count, sizeof *l->columns,
                 by_position);
}

static paimon_status read_listing(listing *out, const pm_draft *draft, paimon_error *err) {
  const pm_options *options = &draft->options;
  *out = (listing){.draft = draft};
  PM_ALLOCATED(out->columns = PM_NEW(draft->arena, listed_column, options->count + 1));
  for (const paimon_option *o = options->items; o < options->items + options->count; o++) {
    size_t position;
    const char *part = split_key(&position, o->key);
    if (part != NULL && strcmp(part, "name") == 0) {
      const size_t at = pm_type_find_name(draft->row, o->value, position);
      out->columns[out->count++] =
          (listed_column){.position = position,
                          .name = o->value,
                          .stored = at == PM_ABSENT ? NULL : &draft->row->fields[at],
                          .new_position = PM_ABSENT};
    }
  }
  qsort(out->columns, out->count, sizeof *out->columns, by_position);
  for (const paimon_option *o = options->items; o < options->items + options->count; o++) {
    size_t position;
    const char *part = split_key(&position, o->key);
    listed_column *column = part == NULL ? NULL : column_at(out, position);
    if (column != NULL) {
      column->expression = strcmp(part, "expr") == 0 ? o->value : column->expression;
      column->has_metadata_key |= strcmp(part, "metadata") == 0;
      column->has_type |= strcmp(part, "data-type") == 0;
    }
  }
  return PAIMON_OK;
}

static bool has_column(const listing *l, const char *name) {
  bool found = pm_type_find_name(l->draft->row, name, 0) != PM_ABSENT;
  for (size_t i = 0; !found && i < l->count; i++) {
    found = strcmp(l->columns[i].name, name) == 0;
  }
  return found;
}

/* ---- After SET or RESET ---- */

static paimon_status check_watermark_is_whole(const listing *l, paimon_error *err) {
  const pm_options *options = &l->draft->options;
  bool is_mentioned = false;
  for (size_t i = 0; i < options->count; i++) {
    is_mentioned |= pm_opt_name_in(PM_OPT_FLINK_WATERMARK_ANY, options->items[i].key).data != NULL;
  }
  const char *column = pm_opt_given(options, PM_OPT_FLINK_WATERMARK_COLUMN);
  if (is_mentioned &&
      (column == NULL || pm_opt_given(options, PM_OPT_FLINK_WATERMARK_EXPRESSION) == NULL)) {
    return pm_invalid(err, "its watermark would lack a column or an expression");
  }
  return column == NULL || has_column(l, column)
             ? PAIMON_OK
             : pm_invalid(err, "there would be no column '%s' for its watermark", column);
}

static paimon_status check_is_whole(const listing *l, paimon_error *err) {
  size_t width = l->draft->row->field_count;
  for (size_t i = 0; i < l->count; i++) {
    width += l->columns[i].stored == NULL;
  }
  for (const listed_column *c = l->columns; c < l->columns + l->count; c++) {
    if (c->stored == NULL && !is_flink_only(c)) {
      return pm_invalid(err, "its column '%s' would have no definition", c->name);
    }
    if (c->stored == NULL && c->position >= width) {
      return pm_invalid(err, "its column '%s' would be number %zu of %zu, counting from 0", c->name,
                        c->position, width);
    }
  }
  return check_watermark_is_whole(l, err);
}

/* Refuses a change of options that breaks the table for Flink. If it is already broken, any change
 * is allowed, because repairing it may take several. */
static paimon_status check_options(const listing *before, const pm_draft *draft,
                                   paimon_error *err) {
  listing after;
  paimon_error ignored;
  PM_TRY(read_listing(&after, draft, err));
  return check_is_whole(before, &ignored) != PAIMON_OK
             ? PAIMON_OK
             : pm_within(check_is_whole(&after, err), err, "Flink could no longer open the table");
}

/* ---- After a change of columns: what is refused ---- */

static paimon_status check_computed(const listed_column *column, bool gives_watermark,
                                    const listing *before, const pm_draft *draft,
                                    paimon_error *err) {
  if (pm_type_find_name(draft->row, column->name, 0) != PM_ABSENT) {
    return pm_invalid(err, "Flink has a %s column '%s' already",
                      column->expression != NULL ? "computed" : "metadata", column->name);
  }
  if (column->expression == NULL) {
    return PAIMON_OK;
  }
  pm_flink_expression expression = {column->expression, NULL, gives_watermark};
  PM_ALLOCATED(expression.owner =
                   pm_arena_format(draft->arena, "computed column '%s'", column->name));
  return pm_flink_expression_check(&expression, draft->arena, before->draft->row, draft->row, err);
}

/* Puts a name in backquotes, so that the watermark's column can be checked as an expression. */
static const char *quote_name(pm_arena *arena, const char *name) {
  char *quoted = PM_NEW(arena, char, 2 * strlen(name) + 3);
  if (quoted != NULL) {
    char *to = quoted;
    for (*to++ = '`'; *name != 0; *to++ = *name++) {
      if (*name == '`') {
        *to++ = '`';
      }
    }
    *to = '`';
  }
  return quoted;
}

static paimon_status check_uses(const listing *before, const pm_draft *draft, paimon_error *err) {
  const char *column = pm_opt_given(&draft->options, PM_OPT_FLINK_WATERMARK_COLUMN);
  const char *watermark[] = {NULL,
                             pm_opt_given(&draft->options, PM_OPT_FLINK_WATERMARK_EXPRESSION)};
  if (column != NULL) {
    PM_ALLOCATED(watermark[0] = quote_name(draft->arena, column));
  }
  pm_map in_watermark = {0};
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; i < PM_COUNT(watermark); i++) {
    if (watermark[i] != NULL) {
      const pm_flink_expression expression = {watermark[i], "watermark", true};
      PM_STEP(pm_flink_expression_check(&expression, draft->arena, before->draft->row, draft->row,
                                        err));
      PM_STEP(pm_flink_expression_names(&in_watermark, draft->arena, watermark[i], err));
    }
  }
  for (const listed_column *c = before->columns; c < before->columns + before->count; c++) {
    if (is_flink_only(c)) {
      const bool gives_watermark = pm_map_get(&in_watermark, pm_slice_of(c->name)) != PM_ABSENT;
      PM_STEP(check_computed(c, gives_watermark, before, draft, err));
    }
  }

done:
  pm_map_release(&in_watermark);
  return status;
}

/* ---- After a change of columns: the new positions ---- */

typedef struct numbering {
  const pm_change *change;
  size_t *of_stored; /* Flink's position for each column of the draft. */
  size_t next;
} numbering;

/* Gives the next position to the column that the change has added or moved, if it is at `index` in
 * the draft. */
static void number_placed(numbering *n, size_t index) {
  const paimon_type *row = n->change->draft->row;
  if (n->change->placed != NULL && !n->change->appends && index < row->field_count &&
      strcmp(row->fields[index].name, n->change->placed) == 0) {
    n->of_stored[index] = n->next++;
  }
}

static void number_stored(numbering *n, const pm_field *old, size_t hint) {
  const paimon_type *row = n->change->draft->row;
  const size_t at = pm_type_find_id(row, old->id, hint);
  if (at != PM_ABSENT &&
      (n->change->placed == NULL || strcmp(row->fields[at].name, n->change->placed) != 0)) {
    n->of_stored[at] = n->next++;
    number_placed(n, at + 1);
  }
}

/* Computes the new position of each column. It goes through them in the order that Flink showed
 * before, and places the changed one as Flink would. This also closes any gaps left by a program
 * that does not know these options. */
static paimon_status renumber(const listing *before, const pm_change *change, paimon_error *err) {
  const paimon_type *old = before->draft->row;
  const paimon_type *row = change->draft->row;
  numbering n = {change, PM_NEW(change->draft->arena, size_t, row->field_count), 0};
  PM_ALLOCATED(n.of_stored);
  number_placed(&n, 0);
  size_t stored = 0;
  size_t own = 0;
  for (listed_column *c = before->columns; c < before->columns + before->count; c++) {
    if (is_flink_only(c)) {
      for (; stored < old->field_count && stored + own < c->position; stored++) {
        number_stored(&n, &old->fields[stored], stored);
      }
      c->new_position = n.next++;
      own++;
    }
  }
  for (; stored < old->field_count; stored++) {
    number_stored(&n, &old->fields[stored], stored);
  }
  if (change->appends) {
    n.of_stored[row->field_count - 1] = n.next;
  }
  for (listed_column *c = before->columns; c < before->columns + before->count; c++) {
    const size_t at =
        c->stored == NULL ? PM_ABSENT : pm_type_find_id(row, c->stored->id, c->position);
    /* Flink needs no options for a stored column, so they are just dropped if its type changed. */
    if (at != PM_ABSENT && pm_type_equal(c->stored->type, row->fields[at].type)) {
      c->new_position = n.of_stored[at];
      c->name = row->fields[at].name;
    }
  }
  return PAIMON_OK;
}

static bool is_taken(const listing *l, size_t new_position) {
  bool taken = false;
  for (size_t i = 0; !taken && i < l->count; i++) {
    taken = l->columns[i].new_position == new_position;
  }
  return taken;
}

static const char *join_names(pm_arena *arena, const pm_names *names) {
  const char *joined = "";
  for (size_t i = 0; joined != NULL && i < names->count; i++) {
    joined = pm_arena_format(arena, "%s%s%s", joined, i > 0 ? "," : "", names->items[i]);
  }
  return joined;
}

static paimon_status rewrite_options(pm_draft *draft, const listing *l, paimon_error *err) {
  paimon_option *items = PM_NEW(draft->arena, paimon_option, draft->options.count + 1);
  PM_ALLOCATED(items);
  size_t count = 0;
  for (size_t i = 0; i < draft->options.count; i++) {
    paimon_option option = draft->options.items[i];
    size_t position = 0;
    const char *part = split_key(&position, option.key);
    const listed_column *column = part == NULL ? NULL : column_at(l, position);
    /* Skip the options of a removed column. Also skip a comment that Flink left behind when it
     * moved or dropped a column, if another column now takes that position. */
    if (column != NULL ? column->new_position == PM_ABSENT
                       : part != NULL && is_taken(l, position)) {
      continue;
    }
    if (column != NULL) {
      PM_ALLOCATED(option.key =
                       pm_arena_format(draft->arena, "schema.%zu.%s", column->new_position, part));
      option.value = strcmp(part, "name") == 0 ? column->name : option.value;
    } else if (strcmp(option.key, pm_opt_key(PM_OPT_FLINK_PRIMARY_KEY)) == 0) {
      PM_ALLOCATED(option.value = join_names(draft->arena, &draft->primary_key));
    }
    items[count++] = option;
  }
  draft->options = (pm_options){items, count};
  return PAIMON_OK;
}

paimon_status pm_flink_follow_change(const pm_change *change, const pm_draft *before) {
  paimon_error *err = change->parser.err;
  pm_draft *draft = change->draft;
  listing listed;
  PM_TRY(read_listing(&listed, before, err));
  if (draft->row == before->row) {
    return check_options(&listed, draft, err);
  }
  if (pm_opt_is(&draft->options, PM_OPT_TYPE, "materialized-table")) {
    return pm_invalid(err, "the columns of a materialized table follow from its query in Flink");
  }
  PM_TRY(check_uses(&listed, draft, err));
  PM_TRY(renumber(&listed, change, err));
  return rewrite_options(draft, &listed, err);
}
