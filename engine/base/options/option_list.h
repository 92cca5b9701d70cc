/* Every table option that Paimon 2.1 and its connectors know, and what we do with it.
 *
 * option_table.h includes this file to number the options, and option_table.c to describe them.
 * A row is OPTION(id, key, type, default, fate), and may go on to set other members of
 * pm_option_spec. The fate is one of these:
 *
 * - HONOURED: the code reads the option as PM_OPT_id, and does what Java does.
 * - REFUSED(operations, feature): those operations fail unless the option has its default. The
 *   other operations honour it, or do not depend on it.
 * - IGNORED(reason): it cannot change the rows that anyone reads. option_reasons.h has the reasons
 *   that several options share.
 * - SERVES(key): it is ignored, because it only tunes the option `key`, which is refused.
 *
 * test/interop/test_options.py compares the keys, types and defaults with those in Java's jar. */

/* ---- Options that Java does not have, which are given when a table is opened ---- */

/* The SQLite extension handles these itself. They are listed here to reserve their names. */
OPTION(SQL_SNAPSHOT, "snapshot", TEXT, NULL, HONOURED, .traits = PM_OURS | PM_NEVER_STORED)
OPTION(SQL_TAG, "tag", TEXT, NULL, HONOURED, .traits = PM_OURS | PM_NEVER_STORED)
OPTION(SQL_TIMESTAMP, "timestamp", TEXT, NULL, HONOURED, .traits = PM_OURS | PM_NEVER_STORED)
OPTION(SQL_COLUMNS, "columns", TEXT, NULL, HONOURED, .traits = PM_OURS | PM_NEVER_STORED)
OPTION(SQL_DECIMALS, "decimals", TEXT, NULL, HONOURED, .traits = PM_OURS | PM_NEVER_STORED)
OPTION(SQL_SHARD, "shard", TEXT, NULL, HONOURED, .traits = PM_OURS | PM_NEVER_STORED)
OPTION(SQL_READONLY, "readonly", TEXT, NULL, HONOURED, .traits = PM_OURS | PM_NEVER_STORED)
OPTION(FORCE_WRITE, "force-write", FLAG, "false", HONOURED, .traits = PM_OURS | PM_NEVER_STORED)

/* ---- The table and its layout ---- */

OPTION(TYPE, "type", WORD, "table", REFUSED(PM_READING | PM_WRITING, "this kind of table"),
       .words = "table format-table materialized-table object-table lance-table iceberg-table",
       .readable = "materialized-table", .storable = "table",
       .traits = PM_DEFINES_LAYOUT | PM_FIXED_AT_CREATE | PM_IMMUTABLE)
OPTION(PRIMARY_KEY, "primary-key", TEXT, NULL, HONOURED,
       .traits = PM_DEFINES_LAYOUT | PM_FIXED_AT_CREATE | PM_IMMUTABLE)
OPTION(PARTITION, "partition", TEXT, NULL, HONOURED,
       .traits = PM_DEFINES_LAYOUT | PM_FIXED_AT_CREATE | PM_IMMUTABLE)
OPTION(PATH, "path", TEXT, NULL,
       IGNORED("A table is where it was opened, whatever its schema says."),
       .traits = PM_NEVER_STORED)
OPTION(AUTO_CREATE, "auto-create", FLAG, "false",
       IGNORED("Only Flink's table factory reads it. Here column definitions ask for a missing "
               "table to be created."),
       .traits = PM_NEVER_STORED)
OPTION(BRANCH, "branch", TEXT, "main", HONOURED, .traits = PM_NEVER_STORED)
OPTION(BUCKET, "bucket", INT, "-1", HONOURED, .traits = PM_DEFINES_LAYOUT)
OPTION(BUCKET_KEY, "bucket-key", TEXT, NULL, HONOURED, .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(BUCKET_FUNCTION_TYPE, "bucket-function.type", WORD, "default", HONOURED,
       .words = "default mod hive", .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(BUCKET_APPEND_ORDERED, "bucket-append-ordered", FLAG, "true",
       IGNORED("It frees Java from keeping the order of appended rows. We always keep it."))
OPTION(DYNAMIC_BUCKET_TARGET_ROW_NUM, "dynamic-bucket.target-row-num", LONG, "2000000", HONOURED)
OPTION(DYNAMIC_BUCKET_INITIAL_BUCKETS, "dynamic-bucket.initial-buckets", INT, NULL, HONOURED,
       .traits = PM_IMMUTABLE)
OPTION(DYNAMIC_BUCKET_MAX_BUCKETS, "dynamic-bucket.max-buckets", INT, "-1", HONOURED)
OPTION(DYNAMIC_BUCKET_ASSIGNER_PARALLELISM, "dynamic-bucket.assigner-parallelism", INT, NULL,
       IGNORED("It is the number of tasks that assign buckets in Flink or Spark. Each of our "
               "writers assigns its own."))
OPTION(PARTITION_DEFAULT_NAME, "partition.default-name", TEXT, "__DEFAULT_PARTITION__", HONOURED,
       .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(PARTITION_LEGACY_NAME, "partition.legacy-name", FLAG, "true", HONOURED,
       .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(DATA_FILE_PATH_DIRECTORY, "data-file.path-directory", TEXT, NULL, HONOURED,
       .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(INDEX_FILE_IN_DATA_FILE_DIR, "index-file-in-data-file-dir", FLAG, "false", HONOURED,
       .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(ROW_TRACKING_ENABLED, "row-tracking.enabled", FLAG, "false", HONOURED,
       .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(ROW_TRACKING_PARTITION_GROUP_ON_COMMIT, "row-tracking.partition-group-on-commit", FLAG,
       "true",
       IGNORED("It only orders the row ids that one commit gives out, and any order is valid."))
OPTION(PRIMARY_KEY_NULLABLE, "primary-key.nullable", FLAG, "false",
       REFUSED(PM_WRITING, "writing nullable keys"), .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(PK_CLUSTERING_OVERRIDE, "pk-clustering-override", FLAG, "false",
       REFUSED(PM_WRITING, "writing clustered primary-key files"),
       .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
/* Paimon 2.1 dropped this option, but older tables have it. */
OPTION(UPSERT_KEY, "upsert-key", TEXT, NULL, REFUSED(PM_WRITING, "writing by an upsert key"))
OPTION(QUERY_AUTH_ENABLED, "query-auth.enabled", FLAG, "false",
       REFUSED(PM_READING, "a table with row filters or column masks"), .traits = PM_DEFINES_LAYOUT)
OPTION(CHAIN_TABLE_ENABLED, "chain-table.enabled", FLAG, "false",
       REFUSED(PM_READING, "a chain table"), .traits = PM_DEFINES_LAYOUT)
OPTION(CHAIN_TABLE_CHAIN_PARTITION_KEYS, "chain-table.chain-partition-keys", TEXT, NULL,
       SERVES("chain-table.enabled"))
OPTION(CHAIN_TABLE_STREAMING_MERGE_SNAPSHOT, "chain-table.streaming.merge-snapshot", FLAG, "false",
       SERVES("chain-table.enabled"))
OPTION(CHAIN_TABLE_SPLIT_KEY_RANGE_ENABLED, "chain-table.split.key-range-enabled", FLAG, "true",
       SERVES("chain-table.enabled"))
OPTION(SCAN_FALLBACK_SNAPSHOT_BRANCH, "scan.fallback-snapshot-branch", TEXT, NULL, HONOURED)
OPTION(SCAN_FALLBACK_DELTA_BRANCH, "scan.fallback-delta-branch", TEXT, NULL, HONOURED)
OPTION(CROSS_PARTITION_UPSERT_INDEX_TTL, "cross-partition-upsert.index-ttl", DURATION, NULL,
       IGNORED(CROSS_PARTITION))
OPTION(CROSS_PARTITION_UPSERT_BOOTSTRAP_PARALLELISM, "cross-partition-upsert.bootstrap-parallelism",
       INT, "10", IGNORED(CROSS_PARTITION))
OPTION(MATERIALIZED_TABLE_DEFINITION_QUERY, "materialized-table.definition-query", TEXT, NULL,
       IGNORED(MATERIALIZED))
OPTION(MATERIALIZED_TABLE_INTERVAL_FRESHNESS, "materialized-table.interval-freshness", TEXT, NULL,
       IGNORED(MATERIALIZED))
OPTION(MATERIALIZED_TABLE_INTERVAL_FRESHNESS_TIME_UNIT,
       "materialized-table.interval-freshness.time-unit", WORD, NULL, IGNORED(MATERIALIZED),
       .words = "second minute hour day")
OPTION(MATERIALIZED_TABLE_LOGICAL_REFRESH_MODE, "materialized-table.logical-refresh-mode", WORD,
       NULL, IGNORED(MATERIALIZED), .words = "continuous full automatic")
OPTION(MATERIALIZED_TABLE_REFRESH_MODE, "materialized-table.refresh-mode", WORD, NULL,
       IGNORED(MATERIALIZED), .words = "continuous full automatic")
OPTION(MATERIALIZED_TABLE_REFRESH_STATUS, "materialized-table.refresh-status", WORD, NULL,
       IGNORED(MATERIALIZED), .words = "initializing activated suspended")
OPTION(MATERIALIZED_TABLE_REFRESH_HANDLER_DESCRIPTION,
       "materialized-table.refresh-handler-description", TEXT, NULL, IGNORED(MATERIALIZED))
OPTION(MATERIALIZED_TABLE_REFRESH_HANDLER_BYTES, "materialized-table.refresh-handler-bytes", TEXT,
       NULL, IGNORED(MATERIALIZED))
OPTION(MATERIALIZED_TABLE_ANY, "materialized-table.*", TEXT, NULL, IGNORED(MATERIALIZED))

/* ---- Changing the schema ---- */

OPTION(ALTER_COLUMN_NULL_TO_NOT_NULL_DISABLED, "alter-column-null-to-not-null.disabled", FLAG,
       "true", HONOURED)
OPTION(DISABLE_EXPLICIT_TYPE_CASTING, "disable-explicit-type-casting", FLAG, "false", HONOURED)
OPTION(ADD_COLUMN_BEFORE_PARTITION, "add-column-before-partition", FLAG, "false", HONOURED)
OPTION(DELETION_VECTORS_MODIFIABLE, "deletion-vectors.modifiable", FLAG, "false", HONOURED)

/* Flink keeps computed columns and its watermark here. We update them when the schema changes. */
OPTION(FLINK_WATERMARK_COLUMN, "schema.watermark.0.rowtime", TEXT, NULL, HONOURED)
OPTION(FLINK_WATERMARK_EXPRESSION, "schema.watermark.0.strategy.expr", TEXT, NULL, HONOURED)
OPTION(FLINK_WATERMARK_ANY, "schema.watermark*", TEXT, NULL, HONOURED)
OPTION(FLINK_PRIMARY_KEY, "schema.primary-key.columns", TEXT, NULL, HONOURED)
OPTION(FLINK_SCHEMA_ANY, "schema.*", TEXT, NULL, HONOURED)

/* ---- Merging the records of a key ---- */

OPTION(MERGE_ENGINE, "merge-engine", WORD, "deduplicate", HONOURED, .words = PM_MERGE_ENGINE_NAMES,
       .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(SEQUENCE_FIELD, "sequence.field", TEXT, NULL, HONOURED, .traits = PM_DEFINES_LAYOUT)
OPTION(SEQUENCE_FIELD_SORT_ORDER, "sequence.field.sort-order", WORD, "ascending", HONOURED,
       .words = "ascending descending", .traits = PM_DEFINES_LAYOUT)
OPTION(SEQUENCE_SNAPSHOT_ORDERING, "sequence.snapshot-ordering", FLAG, "false", HONOURED,
       .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(ROWKIND_FIELD, "rowkind.field", TEXT, NULL, HONOURED,
       .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(AGGREGATION_REMOVE_RECORD_ON_DELETE, "aggregation.remove-record-on-delete", FLAG, "false",
       HONOURED, .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(PARTIAL_UPDATE_REMOVE_RECORD_ON_DELETE, "partial-update.remove-record-on-delete", FLAG,
       "false", HONOURED, .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(PARTIAL_UPDATE_REMOVE_RECORD_ON_SEQUENCE_GROUP,
       "partial-update.remove-record-on-sequence-group", TEXT, NULL, HONOURED,
       .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(FIELDS_DEFAULT_AGGREGATE_FUNCTION, "fields.default-aggregate-function", TEXT, NULL, HONOURED,
       .traits = PM_DEFINES_LAYOUT)
OPTION(FIELD_AGGREGATE_FUNCTION, "fields.*.aggregate-function", TEXT, NULL, HONOURED,
       .traits = PM_DEFINES_LAYOUT)
OPTION(FIELD_SEQUENCE_GROUP, "fields.*.sequence-group", TEXT, NULL, HONOURED,
       .traits = PM_DEFINES_LAYOUT)
OPTION(FIELD_IGNORE_RETRACT, "fields.*.ignore-retract", FLAG, "false", HONOURED,
       .traits = PM_DEFINES_LAYOUT)
OPTION(FIELD_DISTINCT, "fields.*.distinct", FLAG, "false", HONOURED, .traits = PM_DEFINES_LAYOUT)
OPTION(FIELD_SUM_FAIL_ON_OVERFLOW, "fields.*.sum.fail-on-overflow", FLAG, "false", HONOURED)
OPTION(FIELD_PRODUCT_FAIL_ON_OVERFLOW, "fields.*.product.fail-on-overflow", FLAG, "false", HONOURED)
OPTION(FIELD_LIST_AGG_DELIMITER, "fields.*.list-agg-delimiter", TEXT, ",", HONOURED,
       .traits = PM_DEFINES_LAYOUT)
OPTION(FIELD_NESTED_KEY, "fields.*.nested-key", TEXT, NULL, HONOURED, .traits = PM_DEFINES_LAYOUT)
OPTION(FIELD_NESTED_KEY_NULL_STRATEGY, "fields.*.nested-key-null-strategy", WORD, NULL, HONOURED,
       .words = "merge ignore error", .traits = PM_DEFINES_LAYOUT)
OPTION(FIELD_NESTED_SEQUENCE_FIELD, "fields.*.nested-sequence-field", TEXT, NULL, HONOURED,
       .traits = PM_DEFINES_LAYOUT)
OPTION(FIELD_COUNT_LIMIT, "fields.*.count-limit", INT, "2147483647", HONOURED,
       .traits = PM_DEFINES_LAYOUT)
OPTION(FIELD_TS_FIELD, "fields.*.ts-field", TEXT, NULL, HONOURED, .traits = PM_DEFINES_LAYOUT)
OPTION(FIELD_STATS_MODE, "fields.*.stats-mode", TEXT, NULL, HONOURED, .traits = PM_DEFINES_LAYOUT)
OPTION(FIELD_MAP_STORAGE_LAYOUT, "fields.*.map.storage-layout", WORD, "default", IGNORED(SHREDDING),
       .words = "default shared-shredding", .traits = PM_DEFINES_LAYOUT)
OPTION(FIELD_ANY, "fields.*", TEXT, NULL,
       IGNORED("A column's other options tune shredded maps, or primary-key and global indexes. We "
               "write none of those."),
       .traits = PM_DEFINES_LAYOUT)
OPTION(FORCE_LOOKUP, "force-lookup", FLAG, "false", HONOURED,
       .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(DELETION_VECTORS_ENABLED, "deletion-vectors.enabled", FLAG, "false", HONOURED,
       .traits = PM_DEFINES_LAYOUT)
OPTION(IGNORE_DELETE, "ignore-delete", FLAG, "false", HONOURED,
       OLD_KEYS("first-row.ignore-delete", "deduplicate.ignore-delete",
                "partial-update.ignore-delete"),
       .traits = PM_STAYS_ON)
OPTION(IGNORE_UPDATE_BEFORE, "ignore-update-before", FLAG, "false", HONOURED, .traits = PM_STAYS_ON)
OPTION(DELETION_VECTORS_MERGE_ON_READ, "deletion-vectors.merge-on-read", FLAG, "false", HONOURED)
OPTION(DELETION_VECTORS_BITMAP64, "deletion-vectors.bitmap64", FLAG, "false", HONOURED)
OPTION(DELETION_VECTOR_INDEX_FILE_TARGET_SIZE, "deletion-vector.index-file.target-size", SIZE,
       "2 mb", IGNORED("It only says how many index files share a commit's deletion vectors."))

/* ---- Choosing what to read ---- */

OPTION(SCAN_MODE, "scan.mode", WORD, "default", REFUSED(PM_READING, "this scan mode"),
       .words =
           "default latest-full full latest latest-delta compacted-full from-timestamp "
           "from-creation-timestamp from-file-creation-time from-snapshot from-snapshot-full "
           "incremental",
       OLD_KEYS("log.scan"),
       .readable =
           "latest latest-full full compacted-full from-snapshot from-snapshot-full "
           "from-timestamp incremental",
       .storable = "default latest latest-full full")
OPTION(SCAN_SNAPSHOT_ID, "scan.snapshot-id", LONG, NULL, HONOURED, .traits = PM_NEVER_STORED)
OPTION(SCAN_TAG_NAME, "scan.tag-name", TEXT, NULL, HONOURED, .traits = PM_NEVER_STORED)
OPTION(SCAN_TIMESTAMP, "scan.timestamp", TEXT, NULL, HONOURED, .traits = PM_NEVER_STORED)
OPTION(SCAN_TIMESTAMP_MILLIS, "scan.timestamp-millis", LONG, NULL, HONOURED,
       OLD_KEYS("log.scan.timestamp-millis"), .traits = PM_NEVER_STORED)
OPTION(SCAN_WATERMARK, "scan.watermark", LONG, NULL, HONOURED, .traits = PM_NEVER_STORED)
OPTION(SCAN_VERSION, "scan.version", TEXT, NULL, HONOURED, .traits = PM_NEVER_STORED)
OPTION(SCAN_FILE_CREATION_TIME_MILLIS, "scan.file-creation-time-millis", LONG, NULL,
       REFUSED(PM_READING, "choosing files by their age"), .traits = PM_NEVER_STORED)
OPTION(SCAN_CREATION_TIME_MILLIS, "scan.creation-time-millis", LONG, NULL,
       REFUSED(PM_READING, "choosing files by their age"), .traits = PM_NEVER_STORED)
OPTION(INCREMENTAL_BETWEEN, "incremental-between", TEXT, NULL,
       REFUSED(PM_WRITING, "writing through an incremental read"), .traits = PM_NEVER_STORED)
OPTION(INCREMENTAL_BETWEEN_TIMESTAMP, "incremental-between-timestamp", TEXT, NULL,
       REFUSED(PM_WRITING, "writing through an incremental read"), .traits = PM_NEVER_STORED)
OPTION(INCREMENTAL_BETWEEN_SCAN_MODE, "incremental-between-scan-mode", WORD, "auto", HONOURED,
       .words = "auto delta changelog diff")
OPTION(INCREMENTAL_BETWEEN_TAG_TO_SNAPSHOT, "incremental-between-tag-to-snapshot", FLAG, "false",
       HONOURED)
OPTION(INCREMENTAL_TO_AUTO_TAG, "incremental-to-auto-tag", TEXT, NULL,
       REFUSED(PM_READING, "reading up to an automatic tag"), .traits = PM_NEVER_STORED)
OPTION(SCAN_BUCKET, "scan.bucket", INT, NULL,
       REFUSED(PM_WRITING, "writing through a read of one bucket"))
OPTION(SCAN_PARTITIONS, "scan.partitions", TEXT, NULL,
       REFUSED(PM_WRITING, "writing without lifting the filter by 'scan.partitions'=''"),
       OLD_KEYS("lookup.dynamic-partition"))
OPTION(SCAN_FALLBACK_BRANCH, "scan.fallback-branch", TEXT, NULL, HONOURED)
OPTION(SCAN_PRIMARY_BRANCH, "scan.primary-branch", TEXT, NULL, HONOURED)
OPTION(BATCH_SCAN_MODE, "batch-scan-mode", WORD, "none", HONOURED, .words = "none compact")
OPTION(TABLE_READ_SEQUENCE_NUMBER_ENABLED, "table-read.sequence-number.enabled", FLAG, "false",
       HONOURED)
OPTION(STREAM_SCAN_MODE, "stream-scan-mode", WORD, "none",
       REFUSED(PM_READING, "a scan for Java's own compaction jobs"),
       .words = "none compact-bucket-table file-monitor")
OPTION(KEY_VALUE_SEQUENCE_NUMBER_ENABLED, "key-value.sequence_number.enabled", FLAG, "false",
       REFUSED(PM_READING, "this internal option of Java's audit log"))
OPTION(SCAN_IGNORE_CORRUPT_FILES, "scan.ignore-corrupt-files", FLAG, "false", IGNORED(SCAN_ERRORS))
OPTION(SCAN_IGNORE_LOST_FILES, "scan.ignore-lost-files", FLAG, "false", IGNORED(SCAN_ERRORS))
OPTION(SCAN_FALLBACK_BRANCH_READ_FAIL_FAST, "scan.fallback-branch.read-fail-fast", FLAG, "false",
       IGNORED(SCAN_ERRORS))
OPTION(SCAN_PLAN_AUTO_TAG_FOR_READ_TIME_RETAINED, "scan.plan-auto-tag-for-read.time-retained",
       DURATION, NULL,
       IGNORED("It keeps a long read's snapshot from expiring. Our reads write nothing, and fail "
               "if a file that they need has expired."))
OPTION(SOURCE_SPLIT_TARGET_SIZE, "source.split.target-size", SIZE, "128 mb", HONOURED)
OPTION(SOURCE_SPLIT_OPEN_FILE_COST, "source.split.open-file-cost", SIZE, "4 mb", HONOURED)
OPTION(READ_BATCH_SIZE, "read.batch-size", INT, "1024", HONOURED)
OPTION(BLOB_SPLIT_BY_FILE_SIZE, "blob.split-by-file-size", FLAG, NULL,
       IGNORED("It only says how the same files are shared out among splits."))

/* ---- Streaming ---- */

OPTION(CONSUMER_ID, "consumer-id", TEXT, NULL, HONOURED)
OPTION(CONSUMER_IGNORE_PROGRESS, "consumer.ignore-progress", FLAG, "false", HONOURED)
OPTION(CONSUMER_EXPIRATION_TIME, "consumer.expiration-time", DURATION, NULL, HONOURED)
OPTION(STREAMING_READ_OVERWRITE, "streaming-read-overwrite", FLAG, "false", HONOURED)
OPTION(STREAMING_READ_APPEND_OVERWRITE, "streaming-read-append-overwrite", FLAG, "false", HONOURED)
OPTION(STREAMING_READ_SNAPSHOT_DELAY, "streaming.read.snapshot.delay", DURATION, NULL, HONOURED)
OPTION(SCAN_BOUNDED_WATERMARK, "scan.bounded.watermark", LONG, NULL,
       REFUSED(PM_STREAMING, "ending a stream at a watermark"))
OPTION(SCAN_PLAN_SORT_PARTITION, "scan.plan-sort-partition", FLAG, "false", HONOURED)
OPTION(
    CONSUMER_CHANGELOG_ONLY, "consumer.changelog-only", FLAG, "false",
    IGNORED(
        "It lets snapshots expire that a consumer has not read. We keep them for Java to expire."))
OPTION(CONSUMER_MODE, "consumer.mode", WORD, "exactly-once",
       IGNORED("It says when Flink records a consumer's position. Here the caller records it."),
       .words = "exactly-once at-least-once")
OPTION(CONTINUOUS_DISCOVERY_INTERVAL, "continuous.discovery-interval", DURATION, "10 s",
       IGNORED("It says how often Flink polls for snapshots. Here the caller polls."))
OPTION(SCAN_MAX_SPLITS_PER_TASK, "scan.max-splits-per-task", INT, "10", IGNORED(FLINK_JOB))
OPTION(CONTINUOUS_COMPACTION_INITIAL_SCAN_MODE, "continuous-compaction.initial-scan-mode", WORD,
       "earliest", IGNORED(FLINK_JOB), .words = "earliest latest")

/* ---- Changelog ---- */

OPTION(CHANGELOG_PRODUCER, "changelog-producer", WORD, "none", HONOURED,
       .words = "none input full-compaction lookup", .traits = PM_DEFINES_LAYOUT)
OPTION(CHANGELOG_PRODUCER_ROW_DEDUPLICATE, "changelog-producer.row-deduplicate", FLAG, "false",
       HONOURED)
OPTION(CHANGELOG_PRODUCER_ROW_DEDUPLICATE_IGNORE_FIELDS,
       "changelog-producer.row-deduplicate-ignore-fields", TEXT, NULL, HONOURED)
OPTION(CHANGELOG_PRODUCER_IGNORE_UPDATE_BEFORE, "changelog-producer.ignore-update-before", FLAG,
       "false", HONOURED)
OPTION(CHANGELOG_PRODUCER_IGNORE_DELETE, "changelog-producer.ignore-delete", FLAG, "false",
       HONOURED)
OPTION(CHANGELOG_FILE_PREFIX, "changelog-file.prefix", TEXT, "changelog-", HONOURED)
OPTION(CHANGELOG_FILE_FORMAT, "changelog-file.format", TEXT, NULL, HONOURED)
OPTION(CHANGELOG_FILE_COMPRESSION, "changelog-file.compression", TEXT, NULL, HONOURED)
OPTION(CHANGELOG_FILE_STATS_MODE, "changelog-file.stats-mode", TEXT, NULL, HONOURED)
OPTION(DELETE_FORCE_PRODUCE_CHANGELOG, "delete.force-produce-changelog", FLAG, "false",
       IGNORED("It keeps Flink and Spark from turning a DELETE into an overwrite. Our DELETE never "
               "is one."))

/* ---- Data files ---- */

OPTION(CASE_SENSITIVE, "case-sensitive", FLAG, "true", HONOURED, .traits = PM_STAYS_OFF,
       .reason = "columns that the data files spell in another letter case would read as NULL")
OPTION(FILE_FORMAT, "file.format", TEXT, "parquet", HONOURED)
OPTION(FILE_FORMAT_PER_LEVEL, "file.format.per.level", MAP, NULL, HONOURED)
OPTION(FILE_COMPRESSION, "file.compression", TEXT, "zstd", HONOURED)
OPTION(FILE_COMPRESSION_PER_LEVEL, "file.compression.per.level", MAP, NULL, HONOURED)
OPTION(FILE_COMPRESSION_ZSTD_LEVEL, "file.compression.zstd-level", INT, "1", HONOURED)
OPTION(FILE_BLOCK_SIZE, "file.block-size", SIZE, NULL, HONOURED)
OPTION(FILE_SUFFIX_INCLUDE_COMPRESSION, "file.suffix.include.compression", FLAG, "false", HONOURED)
OPTION(DATA_FILE_PREFIX, "data-file.prefix", TEXT, "data-", HONOURED)
OPTION(DATA_FILE_THIN_MODE, "data-file.thin-mode", FLAG, "false", HONOURED)
OPTION(TARGET_FILE_SIZE, "target-file-size", SIZE, NULL, HONOURED)
OPTION(TARGET_FILE_ROW_NUM, "target-file-row-num", LONG, "9223372036854775807", HONOURED)
OPTION(WRITE_BUFFER_SIZE, "write-buffer-size", SIZE, "256 mb", HONOURED)
OPTION(METADATA_STATS_MODE, "metadata.stats-mode", TEXT, "truncate(16)", HONOURED)
OPTION(METADATA_STATS_MODE_PER_LEVEL, "metadata.stats-mode.per.level", MAP, NULL, HONOURED)
OPTION(METADATA_STATS_DENSE_STORE, "metadata.stats-dense-store", FLAG, "true", HONOURED)
OPTION(METADATA_STATS_KEEP_FIRST_N_COLUMNS, "metadata.stats-keep-first-n-columns", INT, "-1",
       HONOURED)
OPTION(DATA_FILE_EXTERNAL_PATHS, "data-file.external-paths", TEXT, NULL,
       REFUSED(PM_EXPIRING | PM_REMOVING_ORPHANS, "deleting files in external paths"))
OPTION(DATA_FILE_EXTERNAL_PATHS_STRATEGY, "data-file.external-paths.strategy", WORD, "none",
       REFUSED(PM_WRITING, "writing to external paths"),
       .words = "none specific-fs round-robin entropy-inject weight-robin")
OPTION(DATA_FILE_EXTERNAL_PATHS_SPECIFIC_FS, "data-file.external-paths.specific-fs", TEXT, NULL,
       SERVES("data-file.external-paths.strategy"))
OPTION(DATA_FILE_EXTERNAL_PATHS_WEIGHTS, "data-file.external-paths.weights", TEXT, NULL,
       SERVES("data-file.external-paths.strategy"))
OPTION(VARIANT_SHREDDING_SCHEMA, "variant.shreddingSchema", TEXT, NULL, IGNORED(SHREDDING),
       OLD_KEYS("parquet.variant.shreddingSchema"))
OPTION(VARIANT_INFER_SHREDDING_SCHEMA, "variant.inferShreddingSchema", FLAG, "false",
       IGNORED(SHREDDING))
OPTION(VARIANT_SHREDDING_INFERENCE_MODE, "variant.shredding.inferenceMode", WORD, "per-file",
       IGNORED(SHREDDING), .words = "per-file adaptive")
OPTION(VARIANT_SHREDDING_MAX_SCHEMA_WIDTH, "variant.shredding.maxSchemaWidth", INT, "300",
       IGNORED(SHREDDING))
OPTION(VARIANT_SHREDDING_MAX_SCHEMA_DEPTH, "variant.shredding.maxSchemaDepth", INT, "50",
       IGNORED(SHREDDING))
OPTION(VARIANT_SHREDDING_MIN_FIELD_CARDINALITY_RATIO, "variant.shredding.minFieldCardinalityRatio",
       REAL, "0.1", IGNORED(SHREDDING))
OPTION(VARIANT_SHREDDING_MAX_INFER_BUFFER_ROW, "variant.shredding.maxInferBufferRow", INT, "4096",
       IGNORED(SHREDDING))
OPTION(VARIANT_SHREDDING_ADAPTIVE_MAX_INFER_BUFFER_ROW,
       "variant.shredding.adaptive.maxInferBufferRow", INT, "256", IGNORED(SHREDDING))
OPTION(VARIANT_SHREDDING_ADAPTIVE_RETENTION_RATIO, "variant.shredding.adaptive.retentionRatio",
       REAL, "0.05", IGNORED(SHREDDING))
OPTION(PARTITION_TIMESTAMP_FORMAT_STRICT, "partition.timestamp-format.strict", FLAG, "false",
       REFUSED(PM_WRITING, "checking partition values against a time format"),
       .traits = PM_CASE_BY_CASE)

/* ---- File formats ---- */

/* Java hands a file format every key that starts with the format's name and a dot, in any letter
 * case. A key with a star stands for all matching keys that no earlier row names. */
OPTION(PARQUET_CRYPTO_ANY, "parquet.crypto.*", TEXT, NULL,
       REFUSED(PM_WRITING, "encrypting Parquet files"), .traits = PM_ENCRYPTS)
OPTION(PARQUET_ENCRYPTION_ANY, "parquet.encryption.*", TEXT, NULL,
       REFUSED(PM_WRITING, "encrypting Parquet files"), .traits = PM_ENCRYPTS)
OPTION(PARQUET_ENABLE_DICTIONARY, "parquet.enable.dictionary", FLAG, "true", HONOURED)
OPTION(PARQUET_COMPRESSION, "parquet.compression", TEXT, NULL, HONOURED)
OPTION(PARQUET_COMPRESSION_CODEC_ZSTD_LEVEL, "parquet.compression.codec.zstd.level", INT, NULL,
       HONOURED)
OPTION(PARQUET_BLOCK_SIZE, "parquet.block.size", SIZE, "128 mb", HONOURED)
OPTION(PARQUET_BLOCK_ROW_COUNT_LIMIT, "parquet.block.row.count.limit", LONG, "2147483647", HONOURED)
OPTION(PARQUET_PAGE_SIZE, "parquet.page.size", SIZE, "1 mb", HONOURED)
OPTION(PARQUET_DICTIONARY_PAGE_SIZE, "parquet.dictionary.page.size", SIZE, "1 mb", HONOURED)
OPTION(PARQUET_PAGE_ROW_COUNT_LIMIT, "parquet.page.row.count.limit", LONG, "20000", HONOURED)
OPTION(PARQUET_BLOOM_FILTER_ENABLED, "parquet.bloom.filter.enabled", FLAG, "false", HONOURED)
OPTION(PARQUET_BLOOM_FILTER_MAX_BYTES, "parquet.bloom.filter.max.bytes", SIZE, "1 mb", HONOURED)
OPTION(PARQUET_COLUMN_DICTIONARY, "parquet.enable.dictionary#*", FLAG, NULL, HONOURED)
OPTION(PARQUET_COLUMN_COMPRESSION, "parquet.compression#*", TEXT, NULL, HONOURED)
OPTION(PARQUET_COLUMN_BLOOM_FILTER, "parquet.bloom.filter.enabled#*", FLAG, NULL, HONOURED)
OPTION(PARQUET_ANY, "parquet.*", TEXT, NULL, IGNORED(ENCODING))
OPTION(ORC_ENCRYPT_ANY, "orc.encrypt*", TEXT, NULL, REFUSED(PM_WRITING, "encrypting ORC files"),
       .traits = PM_ENCRYPTS)
OPTION(ORC_MASK_ANY, "orc.mask*", TEXT, NULL, REFUSED(PM_WRITING, "encrypting ORC files"),
       .traits = PM_ENCRYPTS)
OPTION(ORC_KEY_PROVIDER, "orc.key.provider", TEXT, NULL, SERVES("orc.encrypt"))
OPTION(ORC_COMPRESS, "orc.compress", TEXT, NULL, HONOURED)
OPTION(ORC_COMPRESSION_ZSTD_LEVEL, "orc.compression.zstd.level", LONG, NULL, HONOURED)
OPTION(ORC_COMPRESS_SIZE, "orc.compress.size", LONG, NULL, HONOURED)
OPTION(ORC_ROW_INDEX_STRIDE, "orc.row.index.stride", LONG, NULL, HONOURED)
OPTION(ORC_STRIPE_SIZE, "orc.stripe.size", SIZE, NULL, HONOURED)
OPTION(ORC_TIMESTAMP_LTZ_LEGACY_TYPE, "orc.timestamp-ltz.legacy.type", FLAG, "true",
       IGNORED("It says whether Java shifts instants by its own time zone. We do as Java does in "
               "UTC, where both settings agree."))
OPTION(ORC_FORCE_POSITIONAL_EVOLUTION, "orc.force.positional.evolution", FLAG, "false",
       REFUSED(PM_READING, "finding the columns of ORC files by position"))
OPTION(ORC_ANY, "orc.*", TEXT, NULL, IGNORED(ENCODING))
OPTION(AVRO_CODEC, "avro.codec", TEXT, NULL, HONOURED)
OPTION(AVRO_ANY, "avro.*", TEXT, NULL, IGNORED(ENCODING))
OPTION(MOSAIC_NUM_BUCKETS, "mosaic.num-buckets", INT, NULL, HONOURED)
OPTION(MOSAIC_STATS_COLUMNS, "mosaic.stats-columns", TEXT, NULL, HONOURED)
OPTION(MOSAIC_ANY, "mosaic.*", TEXT, NULL, IGNORED(ENCODING))

/* ---- Indexes ---- */

OPTION(FILE_INDEX_READ_ENABLED, "file-index.read.enabled", FLAG, "true", HONOURED)
OPTION(FILE_INDEX_IN_MANIFEST_THRESHOLD, "file-index.in-manifest-threshold", SIZE, "500 bytes",
       HONOURED)
OPTION(FILE_INDEX_BLOOM_FILTER_COLUMNS, "file-index.bloom-filter.columns", TEXT, NULL, HONOURED)
OPTION(FILE_INDEX_BITMAP_COLUMNS, "file-index.bitmap.columns", TEXT, NULL, HONOURED)
OPTION(FILE_INDEX_BSI_COLUMNS, "file-index.bsi.columns", TEXT, NULL, HONOURED)
OPTION(FILE_INDEX_RANGE_BITMAP_COLUMNS, "file-index.range-bitmap.columns", TEXT, NULL, HONOURED)
OPTION(FILE_INDEX_OTHER_COLUMNS, "file-index.*.columns", TEXT, NULL,
       REFUSED(PM_WRITING, "this kind of file index"))
OPTION(FILE_INDEX_BLOOM_FILTER_ITEMS, "file-index.bloom-filter.*.items", INT, "1000000", HONOURED)
OPTION(FILE_INDEX_BLOOM_FILTER_FPP, "file-index.bloom-filter.*.fpp", REAL, "0.1", HONOURED)
OPTION(FILE_INDEX_BITMAP_VERSION, "file-index.bitmap.*.version", INT, "2", HONOURED)
OPTION(FILE_INDEX_BITMAP_BLOCK_SIZE, "file-index.bitmap.*.index-block-size", SIZE, "16 kb",
       HONOURED)
OPTION(FILE_INDEX_RANGE_BITMAP_CHUNK_SIZE, "file-index.range-bitmap.*.chunk-size", SIZE, "16 kb",
       HONOURED)
OPTION(FILE_INDEX_ANY, "file-index.*", TEXT, NULL,
       IGNORED("None of Java's four kinds of file index reads any other key."))
OPTION(PK_BITMAP_INDEX_COLUMNS, "pk-bitmap.index.columns", TEXT, NULL,
       REFUSED(PM_WRITING | PM_STORING, "keeping a primary-key index"))
OPTION(PK_BTREE_INDEX_COLUMNS, "pk-btree.index.columns", TEXT, NULL,
       REFUSED(PM_WRITING | PM_STORING, "keeping a primary-key index"))
OPTION(PK_FULL_TEXT_INDEX_COLUMNS, "pk-full-text.index.columns", TEXT, NULL,
       REFUSED(PM_WRITING | PM_STORING, "keeping a primary-key index"))
OPTION(PK_VECTOR_INDEX_COLUMNS, "pk-vector.index.columns", TEXT, NULL,
       REFUSED(PM_WRITING | PM_STORING, "keeping a primary-key index"))
OPTION(PK_MULTIVALUE_INDEX_COLUMNS, "pk-multivalue.index.columns", TEXT, NULL,
       REFUSED(PM_WRITING | PM_STORING, "keeping a primary-key index"))
OPTION(PK_FM_INDEX_COLUMNS, "pk-fm.index.columns", TEXT, NULL,
       REFUSED(PM_WRITING | PM_STORING, "keeping a primary-key index"))
OPTION(GLOBAL_INDEX_EXTERNAL_PATH, "global-index.external-path", TEXT, NULL,
       IGNORED(GLOBAL_INDEXES))
OPTION(GLOBAL_INDEX_COLUMN_UPDATE_ACTION, "global-index.column-update-action", WORD, "throw_error",
       IGNORED(GLOBAL_INDEXES), .words = "throw_error drop_partition_index ignore")
OPTION(GLOBAL_INDEX_ROW_COUNT_PER_SHARD, "global-index.row-count-per-shard", LONG, "100000",
       IGNORED(GLOBAL_INDEXES))
OPTION(GLOBAL_INDEX_BUILD_MAX_SHARD, "global-index.build.max-shard", INT, "32",
       IGNORED(GLOBAL_INDEXES))
OPTION(GLOBAL_INDEX_BUILD_MAX_PARALLELISM, "global-index.build.max-parallelism", INT, "4096",
       IGNORED(GLOBAL_INDEXES))
OPTION(GLOBAL_INDEX_QUERY_IN_READER_ENABLED, "global-index.query-in-reader.enabled", FLAG, "false",
       IGNORED(GLOBAL_INDEXES))
OPTION(GLOBAL_INDEX_ENABLED, "global-index.enabled", FLAG, "true", IGNORED(GLOBAL_INDEXES))
OPTION(GLOBAL_INDEX_SEARCH_MODE, "global-index.search-mode", WORD, NULL, IGNORED(GLOBAL_INDEXES),
       .words = "fast full detail")
OPTION(SCALAR_INDEX_SEARCH_MODE, "scalar-index.search-mode", WORD, "fast", IGNORED(GLOBAL_INDEXES),
       .words = "fast full detail")
OPTION(VECTOR_INDEX_SEARCH_MODE, "vector-index.search-mode", WORD, "fast", IGNORED(GLOBAL_INDEXES),
       .words = "fast full detail")
OPTION(FULL_TEXT_INDEX_SEARCH_MODE, "full-text-index.search-mode", WORD, "fast",
       IGNORED(GLOBAL_INDEXES), .words = "fast full detail")
OPTION(GLOBAL_INDEX_FILTER_REFINE_FROM_DATA, "global-index.filter.refine-from-data", FLAG, "false",
       IGNORED(GLOBAL_INDEXES))
OPTION(GLOBAL_INDEX_THREAD_NUM, "global-index.thread-num", INT, "32", IGNORED(GLOBAL_INDEXES))
OPTION(VECTOR_SEARCH_DISTRIBUTE_ENABLED, "vector-search.distribute.enabled", FLAG, "false",
       IGNORED(GLOBAL_INDEXES))
OPTION(VECTOR_SEARCH_LATERAL_JOIN_BATCH_SIZE, "vector-search.lateral-join.batch-size", INT, "256",
       IGNORED(GLOBAL_INDEXES))

/* ---- Data evolution, blobs and vectors ---- */

OPTION(DATA_EVOLUTION_ENABLED, "data-evolution.enabled", FLAG, "false",
       REFUSED(PM_WRITING, "writing with data evolution"),
       .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(DATA_EVOLUTION_NESTED_FIELD_ENABLED, "data-evolution.nested-field.enabled", FLAG, "false",
       HONOURED, .traits = PM_DEFINES_LAYOUT)
OPTION(DATA_EVOLUTION_ROW_SIDECAR_MAX_SELECTED_ROWS, "data-evolution.row-sidecar.max-selected-rows",
       LONG, "4096",
       IGNORED("It says when Java reads a second copy of the same rows. We read the data files."))
OPTION(DATA_EVOLUTION_ROW_SIDECAR_MAX_SELECTION_RATIO,
       "data-evolution.row-sidecar.max-selection-ratio", REAL, "0.05",
       IGNORED("It says when Java reads a second copy of the same rows. We read the data files."))
OPTION(DATA_EVOLUTION_WRITE_COLS_OPTIMIZATION_ENABLED,
       "data-evolution.write-cols-optimization.enabled", FLAG, "false", HONOURED)
OPTION(DATA_EVOLUTION_REASSIGN_SKIP_CONTIGUOUS_ROW_COUNT,
       "data-evolution.reassign.skip-contiguous-row-count", LONG, "20000000000",
       IGNORED(EVOLVING_WRITES))
OPTION(DATA_EVOLUTION_ROW_ID_CONFLICT_REWRITE_MAX_SIZE,
       "data-evolution.row-id-conflict-rewrite.max-size", SIZE, "256 mb", IGNORED(EVOLVING_WRITES))
OPTION(DATA_EVOLUTION_ROW_SIDECAR_ENABLED, "data-evolution.row-sidecar.enabled", FLAG, "false",
       IGNORED(EVOLVING_WRITES))
OPTION(DATA_EVOLUTION_MERGE_INTO_FILE_PRUNING, "data-evolution.merge-into.file-pruning", FLAG,
       "true", IGNORED(EVOLVING_WRITES))
OPTION(DATA_EVOLUTION_MERGE_INTO_SOURCE_PERSIST, "data-evolution.merge-into.source-persist", FLAG,
       "false", IGNORED(EVOLVING_WRITES))
OPTION(DATA_EVOLUTION_COMPACTION_SPLIT_LARGE_FILES, "data-evolution.compaction.split-large-files",
       FLAG, "false", IGNORED(EVOLVING_WRITES))
OPTION(DATA_EVOLUTION_COMPACTION_LARGE_FILE_RATIO, "data-evolution.compaction.large-file-ratio",
       REAL, "2.0", IGNORED(EVOLVING_WRITES))
OPTION(DATA_EVOLUTION_COMPACTION_REWRITE_ROW_IDS, "data-evolution.compaction.rewrite-row-ids", FLAG,
       "false", IGNORED(EVOLVING_WRITES))
OPTION(BLOB_FIELD, "blob-field", TEXT, NULL, REFUSED(PM_WRITING, "writing blobs"),
       .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(BLOB_DESCRIPTOR_FIELD, "blob-descriptor-field", TEXT, NULL,
       REFUSED(PM_WRITING, "writing blobs"), OLD_KEYS("blob.stored-descriptor-fields"),
       .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(BLOB_VIEW_FIELD, "blob-view-field", TEXT, NULL, REFUSED(PM_WRITING, "writing blobs"),
       .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(VIDEO_FRAME_FIELD, "video-frame-field", TEXT, NULL,
       REFUSED(PM_WRITING | PM_STORING, "writing video frames"),
       .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(BLOB_AS_DESCRIPTOR, "blob-as-descriptor", FLAG, "false",
       REFUSED(PM_READING, "reading blobs as descriptors"))
OPTION(BLOB_VIEW_RESOLVE_ENABLED, "blob-view.resolve.enabled", FLAG, "true",
       IGNORED("It says how a column under blob-view-field is read, and reading one is refused."))
OPTION(VECTOR_FIELD, "vector-field", TEXT, NULL, REFUSED(PM_WRITING, "writing vector files"),
       .traits = PM_DEFINES_LAYOUT)
OPTION(VECTOR_FILE_FORMAT, "vector.file.format", TEXT, NULL,
       REFUSED(PM_WRITING | PM_STORING, "writing vector files"))
OPTION(BLOB_TARGET_FILE_SIZE, "blob.target-file-size", SIZE, NULL, IGNORED(BLOB_WRITES))
OPTION(BLOB_COPY_BUFFER_SIZE, "blob.copy-buffer-size", SIZE, "4 kb", IGNORED(BLOB_WRITES))
OPTION(BLOB_COMPACTION_ENABLED, "blob-compaction.enabled", FLAG, "false", IGNORED(BLOB_WRITES))
OPTION(BLOB_DESCRIPTOR_SOURCE_TABLE, "blob-descriptor.source-table", TEXT, NULL,
       IGNORED(BLOB_WRITES))
OPTION(BLOB_WRITE_NULL_ON_MISSING_FILE, "blob-write-null-on-missing-file", FLAG, "false",
       IGNORED(BLOB_WRITES))
OPTION(BLOB_WRITE_NULL_ON_FETCH_FAILURE, "blob-write-null-on-fetch-failure", FLAG, "false",
       IGNORED(BLOB_WRITES))
OPTION(VECTOR_TARGET_FILE_SIZE, "vector.target-file-size", SIZE, NULL, IGNORED(BLOB_WRITES))

/* ---- Format tables ---- */

OPTION(FORMAT_TABLE_PARTITION_PATH_ONLY_VALUE, "format-table.partition-path-only-value", FLAG,
       "false", REFUSED(PM_READING, "a format table whose folders lack the keys"),
       .traits = PM_CASE_BY_CASE)
OPTION(FORMAT_TABLE_IMPLEMENTATION, "format-table.implementation", WORD, "paimon",
       IGNORED("It chooses whose code reads a format table's files in Spark."),
       .words = "paimon engine")
OPTION(FORMAT_TABLE_FILE_COMPRESSION, "format-table.file.compression", TEXT, NULL,
       IGNORED(FORMAT_TABLE_WRITES), OLD_KEYS("file.compression"))
OPTION(FORMAT_TABLE_COMMIT_HIVE_SYNC_URL, "format-table.commit-hive-sync-url", TEXT, NULL,
       IGNORED(FORMAT_TABLE_WRITES))
OPTION(FORMAT_TABLE_COMMIT_CLEANUP_THREAD_NUM, "format-table.commit.cleanup-thread-num", INT, "64",
       IGNORED(FORMAT_TABLE_WRITES))
OPTION(FORMAT_TABLE_COMMIT_PUBLISH_THREAD_NUM, "format-table.commit.publish-thread-num", INT, "64",
       IGNORED(FORMAT_TABLE_WRITES))

/* ---- Commits and manifests ---- */

OPTION(WRITE_ONLY, "write-only", FLAG, "false", HONOURED, OLD_KEYS("write.compaction-skip"))
OPTION(DYNAMIC_PARTITION_OVERWRITE, "dynamic-partition-overwrite", FLAG, "true", HONOURED)
OPTION(OVERWRITE_UPGRADE, "overwrite-upgrade", FLAG, "true", HONOURED)
OPTION(WRITE_SEQUENCE_NUMBER_INIT_MODE, "write.sequence-number-init-mode", WORD, "scan", HONOURED,
       .words = "scan snapshot")
OPTION(COMMIT_MAX_RETRIES, "commit.max-retries", INT, "10", HONOURED)
OPTION(COMMIT_TIMEOUT, "commit.timeout", DURATION, NULL, HONOURED)
OPTION(COMMIT_MIN_RETRY_WAIT, "commit.min-retry-wait", DURATION, "10 ms", HONOURED)
OPTION(COMMIT_MAX_RETRY_WAIT, "commit.max-retry-wait", DURATION, "10 s", HONOURED)
OPTION(COMMIT_USER_PREFIX, "commit.user-prefix", TEXT, NULL, HONOURED)
OPTION(COMMIT_FORCE_CREATE_SNAPSHOT, "commit.force-create-snapshot", FLAG, "false", HONOURED)
OPTION(SNAPSHOT_IGNORE_EMPTY_COMMIT, "snapshot.ignore-empty-commit", FLAG, NULL, HONOURED)
OPTION(COMMIT_LAST_SAFE_SNAPSHOT, "commit.last-safe-snapshot", LONG, NULL, HONOURED,
       OLD_KEYS("commit.strict-mode.last-safe-snapshot"))
OPTION(COMMIT_STRICT_MODE_ENABLED, "commit.strict-mode.enabled", FLAG, "true", HONOURED)
OPTION(COMMIT_DISCARD_DUPLICATE_FILES, "commit.discard-duplicate-files", FLAG, "false",
       IGNORED("It makes Java drop files that are committed twice. We fail such a commit."))
OPTION(COMMIT_CALLBACKS, "commit.callbacks", TEXT, NULL,
       REFUSED(PM_WRITING, "running commit callbacks"))
OPTION(COMMIT_CALLBACK_ANY_PARAM, "commit.callback.*.param", TEXT, NULL, SERVES("commit.callbacks"))
OPTION(COMMIT_CALLBACK_ANY, "commit.callback.*", TEXT, NULL, SERVES("commit.callbacks"))
OPTION(VISIBILITY_CALLBACK_ENABLED, "visibility-callback.enabled", FLAG, "false",
       REFUSED(PM_WRITING, "waiting for another job to make a commit's rows visible"),
       .traits = PM_CASE_BY_CASE)
OPTION(VISIBILITY_CALLBACK_TIMEOUT, "visibility-callback.timeout", DURATION, "30 min",
       SERVES("visibility-callback.enabled"))
OPTION(VISIBILITY_CALLBACK_CHECK_INTERVAL, "visibility-callback.check-interval", DURATION, "10 s",
       SERVES("visibility-callback.enabled"))
/* Paimon 2.1 dropped this option, so `words` will not grow. Older tables still have it. */
OPTION(MANIFEST_FORMAT, "manifest.format", WORD, "avro", HONOURED, .words = "avro orc parquet",
       .traits = PM_DEFINES_LAYOUT | PM_IMMUTABLE)
OPTION(MANIFEST_COMPRESSION, "manifest.compression", TEXT, "zstd", HONOURED)
OPTION(MANIFEST_TARGET_FILE_SIZE, "manifest.target-file-size", SIZE, "8 mb", HONOURED)
OPTION(MANIFEST_MERGE_MIN_COUNT, "manifest.merge-min-count", INT, "30", HONOURED)
OPTION(MANIFEST_MERGE_SKIP_ON_WRITE_ONLY, "manifest.merge.skip-on-write-only", FLAG, "false",
       HONOURED)
OPTION(MANIFEST_FULL_COMPACTION_THRESHOLD_SIZE, "manifest.full-compaction-threshold-size", SIZE,
       "16 mb", IGNORED(MANIFEST_TUNING))
OPTION(MANIFEST_MERGE_OPTIMIZE_ENABLED, "manifest.merge-optimize.enabled", FLAG, "true",
       IGNORED(MANIFEST_TUNING))
OPTION(MANIFEST_DELETE_FILE_DROP_STATS, "manifest.delete-file-drop-stats", FLAG, "false",
       IGNORED(MANIFEST_TUNING))
OPTION(MANIFEST_SIDECAR_ENABLED, "manifest.sidecar.enabled", FLAG, NULL, IGNORED(MANIFEST_TUNING))
OPTION(MANIFEST_SORT_ENABLED, "manifest-sort.enabled", FLAG, "false", IGNORED(MANIFEST_TUNING))
OPTION(MANIFEST_SORT_PARTITION_FIELD, "manifest-sort.partition-field", TEXT, NULL,
       IGNORED(MANIFEST_TUNING))
OPTION(MANIFEST_SORT_MAX_REWRITE_SIZE, "manifest-sort.max-rewrite-size", SIZE, "256 mb",
       IGNORED(MANIFEST_TUNING))

/* ---- Notifying other systems of a commit ---- */

OPTION(METASTORE_PARTITIONED_TABLE, "metastore.partitioned-table", FLAG, "false",
       REFUSED(PM_WRITING, "keeping partitions in a metastore"))
OPTION(PARTITION_IDLE_TIME_TO_REPORT_STATISTIC, "partition.idle-time-to-report-statistic", DURATION,
       "0 ms", SERVES("metastore.partitioned-table"))
OPTION(METADATA_ICEBERG_STORAGE, "metadata.iceberg.storage", TEXT, "disabled",
       REFUSED(PM_WRITING | PM_UPKEEP, "keeping Iceberg metadata"))
OPTION(METADATA_ICEBERG_ANY, "metadata.iceberg.*", TEXT, NULL, SERVES("metadata.iceberg.storage"))
OPTION(PARTITION_END_INPUT_TO_DONE, "partition.end-input-to-done", FLAG, "false",
       REFUSED(PM_WRITING, "marking partitions as done"), .traits = PM_CASE_BY_CASE)
OPTION(PARTITION_MARK_DONE_ACTION, "partition.mark-done-action", TEXT, "success-file",
       IGNORED(MARKING_DONE))
OPTION(PARTITION_MARK_DONE_ACTION_CUSTOM_CLASS, "partition.mark-done-action.custom.class", TEXT,
       NULL, IGNORED(MARKING_DONE))
OPTION(PARTITION_MARK_DONE_ACTION_HTTP_URL, "partition.mark-done-action.http.url", TEXT, NULL,
       IGNORED(MARKING_DONE))
OPTION(PARTITION_MARK_DONE_ACTION_HTTP_PARAMS, "partition.mark-done-action.http.params", TEXT, NULL,
       IGNORED(MARKING_DONE))

/* ---- Compaction ---- */

OPTION(NUM_LEVELS, "num-levels", INT, NULL, HONOURED)
OPTION(NUM_SORTED_RUN_COMPACTION_TRIGGER, "num-sorted-run.compaction-trigger", INT, "5", HONOURED)
OPTION(COMPACTION_MAX_SIZE_AMPLIFICATION_PERCENT, "compaction.max-size-amplification-percent", INT,
       "200", HONOURED)
OPTION(COMPACTION_SIZE_RATIO, "compaction.size-ratio", INT, "1", HONOURED)
OPTION(COMPACTION_FORCE_UP_LEVEL_0, "compaction.force-up-level-0", FLAG, "false", HONOURED)
OPTION(COMPACTION_FORCE_REWRITE_ALL_FILES, "compaction.force-rewrite-all-files", FLAG, "false",
       HONOURED)
OPTION(COMPACTION_SMALL_FILE_RATIO, "compaction.small-file-ratio", REAL, "0.7", HONOURED)
OPTION(COMPACTION_DELETE_RATIO_THRESHOLD, "compaction.delete-ratio-threshold", REAL, "0.2",
       HONOURED)
OPTION(COMPACTION_MIN_FILE_NUM, "compaction.min.file-num", INT, "5", HONOURED)
OPTION(COMPACTION_OFFPEAK_START_HOUR, "compaction.offpeak.start.hour", INT, "-1", HONOURED)
OPTION(COMPACTION_OFFPEAK_END_HOUR, "compaction.offpeak.end.hour", INT, "-1", HONOURED)
OPTION(COMPACTION_OFFPEAK_RATIO, "compaction.offpeak-ratio", INT, "0", HONOURED)
OPTION(COMPACTION_OPTIMIZATION_INTERVAL, "compaction.optimization-interval", DURATION, NULL,
       HONOURED)
OPTION(COMPACTION_TOTAL_SIZE_THRESHOLD, "compaction.total-size-threshold", SIZE, NULL, HONOURED)
OPTION(COMPACTION_INCREMENTAL_SIZE_THRESHOLD, "compaction.incremental-size-threshold", SIZE, NULL,
       HONOURED)
OPTION(FULL_COMPACTION_DELTA_COMMITS, "full-compaction.delta-commits", INT, NULL, HONOURED)
OPTION(POSTPONE_DEFAULT_BUCKET_NUM, "postpone.default-bucket-num", INT, NULL, HONOURED)
OPTION(POSTPONE_TARGET_ROW_NUM_PER_BUCKET, "postpone.target-row-num-per-bucket", LONG, NULL,
       HONOURED)
OPTION(POSTPONE_TARGET_SIZE_PER_BUCKET, "postpone.target-size-per-bucket", SIZE, "1 gb", HONOURED)
OPTION(COMMIT_FORCE_COMPACT, "commit.force-compact", FLAG, "false", IGNORED(COMPACTION_FIRST))
OPTION(NUM_SORTED_RUN_STOP_TRIGGER, "num-sorted-run.stop-trigger", INT, NULL,
       IGNORED(COMPACTION_FIRST))
OPTION(LOOKUP_WAIT, "lookup-wait", FLAG, "true", IGNORED(COMPACTION_FIRST),
       OLD_KEYS("changelog-producer.lookup-wait"))
OPTION(LOOKUP_COMPACT, "lookup-compact", WORD, "radical", IGNORED(LOOKUP_PACE),
       .words = "radical gentle")
OPTION(LOOKUP_COMPACT_MAX_INTERVAL, "lookup-compact.max-interval", INT, NULL, IGNORED(LOOKUP_PACE))
OPTION(COMPACTION_SKIP_EXPIRED_PARTITIONS, "compaction.skip-expired-partitions", FLAG, "false",
       IGNORED("It only saves the work of compacting partitions that are about to expire."))
OPTION(LOOKUP_REMOTE_FILE_ENABLED, "lookup.remote-file.enabled", FLAG, "false",
       IGNORED("It lets Java keep a look-up index beside a data file. Java builds one for a file "
               "that has none."))
OPTION(LOOKUP_REMOTE_FILE_LEVEL_THRESHOLD, "lookup.remote-file.level-threshold", INT, "-2147483648",
       IGNORED("It lets Java keep a look-up index beside a data file. Java builds one for a file "
               "that has none."))
OPTION(RECORD_LEVEL_EXPIRE_TIME, "record-level.expire-time", DURATION, NULL,
       REFUSED(PM_COMPACTING, "expiring records"))
OPTION(RECORD_LEVEL_TIME_FIELD, "record-level.time-field", TEXT, NULL,
       SERVES("record-level.expire-time"))
OPTION(POSTPONE_MERGE_ON_READ, "postpone.merge-on-read", FLAG, "false",
       REFUSED(PM_READING, "reading postponed buckets"))
OPTION(POSTPONE_BATCH_WRITE_FIXED_BUCKET, "postpone.batch-write-fixed-bucket", FLAG, "true",
       IGNORED(POSTPONE_BATCHES))
OPTION(POSTPONE_BATCH_WRITE_FIXED_BUCKET_MAX_PARALLELISM,
       "postpone.batch-write-fixed-bucket.max-parallelism", INT, "2048", IGNORED(POSTPONE_BATCHES))
OPTION(POSTPONE_BATCH_WRITE_FIXED_BUCKET_RESCALE_LOAD_FACTOR,
       "postpone.batch-write-fixed-bucket.rescale-load-factor", INT, "32",
       IGNORED(POSTPONE_BATCHES))
OPTION(CLUSTERING_INCREMENTAL, "clustering.incremental", FLAG, "false",
       REFUSED(PM_COMPACTING, "clustering files"))
OPTION(ZORDER_VAR_LENGTH_CONTRIBUTION, "zorder.var-length-contribution", INT, "8",
       IGNORED(CLUSTERING))
OPTION(SORT_COMPACTION_RANGE_STRATEGY, "sort-compaction.range-strategy", WORD, "size",
       IGNORED(CLUSTERING), .words = "size quantity")
OPTION(SORT_COMPACTION_LOCAL_SAMPLE_MAGNIFICATION, "sort-compaction.local-sample.magnification",
       INT, "1000", IGNORED(CLUSTERING))
OPTION(CLUSTERING_COLUMNS, "clustering.columns", TEXT, NULL, IGNORED(CLUSTERING),
       OLD_KEYS("sink.clustering.by-columns"))
OPTION(CLUSTERING_STRATEGY, "clustering.strategy", TEXT, "auto", IGNORED(CLUSTERING),
       OLD_KEYS("sink.clustering.strategy"))
OPTION(CLUSTERING_HISTORY_PARTITION_LIMIT, "clustering.history-partition.limit", INT, "5",
       IGNORED(CLUSTERING))
OPTION(CLUSTERING_HISTORY_PARTITION_IDLE_TO_FULL_SORT,
       "clustering.history-partition.idle-to-full-sort", DURATION, NULL, IGNORED(CLUSTERING))
OPTION(CLUSTERING_INCREMENTAL_OPTIMIZE_WRITE, "clustering.incremental.optimize-write", FLAG,
       "false", IGNORED(CLUSTERING))
OPTION(CLUSTERING_INCREMENTAL_MODE, "clustering.incremental.mode", WORD, "global-sort",
       IGNORED(CLUSTERING), .words = "global-sort local-sort")

/* ---- Expiry and tags ---- */

OPTION(SNAPSHOT_NUM_RETAINED_MIN, "snapshot.num-retained.min", INT, "10", HONOURED)
OPTION(SNAPSHOT_NUM_RETAINED_MAX, "snapshot.num-retained.max", INT, "2147483647", HONOURED)
OPTION(SNAPSHOT_TIME_RETAINED, "snapshot.time-retained", DURATION, "1 h", HONOURED)
OPTION(SNAPSHOT_EXPIRE_LIMIT, "snapshot.expire.limit", INT, "50", HONOURED)
OPTION(SNAPSHOT_CLEAN_EMPTY_DIRECTORIES, "snapshot.clean-empty-directories", FLAG, "false",
       HONOURED, OLD_KEYS("snapshot.expire.clean-empty-directories"))
OPTION(TAG_DEFAULT_TIME_RETAINED, "tag.default-time-retained", DURATION, NULL, HONOURED)
OPTION(TAG_TIME_EXPIRE_ENABLED, "tag.time-expire-enabled", FLAG, "true", HONOURED)
OPTION(SNAPSHOT_EXPIRE_EXECUTION_MODE, "snapshot.expire.execution-mode", WORD, "sync",
       IGNORED("It only says on which thread Java expires the same snapshots."),
       .words = "sync async")
OPTION(CHANGELOG_NUM_RETAINED_MIN, "changelog.num-retained.min", INT, NULL,
       REFUSED(PM_EXPIRING, "keeping changelog longer than snapshots"), .traits = PM_CASE_BY_CASE)
OPTION(CHANGELOG_NUM_RETAINED_MAX, "changelog.num-retained.max", INT, NULL,
       REFUSED(PM_EXPIRING, "keeping changelog longer than snapshots"), .traits = PM_CASE_BY_CASE)
OPTION(CHANGELOG_TIME_RETAINED, "changelog.time-retained", DURATION, NULL,
       REFUSED(PM_EXPIRING, "keeping changelog longer than snapshots"), .traits = PM_CASE_BY_CASE)
OPTION(PARTITION_EXPIRATION_TIME, "partition.expiration-time", DURATION, NULL,
       IGNORED("Java checks it on a timer, which a short batch job does not reach. Java's "
               "long-running writers expire our partitions too."))
OPTION(END_INPUT_CHECK_PARTITION_EXPIRE, "end-input.check-partition-expire", FLAG, "false",
       REFUSED(PM_WRITING, "expiring partitions at each commit"), .traits = PM_CASE_BY_CASE)
OPTION(PARTITION_EXPIRATION_CHECK_INTERVAL, "partition.expiration-check-interval", DURATION, "1 h",
       REFUSED(PM_WRITING, "expiring partitions at each commit"), .traits = PM_CASE_BY_CASE)
OPTION(PARTITION_EXPIRATION_STRATEGY, "partition.expiration-strategy", TEXT, "values-time",
       IGNORED(PARTITION_EXPIRY))
OPTION(PARTITION_EXPIRATION_MAX_NUM, "partition.expiration-max-num", INT, "100",
       IGNORED(PARTITION_EXPIRY))
OPTION(PARTITION_EXPIRATION_BATCH_SIZE, "partition.expiration-batch-size", INT, NULL,
       IGNORED(PARTITION_EXPIRY))
OPTION(PARTITION_TIMESTAMP_FORMATTER, "partition.timestamp-formatter", TEXT, NULL,
       IGNORED(PARTITION_EXPIRY))
OPTION(PARTITION_TIMESTAMP_PATTERN, "partition.timestamp-pattern", TEXT, NULL,
       IGNORED(PARTITION_EXPIRY))
OPTION(TAG_AUTOMATIC_CREATION, "tag.automatic-creation", WORD, "none",
       REFUSED(PM_EXPIRING, "expiring snapshots that may be due an automatic tag"),
       .words = "none process-time watermark batch")
OPTION(TAG_CREATION_PERIOD, "tag.creation-period", WORD, "daily", IGNORED(AUTOMATIC_TAGS),
       .words = "daily hourly two-hours")
OPTION(TAG_CREATION_DELAY, "tag.creation-delay", DURATION, "0 ms", IGNORED(AUTOMATIC_TAGS))
OPTION(TAG_PERIOD_FORMATTER, "tag.period-formatter", WORD, "with_dashes", IGNORED(AUTOMATIC_TAGS),
       .words = "with_dashes without_dashes without_dashes_and_spaces")
OPTION(TAG_CREATION_PERIOD_DURATION, "tag.creation-period-duration", DURATION, NULL,
       IGNORED(AUTOMATIC_TAGS))
OPTION(TAG_NUM_RETAINED_MAX, "tag.num-retained-max", INT, NULL, IGNORED(AUTOMATIC_TAGS))
OPTION(TAG_AUTOMATIC_COMPLETION, "tag.automatic-completion", FLAG, "false", IGNORED(AUTOMATIC_TAGS))
OPTION(TAG_BATCH_CUSTOMIZED_NAME, "tag.batch.customized-name", TEXT, NULL, IGNORED(AUTOMATIC_TAGS))
OPTION(SNAPSHOT_WATERMARK_IDLE_TIMEOUT, "snapshot.watermark-idle-timeout", DURATION, NULL,
       IGNORED(AUTOMATIC_TAGS))
OPTION(SINK_WATERMARK_TIME_ZONE, "sink.watermark-time-zone", TEXT, "UTC", IGNORED(AUTOMATIC_TAGS))
OPTION(SINK_PROCESS_TIME_ZONE, "sink.process-time-zone", TEXT, NULL, IGNORED(AUTOMATIC_TAGS))
OPTION(TAG_CREATE_SUCCESS_FILE, "tag.create-success-file", FLAG, "false",
       REFUSED(PM_TAGGING, "marking a tag with a success file"))
OPTION(TAG_CALLBACKS, "tag.callbacks", TEXT, NULL, REFUSED(PM_UPKEEP, "running tag callbacks"))
OPTION(TAG_CALLBACK_ANY_PARAM, "tag.callback.*.param", TEXT, NULL, SERVES("tag.callbacks"))
OPTION(TAG_CALLBACK_ANY, "tag.callback.*", TEXT, NULL, SERVES("tag.callbacks"))
OPTION(METASTORE_TAG_TO_PARTITION, "metastore.tag-to-partition", TEXT, NULL,
       REFUSED(PM_UPKEEP, "keeping tags as partitions in a metastore"))
OPTION(METASTORE_TAG_TO_PARTITION_PREVIEW, "metastore.tag-to-partition.preview", WORD, "none",
       SERVES("metastore.tag-to-partition"), .words = "none process-time watermark batch")

/* ---- Java's own resources ---- */

OPTION(SORT_ENGINE, "sort-engine", WORD, "loser-tree", IGNORED(JAVA_RESOURCES),
       .words = "min-heap loser-tree")
OPTION(SORT_SPILL_THRESHOLD, "sort-spill-threshold", INT, NULL, IGNORED(JAVA_RESOURCES))
OPTION(SORT_SPILL_BUFFER_SIZE, "sort-spill-buffer-size", SIZE, "64 mb", IGNORED(JAVA_RESOURCES))
OPTION(SPILL_COMPRESSION, "spill-compression", TEXT, "zstd", IGNORED(JAVA_RESOURCES))
OPTION(SPILL_COMPRESSION_ZSTD_LEVEL, "spill-compression.zstd-level", INT, "1",
       IGNORED(JAVA_RESOURCES))
OPTION(WRITE_BUFFER_SPILL_MAX_DISK_SIZE, "write-buffer-spill.max-disk-size", SIZE,
       "9223372036854775807 bytes", IGNORED(JAVA_RESOURCES))
OPTION(WRITE_BUFFER_SPILLABLE, "write-buffer-spillable", FLAG, "true", IGNORED(JAVA_RESOURCES))
OPTION(WRITE_BUFFER_FOR_APPEND, "write-buffer-for-append", FLAG, "false", IGNORED(JAVA_RESOURCES))
OPTION(WRITE_MAX_WRITERS_TO_SPILL, "write-max-writers-to-spill", INT, "10", IGNORED(JAVA_RESOURCES))
OPTION(LOCAL_SORT_MAX_NUM_FILE_HANDLES, "local-sort.max-num-file-handles", INT, "128",
       IGNORED(JAVA_RESOURCES))
OPTION(PAGE_SIZE, "page-size", SIZE, "64 kb", IGNORED(JAVA_RESOURCES))
OPTION(CACHE_PAGE_SIZE, "cache-page-size", SIZE, "64 kb", IGNORED(JAVA_RESOURCES))
OPTION(COMPACTION_FILE_NUM_LIMIT, "compaction.file-num-limit", INT, "100000",
       IGNORED(JAVA_RESOURCES))
OPTION(SCAN_MANIFEST_PARALLELISM, "scan.manifest.parallelism", INT, NULL, IGNORED(JAVA_RESOURCES))
OPTION(FORMAT_TABLE_SCAN_LIST_PARALLELISM, "format-table.scan.list-parallelism", INT, "64",
       IGNORED(JAVA_RESOURCES))
OPTION(WRITE_BATCH_SIZE, "write.batch-size", INT, "1024", IGNORED(JAVA_RESOURCES),
       OLD_KEYS("orc.write.batch-size"))
OPTION(WRITE_BATCH_MEMORY, "write.batch-memory", SIZE, "128 mb", IGNORED(JAVA_RESOURCES))
OPTION(FILE_READER_ASYNC_THRESHOLD, "file-reader-async-threshold", SIZE, "10 mb",
       IGNORED(JAVA_RESOURCES))
OPTION(FILE_OPERATION_THREAD_NUM, "file-operation.thread-num", INT, NULL, IGNORED(JAVA_RESOURCES),
       OLD_KEYS("delete-file.thread-num"))
OPTION(ASYNC_FILE_WRITE, "async-file-write", FLAG, "true", IGNORED(JAVA_RESOURCES))
OPTION(LOCAL_KV_DB_BLOCK_SIZE, "local-kv-db.block-size", SIZE, "4 kb", IGNORED(JAVA_RESOURCES))
OPTION(LOOKUP_HASH_LOAD_FACTOR, "lookup.hash-load-factor", REAL, "0.75", IGNORED(JAVA_RESOURCES))
OPTION(LOOKUP_CACHE_ROWS, "lookup.cache-rows", LONG, "10000", IGNORED(JAVA_RESOURCES))
OPTION(LOOKUP_CACHE_FILE_RETENTION, "lookup.cache-file-retention", DURATION, "1 h",
       IGNORED(JAVA_RESOURCES))
OPTION(LOOKUP_CACHE_MAX_DISK_SIZE, "lookup.cache-max-disk-size", SIZE, "9223372036854775807 bytes",
       IGNORED(JAVA_RESOURCES))
OPTION(LOOKUP_CACHE_SPILL_COMPRESSION, "lookup.cache-spill-compression", TEXT, "zstd",
       IGNORED(JAVA_RESOURCES))
OPTION(LOOKUP_CACHE_MAX_MEMORY_SIZE, "lookup.cache-max-memory-size", SIZE, "256 mb",
       IGNORED(JAVA_RESOURCES))
OPTION(LOOKUP_CACHE_HIGH_PRIORITY_POOL_RATIO, "lookup.cache.high-priority-pool-ratio", REAL, "0.25",
       IGNORED(JAVA_RESOURCES))
OPTION(LOOKUP_CACHE_BLOOM_FILTER_ENABLED, "lookup.cache.bloom.filter.enabled", FLAG, "true",
       IGNORED(JAVA_RESOURCES))
OPTION(LOOKUP_CACHE_BLOOM_FILTER_FPP, "lookup.cache.bloom.filter.fpp", REAL, "0.05",
       IGNORED(JAVA_RESOURCES))
OPTION(LOOKUP_MERGE_BUFFER_SIZE, "lookup.merge-buffer-size", SIZE, "8 mb", IGNORED(JAVA_RESOURCES))
OPTION(LOOKUP_MERGE_RECORDS_THRESHOLD, "lookup.merge-records-threshold", INT, "1024",
       IGNORED(JAVA_RESOURCES))
OPTION(PARTITION_SINK_STRATEGY, "partition.sink-strategy", WORD, "none",
       IGNORED("It tunes how Flink or Spark move rows between tasks, and changes no rows."),
       .words = "none hash partition_dynamic")
OPTION(LOCAL_MERGE_BUFFER_SIZE, "local-merge-buffer-size", SIZE, NULL,
       IGNORED("It tunes how Flink or Spark move rows between tasks, and changes no rows."))
OPTION(LOOKUP_CONTINUOUS_DISCOVERY_INTERVAL, "lookup.continuous.discovery-interval", DURATION, NULL,
       IGNORED(LOOKUP_JOIN))
OPTION(LOOKUP_BLOB_AS_DESCRIPTOR, "lookup.blob-as-descriptor", FLAG, "false", IGNORED(LOOKUP_JOIN))

/* ---- Flink's connector ---- */

OPTION(LOOKUP_ASYNC, "lookup.async", TEXT, NULL, IGNORED(LOOKUP_JOIN))
OPTION(LOOKUP_BOOTSTRAP_PARALLELISM, "lookup.bootstrap-parallelism", TEXT, NULL,
       IGNORED(LOOKUP_JOIN))
OPTION(LOOKUP_ASYNC_THREAD_NUMBER, "lookup.async-thread-number", TEXT, NULL, IGNORED(LOOKUP_JOIN))
OPTION(LOOKUP_CACHE, "lookup.cache", TEXT, NULL, IGNORED(LOOKUP_JOIN))
OPTION(LOOKUP_DYNAMIC_PARTITION_REFRESH_INTERVAL, "lookup.dynamic-partition.refresh-interval", TEXT,
       NULL, IGNORED(LOOKUP_JOIN))
OPTION(LOOKUP_REFRESH_ASYNC, "lookup.refresh.async", TEXT, NULL, IGNORED(LOOKUP_JOIN))
OPTION(LOOKUP_DYNAMIC_PARTITION_REFRESH_ASYNC, "lookup.dynamic-partition.refresh.async", TEXT, NULL,
       IGNORED(LOOKUP_JOIN))
OPTION(LOOKUP_REFRESH_ASYNC_PENDING_SNAPSHOT_COUNT, "lookup.refresh.async.pending-snapshot-count",
       TEXT, NULL, IGNORED(LOOKUP_JOIN))
OPTION(LOOKUP_REFRESH_TIME_PERIODS_BLACKLIST, "lookup.refresh.time-periods-blacklist", TEXT, NULL,
       IGNORED(LOOKUP_JOIN))
OPTION(LOOKUP_REFRESH_FULL_LOAD_THRESHOLD, "lookup.refresh.full-load-threshold", TEXT, NULL,
       IGNORED(LOOKUP_JOIN))
OPTION(PARTITION_IDLE_TIME_TO_DONE, "partition.idle-time-to-done", TEXT, NULL,
       IGNORED("It makes a Flink streaming job mark the partitions that it wrote itself as done."))
OPTION(PARTITION_TIME_INTERVAL, "partition.time-interval", TEXT, NULL,
       IGNORED("It makes a Flink streaming job mark the partitions that it wrote itself as done."))
OPTION(PARTITION_MARK_DONE_ACTION_MODE, "partition.mark-done-action.mode", TEXT, NULL,
       IGNORED("It makes a Flink streaming job mark the partitions that it wrote itself as done."))
OPTION(PARTITION_MARK_DONE_RECOVER_FROM_STATE, "partition.mark-done.recover-from-state", TEXT, NULL,
       IGNORED("It makes a Flink streaming job mark the partitions that it wrote itself as done."))
OPTION(COMMIT_CUSTOM_LISTENERS, "commit.custom-listeners", TEXT, NULL,
       IGNORED("It names plug-ins that hear of a Flink job's own commits."))
OPTION(SINK_SAVEPOINT_AUTO_TAG, "sink.savepoint.auto-tag", TEXT, NULL,
       IGNORED("It tags the snapshot of a Flink job's savepoint."))
OPTION(END_INPUT_WATERMARK, "end-input.watermark", TEXT, NULL,
       IGNORED("It is the watermark of a Flink job's own last commit."))
OPTION(
    CHANGELOG_PRODUCER_COMPACTION_INTERVAL, "changelog-producer.compaction-interval", TEXT, NULL,
    IGNORED(
        "It is a timer of a Flink streaming job. Our commits go by full-compaction.delta-commits."))
OPTION(SCAN_BOUNDED, "scan.bounded", TEXT, NULL,
       IGNORED("It makes a Flink streaming job read one snapshot and stop. Here the caller chooses "
               "between a scan and a stream scan."))
OPTION(SCAN_REMOVE_NORMALIZE, "scan.remove-normalize", TEXT, NULL,
       IGNORED("It tells Flink's planner which changes to expect."),
       OLD_KEYS("log.scan.remove-normalize"))
OPTION(SINK_KEY_ONLY_DELETES_ENABLED, "sink.key-only-deletes.enabled", TEXT, NULL,
       IGNORED("It tells Flink's planner which changes to expect."))
OPTION(SINK_CLUSTERING_SORT_IN_CLUSTER, "sink.clustering.sort-in-cluster", TEXT, NULL,
       IGNORED(CLUSTERING))
OPTION(SINK_CLUSTERING_SAMPLE_FACTOR, "sink.clustering.sample-factor", TEXT, NULL,
       IGNORED(CLUSTERING))
OPTION(SINK_PARALLELISM, "sink.parallelism", TEXT, NULL, IGNORED(FLINK_JOB))
OPTION(SCAN_PARALLELISM, "scan.parallelism", TEXT, NULL, IGNORED(FLINK_JOB))
OPTION(UNAWARE_BUCKET_COMPACTION_PARALLELISM, "unaware-bucket.compaction.parallelism", TEXT, NULL,
       IGNORED(FLINK_JOB))
OPTION(UNAWARE_BUCKET_NO_SHUFFLE, "unaware-bucket.no-shuffle", TEXT, NULL, IGNORED(FLINK_JOB))
OPTION(COMPACTION_BUCKET_DISTRIBUTION_STRATEGY, "compaction.bucket-distribution-strategy", TEXT,
       NULL, IGNORED(FLINK_JOB))
OPTION(SCAN_INFER_PARALLELISM, "scan.infer-parallelism", TEXT, NULL, IGNORED(FLINK_JOB))
OPTION(SCAN_INFER_PARALLELISM_MAX, "scan.infer-parallelism.max", TEXT, NULL, IGNORED(FLINK_JOB))
OPTION(SCAN_WATERMARK_EMIT_STRATEGY, "scan.watermark.emit.strategy", TEXT, NULL, IGNORED(FLINK_JOB))
OPTION(SCAN_WATERMARK_ALIGNMENT_GROUP, "scan.watermark.alignment.group", TEXT, NULL,
       IGNORED(FLINK_JOB))
OPTION(SCAN_WATERMARK_IDLE_TIMEOUT, "scan.watermark.idle-timeout", TEXT, NULL, IGNORED(FLINK_JOB))
OPTION(SCAN_WATERMARK_ALIGNMENT_MAX_DRIFT, "scan.watermark.alignment.max-drift", TEXT, NULL,
       IGNORED(FLINK_JOB))
OPTION(SCAN_WATERMARK_ALIGNMENT_UPDATE_INTERVAL, "scan.watermark.alignment.update-interval", TEXT,
       NULL, IGNORED(FLINK_JOB))
OPTION(SCAN_SPLIT_ENUMERATOR_BATCH_SIZE, "scan.split-enumerator.batch-size", TEXT, NULL,
       IGNORED(FLINK_JOB))
OPTION(SCAN_MAX_SNAPSHOT_COUNT, "scan.max-snapshot.count", TEXT, NULL, IGNORED(FLINK_JOB))
OPTION(SCAN_SPLIT_ENUMERATOR_MODE, "scan.split-enumerator.mode", TEXT, NULL, IGNORED(FLINK_JOB))
OPTION(SCAN_SPLIT_ENUMERATOR_WEIGHT_MODE, "scan.split-enumerator.weight-mode", TEXT, NULL,
       IGNORED(FLINK_JOB))
OPTION(SINK_USE_MANAGED_MEMORY_ALLOCATOR, "sink.use-managed-memory-allocator", TEXT, NULL,
       IGNORED(FLINK_JOB))
OPTION(READ_SHUFFLE_BUCKET_WITH_PARTITION, "read.shuffle-bucket-with-partition", TEXT, NULL,
       IGNORED(FLINK_JOB), OLD_KEYS("streaming-read.shuffle-bucket-with-partition"))
OPTION(SINK_MANAGED_WRITER_BUFFER_MEMORY, "sink.managed.writer-buffer-memory", TEXT, NULL,
       IGNORED(FLINK_JOB))
OPTION(SINK_CROSS_PARTITION_MANAGED_MEMORY, "sink.cross-partition.managed-memory", TEXT, NULL,
       IGNORED(FLINK_JOB))
OPTION(SOURCE_CHECKPOINT_ALIGN_ENABLED, "source.checkpoint-align.enabled", TEXT, NULL,
       IGNORED(FLINK_JOB))
OPTION(SOURCE_CHECKPOINT_ALIGN_TIMEOUT, "source.checkpoint-align.timeout", TEXT, NULL,
       IGNORED(FLINK_JOB))
OPTION(SINK_WRITER_CPU, "sink.writer-cpu", TEXT, NULL, IGNORED(FLINK_JOB))
OPTION(SINK_WRITER_MEMORY, "sink.writer-memory", TEXT, NULL, IGNORED(FLINK_JOB))
OPTION(SINK_COMMITTER_CPU, "sink.committer-cpu", TEXT, NULL, IGNORED(FLINK_JOB))
OPTION(SINK_COMMITTER_MEMORY, "sink.committer-memory", TEXT, NULL, IGNORED(FLINK_JOB))
OPTION(SINK_COMMITTER_OPERATOR_CHAINING, "sink.committer-operator-chaining", TEXT, NULL,
       IGNORED(FLINK_JOB))
OPTION(PRECOMMIT_COMPACT, "precommit-compact", TEXT, NULL, IGNORED(FLINK_JOB),
       OLD_KEYS("changelog.precommit-compact"))
OPTION(CHANGELOG_PRECOMMIT_COMPACT_THREAD_NUM, "changelog.precommit-compact.thread-num", TEXT, NULL,
       IGNORED(FLINK_JOB))
OPTION(CHANGELOG_PRECOMMIT_COMPACT_BUFFER_SIZE, "changelog.precommit-compact.buffer-size", TEXT,
       NULL, IGNORED(FLINK_JOB))
OPTION(SOURCE_OPERATOR_UID_SUFFIX, "source.operator-uid.suffix", TEXT, NULL, IGNORED(FLINK_JOB))
OPTION(SINK_OPERATOR_UID_SUFFIX, "sink.operator-uid.suffix", TEXT, NULL, IGNORED(FLINK_JOB))
OPTION(SCAN_DEDICATED_SPLIT_GENERATION, "scan.dedicated-split-generation", TEXT, NULL,
       IGNORED(FLINK_JOB))
OPTION(SINK_COORDINATOR_COMMIT_ENABLED, "sink.coordinator-commit.enabled", TEXT, NULL,
       IGNORED(FLINK_JOB))
OPTION(SINK_WRITER_COORDINATOR_ENABLED, "sink.writer-coordinator.enabled", TEXT, NULL,
       IGNORED(FLINK_JOB))
OPTION(SINK_WRITER_COORDINATOR_CACHE_MEMORY, "sink.writer-coordinator.cache-memory", TEXT, NULL,
       IGNORED(FLINK_JOB))
OPTION(SINK_WRITER_COORDINATOR_CACHE_EXPIRE_AFTER_ACCESS,
       "sink.writer-coordinator.cache-expire-after-access", TEXT, NULL, IGNORED(FLINK_JOB))
OPTION(SINK_WRITER_COORDINATOR_CACHE_SOFT_VALUES, "sink.writer-coordinator.cache-soft-values", TEXT,
       NULL, IGNORED(FLINK_JOB))
OPTION(SINK_WRITER_COORDINATOR_PAGE_SIZE, "sink.writer-coordinator.page-size", TEXT, NULL,
       IGNORED(FLINK_JOB))
OPTION(SINK_WRITER_COORDINATOR_PREFETCH_MANIFESTS, "sink.writer-coordinator.prefetch-manifests",
       TEXT, NULL, IGNORED(FLINK_JOB))
OPTION(FILESYSTEM_JOB_LEVEL_SETTINGS_ENABLED, "filesystem.job-level-settings.enabled", TEXT, NULL,
       IGNORED(FLINK_JOB))
OPTION(SINK_WRITER_REFRESH_DETECTORS, "sink.writer-refresh-detectors", TEXT, NULL,
       IGNORED(FLINK_JOB))

/* ---- Spark's connector ---- */

OPTION(READ_CHANGELOG, "read.changelog", TEXT, NULL,
       IGNORED("It makes Spark add the row kind as a column. Here that is the table's $audit_log "
               "or $changes."))
OPTION(READ_ALLOW_FULL_SCAN, "read.allow.fullScan", TEXT, NULL,
       IGNORED("It is Spark's guard against costly queries, and changes no rows."))
OPTION(LEGACY_TIMESTAMP_MAPPING_ENABLED, "legacy-timestamp-mapping.enabled", TEXT, NULL,
       IGNORED("It chooses the Spark type of a timestamp column."))
OPTION(WRITE_MERGE_SCHEMA, "write.merge-schema", TEXT, NULL, IGNORED(SCHEMA_MERGING))
OPTION(WRITE_MERGE_SCHEMA_TYPE_WIDENING, "write.merge-schema.type-widening", TEXT, NULL,
       IGNORED(SCHEMA_MERGING))
OPTION(WRITE_MERGE_SCHEMA_EXPLICIT_CAST, "write.merge-schema.explicit-cast", TEXT, NULL,
       IGNORED(SCHEMA_MERGING))
OPTION(REQUIRED_SPARK_CONFS_CHECK_ENABLED, "requiredSparkConfsCheck.enabled", TEXT, NULL,
       IGNORED(SPARK_JOB))
OPTION(VECTOR_SEARCH_LATERAL_JOIN_PARALLELISM, "vector-search.lateral-join.parallelism", TEXT, NULL,
       IGNORED(SPARK_JOB))
OPTION(WRITE_USE_V2_WRITE, "write.use-v2-write", TEXT, NULL, IGNORED(SPARK_JOB))
OPTION(WRITE_HIVE_STYLE_DYNAMIC_PARTITION_ENABLED, "write.hive-style-dynamic-partition.enabled",
       TEXT, NULL, IGNORED(SPARK_JOB))
OPTION(WRITE_DATA_EVOLUTION_UPDATE_CONFLICT_RETRY_MAX_ATTEMPTS,
       "write.data-evolution.update-conflict-retry.max-attempts", TEXT, NULL, IGNORED(SPARK_JOB))
OPTION(WRITE_DATA_EVOLUTION_UPDATE_CONFLICT_RETRY_WAIT_MS,
       "write.data-evolution.update-conflict-retry.wait-ms", TEXT, NULL, IGNORED(SPARK_JOB))
OPTION(READ_STREAM_MAX_FILES_PER_TRIGGER, "read.stream.maxFilesPerTrigger", TEXT, NULL,
       IGNORED(SPARK_JOB))
OPTION(READ_STREAM_MAX_BYTES_PER_TRIGGER, "read.stream.maxBytesPerTrigger", TEXT, NULL,
       IGNORED(SPARK_JOB))
OPTION(READ_STREAM_MAX_ROWS_PER_TRIGGER, "read.stream.maxRowsPerTrigger", TEXT, NULL,
       IGNORED(SPARK_JOB))
OPTION(READ_STREAM_MIN_ROWS_PER_TRIGGER, "read.stream.minRowsPerTrigger", TEXT, NULL,
       IGNORED(SPARK_JOB))
OPTION(READ_STREAM_MAX_TRIGGER_DELAY_MS, "read.stream.maxTriggerDelayMs", TEXT, NULL,
       IGNORED(SPARK_JOB))
OPTION(FORMAT_TABLE_REPAIR_COLLECT_STATISTICS, "format-table.repair.collect-statistics", TEXT, NULL,
       IGNORED(SPARK_JOB))
OPTION(FORMAT_TABLE_STATISTICS_PARALLELISM, "format-table.statistics.parallelism", TEXT, NULL,
       IGNORED(SPARK_JOB))
OPTION(SOURCE_SPLIT_TARGET_SIZE_WITH_COLUMN_PRUNING, "source.split.target-size-with-column-pruning",
       TEXT, NULL, IGNORED(SPARK_JOB))
