/* The names of the options of Paimon 2.0 and of its Flink and Spark connectors. */
#include "engine/base/spelling.h"
#include "engine/meta/option_rules.h"

/* Keys that go on with a column's name, or that belong to a file format or a plug-in. */
static const char *const families[] = {
    "fields.", "file-index.",       "parquet.",         "orc.",          "avro.",
    "mosaic.", "metadata.iceberg.", "commit.callback.", "tag.callback.", "materialized-table."};

/* By the kind of their values. Each name is followed by a space. */
static const char *const names[PM_OPTION_UNKNOWN] = {
    [PM_OPTION_TEXT] =
        "batch-scan-mode blob-descriptor-field blob-field blob-view-field "
        "blob.stored-descriptor-fields branch bucket-function.type bucket-key "
        "chain-table.chain-partition-keys changelog-file.compression changelog-file.format "
        "changelog-file.prefix changelog-file.stats-mode changelog-producer "
        "changelog-producer.compaction-interval changelog-producer.lookup-wait "
        "changelog-producer.row-deduplicate-ignore-fields changelog.precommit-compact.buffer-size "
        "changelog.precommit-compact.thread-num clustering.columns clustering.incremental.mode "
        "clustering.strategy commit.callbacks commit.custom-listeners commit.user-prefix "
        "compaction.bucket-distribution-strategy consumer-id consumer.mode "
        "data-file.external-paths data-file.external-paths.specific-fs "
        "data-file.external-paths.strategy data-file.external-paths.weights "
        "data-file.path-directory data-file.prefix delete-file.thread-num end-input.watermark "
        "file.compression file.format filesystem.job-level-settings.enabled "
        "format-table.commit-hive-sync-url format-table.file.compression "
        "format-table.implementation full-text-index.search-mode "
        "global-index.column-update-action global-index.external-path global-index.search-mode "
        "incremental-between incremental-between-scan-mode incremental-between-timestamp "
        "incremental-to-auto-tag legacy-timestamp-mapping.enabled log.scan "
        "log.scan.timestamp-millis lookup-compact lookup.async lookup.async-thread-number "
        "lookup.bootstrap-parallelism lookup.cache lookup.cache-spill-compression "
        "lookup.dynamic-partition.refresh-interval lookup.dynamic-partition.refresh.async "
        "lookup.refresh.async lookup.refresh.async.pending-snapshot-count "
        "lookup.refresh.full-load-threshold lookup.refresh.time-periods-blacklist "
        "manifest-sort.partition-field manifest.compression manifest.format merge-engine "
        "metadata.stats-mode metastore.tag-to-partition metastore.tag-to-partition.preview "
        "partial-update.remove-record-on-sequence-group partition partition.default-name "
        "partition.expiration-strategy partition.idle-time-to-done partition.mark-done-action "
        "partition.mark-done-action.custom.class partition.mark-done-action.http.params "
        "partition.mark-done-action.http.url partition.mark-done-action.mode "
        "partition.mark-done.recover-from-state partition.sink-strategy partition.time-interval "
        "partition.timestamp-formatter partition.timestamp-pattern path pk-bitmap.index.columns "
        "pk-btree.index.columns pk-full-text.index.columns pk-vector.index.columns "
        "precommit-compact primary-key primary-key.nullable read.allow.fullScan read.changelog "
        "read.shuffle-bucket-with-partition read.stream.maxBytesPerTrigger "
        "read.stream.maxFilesPerTrigger read.stream.maxRowsPerTrigger "
        "read.stream.maxTriggerDelayMs read.stream.minRowsPerTrigger record-level.time-field "
        "requiredSparkConfsCheck.enabled rowkind.field scalar-index.search-mode scan.bounded "
        "scan.dedicated-split-generation scan.fallback-branch scan.fallback-delta-branch "
        "scan.fallback-snapshot-branch scan.infer-parallelism scan.infer-parallelism.max "
        "scan.max-snapshot.count scan.mode scan.parallelism scan.partitions scan.primary-branch "
        "scan.remove-normalize scan.split-enumerator.batch-size scan.split-enumerator.mode "
        "scan.tag-name scan.timestamp scan.version scan.watermark.alignment.group "
        "scan.watermark.alignment.max-drift scan.watermark.alignment.update-interval "
        "scan.watermark.emit.strategy scan.watermark.idle-timeout sequence.field "
        "sequence.field.sort-order sink.clustering.by-columns sink.clustering.sample-factor "
        "sink.clustering.sort-in-cluster sink.clustering.strategy sink.committer-cpu "
        "sink.committer-memory sink.committer-operator-chaining sink.coordinator-commit.enabled "
        "sink.cross-partition.managed-memory sink.key-only-deletes.enabled "
        "sink.managed.writer-buffer-memory sink.operator-uid.suffix sink.parallelism "
        "sink.process-time-zone sink.savepoint.auto-tag sink.use-managed-memory-allocator "
        "sink.watermark-time-zone sink.writer-coordinator.cache-expire-after-access "
        "sink.writer-coordinator.cache-memory sink.writer-coordinator.cache-soft-values "
        "sink.writer-coordinator.enabled sink.writer-coordinator.page-size "
        "sink.writer-coordinator.prefetch-manifests sink.writer-cpu sink.writer-memory "
        "sink.writer-refresh-detectors snapshot.expire.clean-empty-directories "
        "snapshot.expire.execution-mode sort-compaction.range-strategy sort-engine "
        "source.checkpoint-align.enabled source.checkpoint-align.timeout "
        "source.operator-uid.suffix source.split.target-size-with-column-pruning "
        "spill-compression stream-scan-mode tag.automatic-creation tag.batch.customized-name "
        "tag.callbacks tag.creation-period tag.period-formatter type "
        "unaware-bucket.compaction.parallelism unaware-bucket.no-shuffle upsert-key "
        "variant.shredding.inferenceMode variant.shreddingSchema vector-field "
        "vector-index.search-mode vector-search.lateral-join.parallelism vector.file.format "
        "write.compaction-skip write.data-evolution.update-conflict-retry.max-attempts "
        "write.data-evolution.update-conflict-retry.wait-ms write.merge-schema "
        "write.merge-schema.explicit-cast write.merge-schema.type-widening "
        "write.sequence-number-init-mode write.use-v2-write ",
    [PM_OPTION_FLAG] =
        "add-column-before-partition aggregation.remove-record-on-delete "
        "alter-column-null-to-not-null.disabled async-file-write auto-create blob-as-descriptor "
        "blob-compaction.enabled blob-view.resolve.enabled blob-write-null-on-fetch-failure "
        "blob-write-null-on-missing-file blob.split-by-file-size bucket-append-ordered "
        "chain-table.enabled chain-table.split.key-range-enabled "
        "chain-table.streaming.merge-snapshot changelog-producer.row-deduplicate "
        "clustering.incremental clustering.incremental.optimize-write "
        "commit.discard-duplicate-files commit.force-compact commit.force-create-snapshot "
        "compaction.force-rewrite-all-files compaction.force-up-level-0 "
        "compaction.skip-expired-partitions consumer.changelog-only consumer.ignore-progress "
        "data-evolution.compaction.rewrite-row-ids data-evolution.enabled "
        "data-evolution.merge-into.file-pruning data-evolution.merge-into.source-persist "
        "data-evolution.row-sidecar.enabled data-file.thin-mode deduplicate.ignore-delete "
        "delete.force-produce-changelog deletion-vectors.bitmap64 deletion-vectors.enabled "
        "deletion-vectors.merge-on-read deletion-vectors.modifiable disable-explicit-type-casting "
        "dynamic-partition-overwrite end-input.check-partition-expire "
        "file.suffix.include.compression first-row.ignore-delete force-lookup "
        "format-table.partition-path-only-value global-index.enabled ignore-delete "
        "ignore-update-before incremental-between-tag-to-snapshot index-file-in-data-file-dir "
        "key-value.sequence_number.enabled lookup-wait lookup.blob-as-descriptor "
        "lookup.cache.bloom.filter.enabled lookup.remote-file.enabled manifest-sort.enabled "
        "manifest.delete-file-drop-stats metadata.stats-dense-store metastore.partitioned-table "
        "overwrite-upgrade partial-update.ignore-delete partial-update.remove-record-on-delete "
        "partition.end-input-to-done partition.legacy-name partition.timestamp-format.strict "
        "pk-clustering-override postpone.batch-write-fixed-bucket postpone.merge-on-read "
        "query-auth.enabled row-tracking.enabled row-tracking.partition-group-on-commit "
        "scan.fallback-branch.read-fail-fast scan.ignore-corrupt-files scan.ignore-lost-files "
        "scan.plan-sort-partition sequence.snapshot-ordering snapshot.clean-empty-directories "
        "snapshot.ignore-empty-commit streaming-read-append-overwrite streaming-read-overwrite "
        "table-read.sequence-number.enabled tag.automatic-completion tag.create-success-file "
        "tag.time-expire-enabled variant.inferShreddingSchema vector-search.distribute.enabled "
        "visibility-callback.enabled write-buffer-for-append write-buffer-spillable write-only ",
    [PM_OPTION_INT] =
        "bucket changelog.num-retained.max changelog.num-retained.min "
        "clustering.history-partition.limit commit.max-retries compaction.file-num-limit "
        "compaction.max-size-amplification-percent compaction.min.file-num "
        "compaction.offpeak-ratio compaction.offpeak.end.hour compaction.offpeak.start.hour "
        "compaction.size-ratio cross-partition-upsert.bootstrap-parallelism "
        "dynamic-bucket.assigner-parallelism dynamic-bucket.initial-buckets "
        "dynamic-bucket.max-buckets file-operation.thread-num file.compression.zstd-level "
        "format-table.scan.list-parallelism full-compaction.delta-commits "
        "global-index.build.max-parallelism global-index.build.max-shard global-index.thread-num "
        "local-sort.max-num-file-handles lookup-compact.max-interval "
        "lookup.merge-records-threshold lookup.remote-file.level-threshold "
        "manifest.merge-min-count metadata.stats-keep-first-n-columns num-levels "
        "num-sorted-run.compaction-trigger num-sorted-run.stop-trigger "
        "partition.expiration-batch-size partition.expiration-max-num "
        "postpone.batch-write-fixed-bucket.max-parallelism postpone.default-bucket-num "
        "read.batch-size scan.bucket scan.manifest.parallelism scan.max-splits-per-task "
        "snapshot.expire.limit snapshot.num-retained.max snapshot.num-retained.min "
        "sort-compaction.local-sample.magnification sort-spill-threshold "
        "spill-compression.zstd-level tag.num-retained-max "
        "variant.shredding.adaptive.maxInferBufferRow variant.shredding.maxInferBufferRow "
        "variant.shredding.maxSchemaDepth variant.shredding.maxSchemaWidth "
        "vector-search.lateral-join.batch-size write-max-writers-to-spill write.batch-size "
        "zorder.var-length-contribution ",
    [PM_OPTION_LONG] =
        "commit.strict-mode.last-safe-snapshot data-evolution.reassign.skip-contiguous-row-count "
        "data-evolution.row-sidecar.max-selected-rows dynamic-bucket.target-row-num "
        "global-index.row-count-per-shard lookup.cache-rows postpone.target-row-num-per-bucket "
        "scan.bounded.watermark scan.creation-time-millis scan.file-creation-time-millis "
        "scan.snapshot-id scan.timestamp-millis scan.watermark target-file-row-num ",
    [PM_OPTION_REAL] =
        "compaction.delete-ratio-threshold compaction.small-file-ratio "
        "data-evolution.row-sidecar.max-selection-ratio lookup.cache.bloom.filter.fpp "
        "lookup.cache.high-priority-pool-ratio lookup.hash-load-factor "
        "variant.shredding.adaptive.retentionRatio variant.shredding.minFieldCardinalityRatio ",
    [PM_OPTION_SIZE] =
        "blob.copy-buffer-size blob.target-file-size cache-page-size "
        "compaction.incremental-size-threshold compaction.total-size-threshold "
        "data-evolution.row-id-conflict-rewrite.max-size deletion-vector.index-file.target-size "
        "file-reader-async-threshold file.block-size local-kv-db.block-size "
        "local-merge-buffer-size lookup.cache-max-disk-size lookup.cache-max-memory-size "
        "lookup.merge-buffer-size manifest-sort.max-rewrite-size "
        "manifest.full-compaction-threshold-size manifest.target-file-size page-size "
        "postpone.target-size-per-bucket sort-spill-buffer-size source.split.open-file-cost "
        "source.split.target-size target-file-size vector.target-file-size write-buffer-size "
        "write-buffer-spill.max-disk-size write.batch-memory ",
    [PM_OPTION_DURATION] =
        "changelog.time-retained clustering.history-partition.idle-to-full-sort "
        "commit.max-retry-wait commit.min-retry-wait commit.timeout "
        "compaction.optimization-interval consumer.expiration-time continuous.discovery-interval "
        "cross-partition-upsert.index-ttl lookup.cache-file-retention "
        "lookup.continuous.discovery-interval partition.expiration-check-interval "
        "partition.expiration-time partition.idle-time-to-report-statistic "
        "record-level.expire-time scan.plan-auto-tag-for-read.time-retained "
        "snapshot.time-retained snapshot.watermark-idle-timeout streaming.read.snapshot.delay "
        "tag.creation-delay tag.creation-period-duration tag.default-time-retained "
        "visibility-callback.check-interval visibility-callback.timeout ",
    [PM_OPTION_MAP] =
        "file.compression.per.level file.format.per.level metadata.stats-mode.per.level ",
    [PM_OPTION_OURS] = "snapshot tag timestamp columns decimals shard readonly force-write ",
};

static pm_slice name_at(const char *at) {
  return (pm_slice){(const uint8_t *)at, strcspn(at, " ")};
}

pm_option_kind pm_option_kind_of(const char *key) {
  for (size_t i = 0; i < PM_COUNT(families); i++) {
    if (strncmp(key, families[i], strlen(families[i])) == 0) {
      return PM_OPTION_TEXT;
    }
  }
  for (pm_option_kind kind = 0; kind < PM_OPTION_UNKNOWN; kind++) {
    for (const char *at = names[kind]; *at != 0; at += name_at(at).size + 1) {
      if (pm_slice_is(name_at(at), key)) {
        return kind;
      }
    }
  }
  return PM_OPTION_UNKNOWN;
}

bool pm_option_is_known(const char *key) {
  return pm_option_kind_of(key) != PM_OPTION_UNKNOWN;
}

/* Whether `name` is `key` after a prefix, as "file.format" is for "format". */
static bool ends_in(pm_slice name, pm_slice key) {
  return name.size > key.size && name.data[name.size - key.size - 1] == '.' &&
         memcmp(name.data + name.size - key.size, key.data, key.size) == 0;
}

/* The known key that is the fewest edits away, and the shortest one that ends in `key`. */
typedef struct likeness {
  pm_slice nearest;
  size_t edits;
  pm_slice longer;
} likeness;

static likeness likeness_of(pm_slice key) {
  likeness found = {.edits = SIZE_MAX};
  for (size_t kind = 0; kind < PM_COUNT(names); kind++) {
    for (const char *at = names[kind]; *at != 0; at += name_at(at).size + 1) {
      const pm_slice name = name_at(at);
      const size_t edits = pm_edits_between(name, key);
      if (edits < found.edits) {
        found.edits = edits;
        found.nearest = name;
      }
      if (ends_in(name, key) && (found.longer.size == 0 || name.size < found.longer.size)) {
        found.longer = name;
      }
    }
  }
  return found;
}

paimon_status pm_option_refuse_unknown(const char *key, bool deliberate, paimon_error *err) {
  const likeness found = likeness_of(pm_slice_of(key));
  if (deliberate && found.edits > 2 && key[0] != 0) {
    return PAIMON_OK;
  }
  const pm_slice meant = pm_is_slip(found.edits, pm_slice_of(key)) ? found.nearest : found.longer;
  return meant.size > 0
             ? pm_invalid(err, "unknown option '%s'; did you mean '%.*s'?", key, (int)meant.size,
                          (const char *)meant.data)
             : pm_invalid(err,
                          "unknown option '%s'; settings such as threads go to paimon_config, "
                          "and a table takes Paimon's options and these: %.*s",
                          key, (int)strlen(names[PM_OPTION_OURS]) - 1, names[PM_OPTION_OURS]);
}
