#include "ext/table/arguments.h"

#include "ext/statement/sql_text.h"
#include "ext/table/location.h"
#include "paimonlite/sys/definition.h"

static const char spaces[] = " \t\r\n";

static const paimon_option short_names[] = {
    {"snapshot", "scan.snapshot-id"}, {"tag", "scan.tag-name"}, {"timestamp", "scan.timestamp"}};

static paimon_status parse_choice(bool *out, const char *key, const char *value, const char *yes,
                                  const char *no, paimon_error *err) {
  *out = sqlite3_stricmp(value, yes) == 0;
  return *out || sqlite3_stricmp(value, no) == 0
             ? PAIMON_OK
             : fail(err, PAIMON_INVALID, "option '%s' must be %s or %s, not '%s'", key, yes, no,
                    value);
}

static paimon_status parse_shard(arguments *out, const char *value, paimon_error *err) {
  char *end;
  const long long index = strtoll(value, &end, 10);
  const long long count = end > value && *end == '/' ? strtoll(end + 1, &end, 10) : 0;
  if (*end != 0 || index < 0 || index >= count || count > INT32_MAX) {
    return fail(err, PAIMON_INVALID, "option 'shard' must be like '2/8', counting from 0, not '%s'",
                value);
  }
  out->shard = (int32_t)index;
  out->shard_count = (int32_t)count;
  return PAIMON_OK;
}

static paimon_status add_option(arguments *out, const char *key, const char *value,
                                paimon_error *err) {
  TRY(paimon_option_check_not_storage(key, err));
  if (strcmp(key, "decimals") == 0) {
    return parse_choice(&out->exact_decimals, key, value, "text", "real", err);
  }
  if (strcmp(key, "readonly") == 0) {
    return parse_choice(&out->readonly, key, value, "true", "false", err);
  }
  if (strcmp(key, "shard") == 0) {
    return parse_shard(out, value, err);
  }
  if (strcmp(key, "columns") == 0) {
    sqlite3_free(out->columns);
    ALLOCATED(out->columns = sqlite3_mprintf("%s", value));
    return PAIMON_OK;
  }
  for (size_t i = 0; i < COUNT(short_names); i++) {
    if (strcmp(key, short_names[i].key) == 0) {
      key = short_names[i].value;
    }
  }
  for (size_t i = 0; i < out->option_count; i++) {
    if (strcmp(out->options[i].key, key) == 0) {
      return fail(err, PAIMON_INVALID, "option '%s' is given twice", key);
    }
  }
  paimon_option *option = &out->options[out->option_count++];
  ALLOCATED(option->key = sqlite3_mprintf("%s", key));
  ALLOCATED(option->value = sqlite3_mprintf("%s", value));
  return PAIMON_OK;
}

/* Takes one argument after the location. SQLite splits the arguments at commas, even within MAP<K,
 * V>, so we join all that are not options back into one definition. */
static paimon_status add_argument(arguments *out, const char *text, paimon_error *err) {
  const size_t key_size =
      quoted_length(text) > 0 ? quoted_length(text) : strcspn(text, " \t\r\n=(<");
  const char *rest = text + key_size + strspn(text + key_size, spaces);
  if (*rest == 0 && strchr(text, '>') == NULL) {
    return fail(err, PAIMON_INVALID,
                "the argument %s is neither an option, as in tag='v1' or columns='a, b', nor a "
                "column with its type, as in note TEXT",
                text);
  }
  if (*rest != '=') {
    out->definition = out->definition == NULL ? sqlite3_mprintf("%s", text)
                                              : sqlite3_mprintf("%z, %s", out->definition, text);
    ALLOCATED(out->definition);
    return PAIMON_OK;
  }
  rest += 1 + strspn(rest + 1, spaces);
  out->quoted[out->option_count] = quoted_length(text) > 0;
  char *key = unquote(text, key_size);
  char *value = unquote(rest, strlen(rest));
  const paimon_status status =
      key == NULL || value == NULL ? no_memory(err) : add_option(out, key, value, err);
  sqlite3_free(key);
  sqlite3_free(value);
  return status;
}

/* Whether the text looks like path='x'. Unquoted, as in year=2026, it could be a real path. */
static bool is_option_with_quotes(const char *text) {
  const char *equals = strchr(text, '=');
  return quoted_length(text) == 0 && equals != NULL &&
         quoted_length(equals + 1 + strspn(equals + 1, spaces)) > 0;
}

static paimon_status parse(arguments *out, const char *database_file, int count,
                           const char *const *texts, paimon_error *err) {
  if (count == 0 || is_option_with_quotes(texts[0])) {
    return fail(
        err, PAIMON_INVALID,
        "give the table's directory first and alone: USING paimon('warehouse/shop.db/orders')");
  }
  char *given = unquote(texts[0], strlen(texts[0]));
  ALLOCATED(given);
  const paimon_status status = resolve_location(&out->location, given, database_file, err);
  sqlite3_free(given);
  TRY(status);
  ALLOCATED(out->options = calloc((size_t)count, sizeof *out->options));
  ALLOCATED(out->quoted = calloc((size_t)count, sizeof *out->quoted));
  for (int i = 1; i < count; i++) {
    TRY(add_argument(out, texts[i], err));
  }
  return PAIMON_OK;
}

paimon_status arguments_parse(arguments *out, const char *database_file, int count,
                              const char *const *texts, paimon_error *err) {
  const paimon_status status = parse(out, database_file, count, texts, err);
  if (status != PAIMON_OK) {
    arguments_release(out);
  }
  return status;
}

void arguments_swap_options(arguments *args, size_t a, size_t b) {
  const paimon_option option = args->options[a];
  const bool quoted = args->quoted[a];
  args->options[a] = args->options[b];
  args->quoted[a] = args->quoted[b];
  args->options[b] = option;
  args->quoted[b] = quoted;
}

void arguments_keep_options(arguments *args, size_t count) {
  for (size_t i = count; i < args->option_count; i++) {
    sqlite3_free((void *)args->options[i].key);
    sqlite3_free((void *)args->options[i].value);
  }
  args->option_count = count;
}

void arguments_release(arguments *args) {
  arguments_keep_options(args, 0);
  free(args->options);
  free(args->quoted);
  sqlite3_free(args->location);
  sqlite3_free(args->definition);
  sqlite3_free(args->columns);
  *args = (arguments){0};
}
