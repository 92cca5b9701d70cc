package driver;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.Table;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.table.source.StreamTableScan;
import org.apache.paimon.table.system.SystemTableLoader;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.JsonSerdeUtil;

/** Batch and streaming reads. */
final class Reads {
  private Reads() {}

  static Object dump(Request request) throws Exception {
    Table table = source(request);
    ReadBuilder builder = builder(table, request);
    RowType type = builder.readType();
    Predicate where = request.where(type);
    List<Object> rows = new ArrayList<>();
    // Paimon's filters only prune, so the rows that remain are tested here. An incremental read
    // also yields retractions, which Flink and Spark leave out of a batch query.
    builder
        .newRead()
        .createReader(builder.newScan().plan())
        .forEachRemaining(
            row -> {
              if (row.getRowKind().isAdd() && (where == null || where.test(row))) {
                rows.add(Values.spellRow(type, row));
              }
            });
    return Map.of("type", JsonSerdeUtil.toFlatJson(type), "rows", rows);
  }

  static Object changes(Request request) throws Exception {
    FileStoreTable table = request.table();
    if (request.has("first_snapshot")) {
      table = table.copyWithoutTimeTravel(Map.of("scan.snapshot-id", request.text("first_snapshot")));
    }
    RowType type = table.rowType();
    long latest = table.snapshotManager().latestSnapshotId();
    ReadBuilder builder = table.newReadBuilder();
    StreamTableScan scan = builder.newStreamScan();
    List<Object> rows = new ArrayList<>();
    Long reached;
    do {
      reached = scan.checkpoint();
      List<Split> splits = scan.plan().splits();
      for (Split split : splits) {
        long snapshot = scan.checkpoint() - 1;
        builder
            .newRead()
            .createReader(split)
            .forEachRemaining(
                row -> {
                  List<Object> change = new ArrayList<>(List.of(snapshot, row.getRowKind().shortString()));
                  change.addAll(Values.spellRow(type, row));
                  rows.add(change);
                });
      }
    } while (!Objects.equals(reached, scan.checkpoint()) && scan.checkpoint() <= latest);
    return Map.of("type", JsonSerdeUtil.toFlatJson(type), "rows", rows);
  }

  private record Totals(long rows, double sum) {}

  /** Fetches every value of the rows that match, and sums a product of columns. */
  static Object scan(Request request) throws Exception {
    long start = System.nanoTime();
    ReadBuilder builder = builder(source(request), request);
    List<Split> splits = builder.newScan().plan().splits();
    double planning = (System.nanoTime() - start) / 1e9;
    List<Callable<Totals>> tasks = new ArrayList<>();
    for (Split split : splits) {
      tasks.add(() -> scanSplit(builder, split, request));
    }
    ExecutorService threads = Executors.newFixedThreadPool(request.has("threads") ? (int) request.number("threads") : 1);
    long rows = 0;
    double sum = 0;
    try {
      for (Future<Totals> done : threads.invokeAll(tasks)) {
        rows += done.get().rows();
        sum += done.get().sum();
      }
    } finally {
      threads.shutdown();
    }
    return Map.of("rows", rows, "sum", sum, "planning", planning, "seconds", (System.nanoTime() - start) / 1e9);
  }

  private static Totals scanSplit(ReadBuilder builder, Split split, Request request) throws Exception {
    RowType type = builder.readType();
    Predicate where = request.where(type);
    boolean[] isFactor = new boolean[type.getFieldCount()];
    request.list("sum").forEach(name -> isFactor[type.getFieldIndex(name)] = true);
    InternalRow.FieldGetter[] getters = new InternalRow.FieldGetter[type.getFieldCount()];
    for (int i = 0; i < getters.length; i++) {
      getters[i] = InternalRow.createFieldGetter(type.getTypeAt(i), i);
    }
    long rows = 0;
    double sum = 0;
    try (RecordReader<InternalRow> reader = builder.newRead().createReader(split)) {
      for (var batch = reader.readBatch(); batch != null; batch = reader.readBatch()) {
        for (InternalRow row = batch.next(); row != null; row = batch.next()) {
          if (where != null && !where.test(row)) {
            continue;
          }
          rows++;
          double product = 1;
          for (int i = 0; i < getters.length; i++) {
            Object value = getters[i].getFieldOrNull(row);
            if (isFactor[i]) {
              product *= toDouble(value);
            }
          }
          sum += product;
        }
        batch.releaseBatch();
      }
    }
    return new Totals(rows, sum);
  }

  private static double toDouble(Object value) {
    if (value instanceof Decimal decimal) {
      return decimal.toBigDecimal().doubleValue();
    }
    return value == null ? 0 : ((Number) value).doubleValue();
  }

  /** One data file as it is stored, with no deletion vector applied. */
  static DataSplit splitOf(FileStoreTable table, ManifestEntry entry) {
    return DataSplit.builder()
        .withSnapshot(table.snapshotManager().latestSnapshotId())
        .withPartition(entry.partition())
        .withBucket(entry.bucket())
        .withBucketPath(table.store().pathFactory().bucketPath(entry.partition(), entry.bucket()).toString())
        .withTotalBuckets(entry.totalBuckets())
        .withDataFiles(List.of(entry.file()))
        .rawConvertible(table.primaryKeys().isEmpty())
        .build();
  }

  private static Table source(Request request) {
    if (!request.has("system")) {
      return request.table();
    }
    String name = request.text("system");
    return Objects.requireNonNull(SystemTableLoader.load(name, request.table()), "no system table " + name);
  }

  private static ReadBuilder builder(Table table, Request request) {
    ReadBuilder builder = table.newReadBuilder();
    Predicate where = request.where(table.rowType());
    if (where != null) {
      builder.withFilter(where);
    }
    if (request.has("columns")) {
      builder.withReadType(table.rowType().project(request.list("columns")));
    }
    return builder;
  }
}
