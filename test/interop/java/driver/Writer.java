package driver;

import java.io.BufferedReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.paimon.crosspartition.GlobalIndexAssigner;
import org.apache.paimon.crosspartition.IndexBootstrap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.index.HashBucketAssigner;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.ManifestCommittable;
import org.apache.paimon.reader.RecordReaderIterator;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.sink.RowPartitionKeyExtractor;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.table.sink.TableWriteImpl;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;

/** Writes and commits rows, assigning buckets where a compute engine would have to. */
final class Writer {
  /** The identifier of every batch commit. */
  static final long BATCH = Long.MAX_VALUE;

  /** Writers that stay open between commands, as those of a streaming job do. */
  private static final Map<String, Writer> NAMED = new HashMap<>();

  private final FileStoreTable table;
  private final String user;
  private final IOManager scratch = newScratch();
  private final RowType type;
  private final TableWriteImpl<?> write;
  private final RowPartitionKeyExtractor keys;
  private HashBucketAssigner hashAssigner;
  private GlobalIndexAssigner keyAssigner;

  private Writer(Request request) throws Exception {
    table = request.table();
    user = request.has("user") ? request.text("user") : newUser();
    keys = new RowPartitionKeyExtractor(table.schema());
    write = table.newWrite(user).withIOManager(scratch);
    write.withIgnorePreviousFiles(request.has("overwrite"));
    type = request.has("columns") ? project(request.list("columns")) : table.rowType();
    if (request.has("columns")) {
      write.withWriteType(type);
    }
    if (table.bucketMode() == BucketMode.HASH_DYNAMIC) {
      openHashAssigner();
    } else if (table.bucketMode() == BucketMode.KEY_DYNAMIC) {
      openKeyAssigner();
    }
  }

  /** Names such as `r.a` choose fields of a ROW, by a method that Paimon 2.0 lacks. */
  private RowType project(List<String> names) throws ReflectiveOperationException {
    RowType all = table.rowType();
    return all.getFieldNames().containsAll(names)
        ? all.project(names)
        : (RowType) RowType.class.getMethod("projectByPaths", List.class).invoke(all, names);
  }

  static String newUser() {
    return UUID.randomUUID().toString();
  }

  static IOManager newScratch() {
    return IOManager.create(System.getProperty("java.io.tmpdir"));
  }

  static void commit(FileStoreTable table, String user, List<CommitMessage> messages) throws Exception {
    try (TableCommitImpl commit = table.newCommit(user)) {
      commit.ignoreEmptyCommit(true).commit(BATCH, messages);
    }
  }

  static void write(Request request) throws Exception {
    if (request.has("writer")) {
      String name = request.text("writer");
      if (!NAMED.containsKey(name)) {
        NAMED.put(name, new Writer(request));
      }
      NAMED.get(name).writeAndCommit(request);
      return;
    }
    Writer writer = new Writer(request);
    try {
      writer.writeAndCommit(request);
    } finally {
      writer.close();
    }
  }

  /** Commits the rows of another table, which are in memory before the clock starts. Gives the seconds. */
  static double copy(Request request) throws Exception {
    FileStoreTable source =
        FileStoreTableFactory.create(LocalFileIO.create(), new org.apache.paimon.fs.Path(request.text("source")));
    InternalRowSerializer serializer = new InternalRowSerializer(source.rowType());
    List<InternalRow> rows = new ArrayList<>();
    source
        .newRead()
        .createReader(source.newScan().plan())
        .forEachRemaining(row -> rows.add(serializer.toBinaryRow(row).copy()));
    System.gc();
    long start = System.nanoTime();
    Writer writer = new Writer(request);
    try {
      for (InternalRow row : rows) {
        writer.add(row);
      }
      commit(writer.table, writer.user, writer.write.prepareCommit(true, BATCH));
    } finally {
      writer.close();
    }
    return (System.nanoTime() - start) / 1e9;
  }

  static void closeNamed(String name) throws Exception {
    NAMED.remove(name).close();
  }

  private void openHashAssigner() {
    hashAssigner =
        new HashBucketAssigner(
            table.snapshotManager(),
            user,
            table.store().newIndexFileHandler(),
            1,
            1,
            0,
            table.coreOptions().dynamicBucketTargetRowNum(),
            table.coreOptions().dynamicBucketMaxBuckets());
  }

  private void openKeyAssigner() throws Exception {
    keyAssigner = new GlobalIndexAssigner(table);
    keyAssigner.open(0, null, scratch, 1, 0, this::addToBucket);
    var known = new RecordReaderIterator<>(new IndexBootstrap(table).bootstrap(1, 0));
    while (known.hasNext()) {
      keyAssigner.bootstrapKey(known.next());
    }
    known.close();
    keyAssigner.endBoostrap(false);
  }

  private void writeAndCommit(Request request) throws Exception {
    if (request.has("file")) {
      addFile(Path.of(request.text("file")));
    } else {
      List<String> kinds = request.list("kinds");
      JsonNode rows = request.get("rows");
      for (int i = 0; i < rows.size(); i++) {
        GenericRow row = Values.parseRow(type, rows.get(i));
        row.setRowKind(kinds.isEmpty() ? RowKind.INSERT : RowKind.fromShortString(kinds.get(i)));
        add(row);
      }
    }
    long identifier = request.has("identifier") ? request.number("identifier") : BATCH;
    Long watermark = request.has("watermark") ? Long.valueOf(request.number("watermark")) : null;
    ManifestCommittable committable = new ManifestCommittable(identifier, watermark);
    for (CommitMessage message : write.prepareCommit(request.flag("wait_compaction"), identifier)) {
      committable.addFileCommittable(
          request.has("first_row_id") ? atRowId(message, request.number("first_row_id")) : message);
    }
    try (TableCommitImpl commit = table.newCommit(user)) {
      if (request.has("overwrite")) {
        commit.withOverwrite(request.map("overwrite"));
      }
      commit.ignoreEmptyCommit(false).commit(committable);
    }
  }

  private void addFile(Path file) throws Exception {
    try (BufferedReader lines = Files.newBufferedReader(file)) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        String[] cells = line.split("\\|", -1);
        GenericRow row = new GenericRow(type.getFieldCount());
        for (int i = 0; i < row.getFieldCount(); i++) {
          row.setField(i, Values.parseScalar(type.getTypeAt(i), cells[i]));
        }
        add(row);
      }
    }
  }

  private void add(InternalRow row) throws Exception {
    if (keyAssigner != null) {
      keyAssigner.processInput(row);
    } else if (hashAssigner != null) {
      write.write(row, hashAssigner.assign(keys.partition(row), keys.trimmedPrimaryKey(row).hashCode()));
    } else {
      write.write(row);
    }
  }

  private void addToBucket(InternalRow row, int bucket) {
    try {
      write.write(row, bucket);
    } catch (Exception failure) {
      throw new IllegalStateException(failure);
    }
  }

  /** Makes the new files further columns of rows that exist (data evolution). */
  private static CommitMessage atRowId(CommitMessage message, long firstRowId) {
    List<DataFileMeta> files =
        ((CommitMessageImpl) message)
            .newFilesIncrement().newFiles().stream().map(file -> file.assignFirstRowId(firstRowId)).toList();
    return new CommitMessageImpl(
        message.partition(),
        message.bucket(),
        message.totalBuckets(),
        new DataIncrement(files, List.of(), List.of()),
        CompactIncrement.emptyIncrement());
  }

  private void close() throws Exception {
    if (keyAssigner != null) {
      keyAssigner.close();
    }
    write.close();
    scratch.close();
  }
}
