#include "engine/data/type/unite.h"

#include "engine/data/text/cast.h"
#include "engine/data/text/decimal.h"
#include "engine/data/text/java_string.h"
#include "engine/data/text/lossless.h"
#include "engine/data/type/type_text.h"

/* One file's version of a column or nested field. The versions from all files form a list. */
typedef struct member {
  struct member *next;
  const pm_file_type *file;
  /* It starts as the file's own type, and is replaced by the type in which to read the file. */
  const paimon_type **type;
} member;

typedef struct members {
  member *first;
  member *last;
} members;

typedef struct uniter {
  pm_arena *arena;
  pm_arena scratch;
  pm_buffer key;
  const char **clashes;
  paimon_error *err;
} uniter;

static paimon_status unite(const paimon_type **out, uniter *u, member *all, const char *path);

static paimon_status add_member(members *list, uniter *u, const pm_file_type *file,
                                const paimon_type **type) {
  paimon_error *err = u->err;
  member *added = PM_NEW(&u->scratch, member, 1);
  PM_ALLOCATED(added);
  *added = (member){.file = file, .type = type};
  *(list->last == NULL ? &list->first : &list->last->next) = added;
  list->last = added;
  return PAIMON_OK;
}

static paimon_status clash(const uniter *u, const member *a, const member *b, const char *path) {
  return pm_invalid(u->err, "column '%s' is %s in '%s' but %s in '%s', and no type holds both",
                    path, pm_type_label_of(*a->type).text, a->file->path,
                    pm_type_label_of(*b->type).text, b->file->path);
}

/* ---- Scalars ---- */

/* A scalar type, without the layout that follows from it. */
typedef struct shape {
  paimon_kind kind;
  int32_t precision;
  int32_t scale;
} shape;

static bool is_dated(const paimon_type *type) {
  return type->kind == PAIMON_DATE || pm_type_is_timestamp(type);
}

static bool widen_numbers(shape *out, const paimon_type *a, const paimon_type *b) {
  if (pm_layout_is_real(a->layout) || pm_layout_is_real(b->layout)) {
    *out = (shape){.kind = PAIMON_DOUBLE};
  } else if (pm_type_is_integer(a) && pm_type_is_integer(b)) {
    *out = (shape){.kind = PM_MAX(a->kind, b->kind)};
  } else {
    const int32_t scale = PM_MAX(a->scale, b->scale);
    *out = (shape){PAIMON_DECIMAL, PM_MAX(pm_whole_digits(a), pm_whole_digits(b)) + scale, scale};
  }
  return out->precision <= PM_MAX_DIGITS;
}

/* Finds a type that holds the values of two different types. Returns false if there is none. */
static bool widen(shape *out, const paimon_type *a, const paimon_type *b) {
  if (pm_type_is_number(a) && pm_type_is_number(b)) {
    return widen_numbers(out, a, b);
  }
  if ((is_dated(a) && is_dated(b)) || (a->kind == PAIMON_TIME && b->kind == PAIMON_TIME)) {
    *out = (shape){PM_MAX(a->kind, b->kind), PM_MAX(a->precision, b->precision), 0};
    return true;
  }
  *out = (shape){pm_type_is_string(a) ? PAIMON_VARCHAR : PAIMON_VARBINARY, PM_UNBOUNDED, 0};
  return (pm_type_is_string(a) && pm_type_is_string(b)) ||
         (pm_type_is_binary(a) && pm_type_is_binary(b));
}

/* Whether every file reader can itself convert `own` to `united` (pm_source in format.h). That is
 * better than a cast afterwards, because the reader can still skip data by its statistics. */
static bool formats_widen(const paimon_type *own, const paimon_type *united) {
  return (pm_type_is_integer(own) && pm_type_is_integer(united)) ||
         (pm_layout_is_real(own->layout) && pm_layout_is_real(united->layout)) ||
         (own->kind == united->kind && own->scale == united->scale);
}

/* Fails with a message that names the file of `last` and an earlier file whose type clashes. */
static paimon_status blame(const uniter *u, const member *all, const member *last,
                           const char *path) {
  const member *other = all;
  shape ignored;
  while (other->next != last &&
         (pm_type_equal(*other->type, *last->type) || widen(&ignored, *other->type, *last->type))) {
    other = other->next;
  }
  return clash(u, other, last, path);
}

static paimon_status unite_scalars(const paimon_type **out, uniter *u, const member *all,
                                   const char *path) {
  paimon_error *err = u->err;
  const paimon_type *united = *all->type;
  for (const member *m = all->next; m != NULL; m = m->next) {
    shape wider;
    if (pm_type_equal(united, *m->type)) {
      continue;
    }
    if (!widen(&wider, united, *m->type)) {
      return blame(u, all, m, path);
    }
    const bool in_nanos = wider.kind == PAIMON_TIME && united->layout != (*m->type)->layout;
    PM_ALLOCATED(
        united = in_nanos ? &pm_type_time_nanos
                          : pm_type_scalar(&u->scratch, wider.kind, wider.precision, wider.scale));
  }
  PM_ALLOCATED(*out = pm_type_with_nullable(u->arena, pm_type_copy(u->arena, united), true));
  for (const member *m = all; m != NULL; m = m->next) {
    PM_ALLOCATED(*m->type =
                     formats_widen(*m->type, *out) ? *out : pm_type_copy(u->arena, *m->type));
  }
  return PAIMON_OK;
}

/* ---- Nested types ---- */

/* Replaces `*type` with a nullable copy, and gives its fields, which may be changed. */
static paimon_status copy_nested(pm_field **fields, const paimon_type **type, uniter *u) {
  paimon_error *err = u->err;
  paimon_type *copy = pm_arena_copy(u->arena, *type, sizeof *copy);
  PM_ALLOCATED(copy);
  PM_ALLOCATED(*fields = PM_NEW(u->arena, pm_field, copy->field_count));
  for (size_t i = 0; i < copy->field_count; i++) {
    const pm_field *own = &copy->fields[i];
    (*fields)[i] = (pm_field){.type = own->type, .id = own->id};
    PM_ALLOCATED((*fields)[i].name = pm_arena_text(u->arena, own->name));
  }
  copy->fields = *fields;
  copy->nullable = true;
  *type = copy;
  return PAIMON_OK;
}

static paimon_status unite_field(pm_field *field, uniter *u, member *all, const char *parent) {
  paimon_error *err = u->err;
  const char *path =
      parent == NULL ? field->name : pm_arena_format(&u->scratch, "%s.%s", parent, field->name);
  PM_ALLOCATED(path);
  return unite(&field->type, u, all, path);
}

/* Paimon has no cast for the keys of a MAP. So this fails unless each file's keys can be read
 * directly as the united type (see formats_widen). */
static paimon_status check_keys(const uniter *u, const paimon_type *united, const member *all,
                                const char *path) {
  for (const member *m = all; m != NULL; m = m->next) {
    if (pm_cast_check(*m->type, united, u->err) != PAIMON_OK && all->next != NULL) {
      const member *other = all;
      while (other->next != NULL &&
             pm_type_equal((*other->type)->fields[0].type, (*m->type)->fields[0].type)) {
        other = other->next;
      }
      return clash(u, m, other, path);
    }
  }
  return PAIMON_OK;
}

static paimon_status unite_lists(const paimon_type **out, uniter *u, const member *all,
                                 const char *path) {
  members children[2] = {0};
  pm_field *fields;
  for (const member *m = all; m != NULL; m = m->next) {
    PM_TRY(copy_nested(&fields, m->type, u));
    for (size_t i = 0; i < (*m->type)->field_count; i++) {
      PM_TRY(add_member(&children[i], u, m->file, &fields[i].type));
    }
  }
  *out = *all->type;
  PM_TRY(copy_nested(&fields, out, u));
  for (size_t i = 0; i < (*out)->field_count; i++) {
    PM_TRY(unite_field(&fields[i], u, children[i].first, path));
  }
  return (*out)->kind == PAIMON_MAP ? check_keys(u, *out, all, path) : PAIMON_OK;
}

/* The fields of a united ROW, while they are gathered. */
typedef struct gathering {
  /* The case-folded names that one file has twice. These are matched by their exact spelling. */
  pm_map exact;
  pm_map positions; /* Maps the result of key_of to a position in `fields`. */
  pm_buffer fields;
  pm_buffer lists; /* The list of members for each field. */
} gathering;

static paimon_status find_names_alike(gathering *g, uniter *u, const member *all) {
  pm_map seen_in = {0};
  paimon_status status = PAIMON_OK;
  for (size_t number = 0; all != NULL; all = all->next, number++) {
    for (size_t i = 0; i < (*all->type)->field_count; i++) {
      PM_STEP(pm_java_fold_case(&u->key, (*all->type)->fields[i].name, u->err));
      const pm_slice key = pm_buffer_slice(&u->key);
      PM_STEP(pm_map_put(pm_map_get(&seen_in, key) == number ? &g->exact : &seen_in, key, number,
                         u->err));
    }
  }

done:
  pm_map_release(&seen_in);
  return status;
}

/* Puts into `u->key` the key by which `name` is matched: itself, or its case-folded form. */
static paimon_status key_of(const gathering *g, uniter *u, const char *name) {
  PM_TRY(pm_java_fold_case(&u->key, name, u->err));
  if (pm_map_get(&g->exact, pm_buffer_slice(&u->key)) != PM_ABSENT) {
    pm_buffer_byte(&u->key, 0);
    pm_buffer_text(&u->key, name);
  }
  return pm_buffer_check(&u->key, u->err);
}

static paimon_status gather_field(gathering *g, uniter *u, const pm_file_type *file,
                                  pm_field *own) {
  PM_TRY(key_of(g, u, own->name));
  size_t position = pm_map_get(&g->positions, pm_buffer_slice(&u->key));
  if (position == PM_ABSENT) {
    position = g->positions.count;
    const pm_field united = {.name = own->name, .id = (int32_t)position};
    pm_buffer_append(&g->fields, &united, sizeof united);
    pm_buffer_append(&g->lists, &(members){0}, sizeof(members));
    PM_TRY(pm_buffer_check(&g->fields, u->err));
    PM_TRY(pm_buffer_check(&g->lists, u->err));
    PM_TRY(pm_map_put(&g->positions, pm_buffer_slice(&u->key), position, u->err));
  }
  own->id = (int32_t)position;
  return add_member(PM_ITEMS(g->lists, members) + position, u, file, &own->type);
}

/* Unites a top-level column. A clash is only noted, so that the other columns can be read. */
static paimon_status unite_column(pm_field *field, uniter *u, member *all) {
  paimon_error *err = u->err;
  size_t count = 0;
  for (const member *m = all; m != NULL; m = m->next) {
    count++;
  }
  /* We note the members' types first, because uniting removes some members from the list. */
  const paimon_type ***types = PM_NEW(&u->scratch, const paimon_type **, count);
  PM_ALLOCATED(types);
  count = 0;
  for (const member *m = all; m != NULL; m = m->next) {
    types[count++] = m->type;
  }
  const paimon_status status = unite_field(field, u, all, NULL);
  if (status != PAIMON_INVALID) {
    return status;
  }
  PM_ALLOCATED(u->clashes[field->id] = pm_arena_text(u->arena, err->message));
  field->type = &pm_type_string;
  for (size_t i = 0; i < count; i++) {
    PM_ALLOCATED(*types[i] = pm_type_copy(u->arena, *types[i]));
  }
  return PAIMON_OK;
}

static paimon_status gather_row(const paimon_type **out, gathering *g, uniter *u, const member *all,
                                const char *path) {
  paimon_error *err = u->err;
  pm_field *fields;
  PM_TRY(find_names_alike(g, u, all));
  for (const member *m = all; m != NULL; m = m->next) {
    PM_TRY(copy_nested(&fields, m->type, u));
    for (size_t i = 0; i < (*m->type)->field_count; i++) {
      PM_TRY(gather_field(g, u, m->file, &fields[i]));
    }
  }
  PM_ALLOCATED(fields = pm_arena_copy(u->arena, g->fields.data, g->fields.size));
  if (path == NULL) {
    PM_ALLOCATED(u->clashes = PM_NEW(u->arena, const char *, g->positions.count));
  }
  for (size_t i = 0; i < g->positions.count; i++) {
    member *shares = PM_ITEMS(g->lists, members)[i].first;
    PM_TRY(path == NULL ? unite_column(&fields[i], u, shares)
                        : unite_field(&fields[i], u, shares, path));
  }
  PM_ALLOCATED(*out = pm_type_row(u->arena, fields, g->positions.count));
  return PAIMON_OK;
}

static paimon_status unite_rows(const paimon_type **out, uniter *u, const member *all,
                                const char *path) {
  gathering g = {0};
  const paimon_status status = gather_row(out, &g, u, all, path);
  pm_map_release(&g.exact);
  pm_map_release(&g.positions);
  pm_buffer_release(&g.fields);
  pm_buffer_release(&g.lists);
  return status;
}

/* ---- Any type ---- */

/* Unlinks the members that should not affect the united type, and sets theirs to pm_type_null:
 * those declared always NULL, and those of empty files if a file with rows gives a type. */
static member *keep_with_values(member *all) {
  bool any_has_rows = false;
  for (const member *m = all; m != NULL; m = m->next) {
    any_has_rows |= *m->type != &pm_type_null && m->file->has_rows;
  }
  for (member **link = &all; *link != NULL;) {
    member *m = *link;
    if (*m->type != &pm_type_null && m->file->has_rows == any_has_rows) {
      link = &m->next;
    } else {
      *m->type = &pm_type_null;
      *link = m->next;
    }
  }
  return all;
}

static paimon_status unite(const paimon_type **out, uniter *u, member *all, const char *path) {
  all = keep_with_values(all);
  if (all == NULL) {
    *out = &pm_type_bigint;
    return PAIMON_OK;
  }
  const paimon_type *first = *all->type;
  if (first->kind < PAIMON_ARRAY) {
    return unite_scalars(out, u, all, path);
  }
  for (const member *m = all->next; m != NULL; m = m->next) {
    if ((*m->type)->kind != first->kind || (*m->type)->precision != first->precision) {
      return clash(u, all, m, path);
    }
  }
  return (first->kind == PAIMON_ROW ? unite_rows : unite_lists)(out, u, all, path);
}

paimon_status pm_types_unite(const paimon_type **out, const char ***clashes, pm_arena *arena,
                             pm_file_type *files, size_t count, paimon_error *err) {
  uniter u = {.arena = arena, .err = err};
  members all = {0};
  paimon_status status;
  for (size_t i = 0; i < count; i++) {
    PM_STEP(add_member(&all, &u, &files[i], &files[i].type));
  }
  status = unite_rows(out, &u, all.first, NULL);
  *clashes = u.clashes;

done:
  pm_buffer_release(&u.key);
  pm_arena_release(&u.scratch);
  return status;
}
