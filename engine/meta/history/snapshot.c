#include "engine/meta/history/snapshot.h"

#include <inttypes.h>

#include "engine/base/options/options.h"
#include "engine/base/os/system.h"

enum { NEWEST_VERSION = 3 };

static paimon_status parse_name(pm_manifest_name *out, const pm_json *root, const char *member,
                                const char *size_member, paimon_error *err) {
  *out = (pm_manifest_name){pm_json_string(root, member), -1};
  if (out->name == NULL && pm_json_member(root, member) != NULL) {
    return pm_corrupt(err, "\"%s\" is not a file name", member);
  }
  return size_member == NULL ? PAIMON_OK
                             : pm_json_integer(&out->size, root, size_member, false, err);
}

/* Unknown members are ignored, as in Java, since most only describe the commit. One that names a
 * manifest is refused, because we would neither read its files nor protect them from clean-up. */
static paimon_status refuse_unknown(const pm_snapshot *snapshot, paimon_error *err) {
  static const char *kinds[] = {"APPEND", "COMPACT", "OVERWRITE", "ANALYZE"};
  static const char *manifests[] = {"baseManifestList", "deltaManifestList",
                                    "changelogManifestList", "indexManifest"};
  if (!pm_names_contain(&(pm_names){kinds, PM_COUNT(kinds)}, snapshot->commit_kind)) {
    return pm_unsupported(err, "the commit kind '%.100s' is not supported", snapshot->commit_kind);
  }
  for (const pm_json *member = snapshot->json->child; member != NULL; member = member->next) {
    const char *name = member->string;
    if (!cJSON_IsNull(member) && !pm_json_is_number(member) &&
        pm_strcasestr(name, "manifest") != NULL &&
        !pm_names_contain(&(pm_names){manifests, PM_COUNT(manifests)}, name)) {
      return pm_unsupported(err, "the member \"%.100s\" is not supported", name);
    }
  }
  return PAIMON_OK;
}

static paimon_status parse(pm_snapshot *snapshot, pm_slice text, paimon_error *err) {
  PM_TRY(pm_json_parse(&snapshot->json, &snapshot->arena, text, err));
  const pm_json *root = snapshot->json;
  int64_t version = 1;
  PM_TRY(pm_json_integer(&version, root, "version", false, err));
  if (version > NEWEST_VERSION) {
    return pm_unsupported(err, "snapshot version %" PRId64 " is not supported", version);
  }
  snapshot->total_records = -1;
  snapshot->watermark = INT64_MIN;
  PM_TRY(pm_json_integer(&snapshot->id, root, "id", true, err));
  PM_TRY(pm_json_integer(&snapshot->schema_id, root, "schemaId", true, err));
  PM_TRY(pm_json_integer(&snapshot->commit_identifier, root, "commitIdentifier", true, err));
  PM_TRY(pm_json_integer(&snapshot->time_millis, root, "timeMillis", true, err));
  PM_TRY(pm_json_integer(&snapshot->total_records, root, "totalRecordCount", false, err));
  PM_TRY(pm_json_integer(&snapshot->watermark, root, "watermark", false, err));
  PM_TRY(parse_name(&snapshot->base, root, "baseManifestList", "baseManifestListSize", err));
  PM_TRY(parse_name(&snapshot->delta, root, "deltaManifestList", "deltaManifestListSize", err));
  PM_TRY(parse_name(&snapshot->changelog, root, "changelogManifestList",
                    "changelogManifestListSize", err));
  PM_TRY(parse_name(&snapshot->index, root, "indexManifest", NULL, err));
  snapshot->commit_user = pm_json_string(root, "commitUser");
  snapshot->commit_kind = pm_json_string(root, "commitKind");
  if (snapshot->base.name == NULL || snapshot->delta.name == NULL ||
      snapshot->commit_user == NULL || snapshot->commit_kind == NULL) {
    return pm_corrupt(err, "it lacks its manifest lists, commit user or commit kind");
  }
  return refuse_unknown(snapshot, err);
}

static void snapshot_clear(void *self) {
  pm_arena_release(&((pm_snapshot *)self)->arena);
}

paimon_status pm_snapshot_parse(pm_snapshot **out, pm_slice text, paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, snapshot_clear));
  return pm_release_if_failed(out, parse(*out, text, err));
}

bool pm_snapshot_merges_as_java_2_0(const pm_snapshot *snapshot) {
  if (snapshot == NULL) {
    return false;
  }
  const pm_json *properties = pm_json_member(snapshot->json, "properties");
  const char *rules = pm_json_string(properties, PM_MERGE_RULES_PROPERTY);
  return pm_json_string(snapshot->json, "writerVersion") == NULL ||
         (rules != NULL && strcmp(rules, "2.0") == 0);
}
