package driver;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.schema.SchemaManager;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeJsonParser;
import org.apache.paimon.types.RowType;

/** Creates tables and changes their schemas. */
final class Schemas {
  private Schemas() {}

  static void create(Request request) throws Exception {
    RowType type = (RowType) type(request);
    Schema.Builder schema = Schema.newBuilder();
    type.getFields().forEach(field -> schema.column(field.name(), field.type()));
    schema.primaryKey(request.list("primary_key"));
    schema.partitionKeys(request.list("partitioned_by"));
    schema.options(request.map("options"));
    if (request.has("catalog")) {
      Catalogs.client(request).createTable(Catalogs.name(request), schema.build(), false);
    } else {
      schemaManager(request.path()).createTable(schema.build());
    }
  }

  /** SchemaManager is a class in Paimon 2.0 and an interface in 2.1, and this driver runs on both. */
  private static SchemaManager schemaManager(Path table) throws ReflectiveOperationException {
    Class<?> implementation =
        SchemaManager.class.isInterface()
            ? Class.forName("org.apache.paimon.schema.FileSystemSchemaManager")
            : SchemaManager.class;
    return (SchemaManager)
        implementation.getConstructor(FileIO.class, Path.class).newInstance(LocalFileIO.create(), table);
  }

  static void alter(Request request) throws Exception {
    List<SchemaChange> changes = new ArrayList<>();
    for (JsonNode change : request.get("changes")) {
      changes.add(change(new Request(change)));
    }
    if (request.has("catalog")) {
      Catalogs.client(request).alterTable(Catalogs.name(request), changes, false);
    } else {
      request.table().schemaManager().commitChanges(changes);
    }
  }

  private static SchemaChange change(Request change) {
    String[] column = change.list("column").toArray(String[]::new);
    String action = change.text("action");
    return switch (action) {
      case "add" -> SchemaChange.addColumn(column, type(change), null, null);
      case "drop" -> SchemaChange.dropColumn(column);
      case "rename" -> SchemaChange.renameColumn(column, change.text("name"));
      case "retype" -> SchemaChange.updateColumnType(column, type(change), true);
      case "nullable" -> SchemaChange.updateColumnNullability(column, change.flag("nullable"));
      case "default" -> SchemaChange.updateColumnDefaultValue(column, change.text("value"));
      case "move" ->
          SchemaChange.updateColumnPosition(
              change.has("after")
                  ? SchemaChange.Move.after(column[0], change.text("after"))
                  : SchemaChange.Move.first(column[0]));
      case "option" ->
          change.has("value")
              ? SchemaChange.setOption(change.text("key"), change.text("value"))
              : SchemaChange.removeOption(change.text("key"));
      default -> throw new IllegalArgumentException("unknown schema change " + action);
    };
  }

  private static DataType type(Request request) {
    return DataTypeJsonParser.parseDataType(request.get("type"), new AtomicInteger(-1));
  }
}
