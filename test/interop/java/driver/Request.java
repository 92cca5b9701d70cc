package driver;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.options.Options;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.types.RowType;
import server.Arguments;

/** The arguments of a command to Java Paimon, most of which name a table. */
final class Request extends Arguments {
  Request(JsonNode json) {
    super(json);
  }

  Path path() {
    return new Path(text("table"));
  }

  /** Opens the table afresh, with "options" overriding the stored ones. */
  FileStoreTable table() {
    Map<String, String> overrides = map("options");
    if (has("catalog")) {
      return ((FileStoreTable) Catalogs.table(this)).copy(overrides);
    }
    Options location = new Options();
    location.set("path", text("table"));
    if (overrides.containsKey("branch")) {
      location.set("branch", overrides.get("branch"));
    }
    FileStoreTable table = FileStoreTableFactory.create(LocalFileIO.create(), location);
    return overrides.isEmpty() ? table : table.copy(overrides);
  }

  /** The conjunction of the [column, operator, value] triples in "where"; null for none. */
  Predicate where(RowType type) {
    List<Predicate> terms = new ArrayList<>();
    json.path("where").forEach(term -> terms.add(predicate(type, term)));
    return terms.isEmpty() ? null : PredicateBuilder.and(terms);
  }

  private static Predicate predicate(RowType type, JsonNode term) {
    PredicateBuilder builder = new PredicateBuilder(type);
    int column = type.getFieldIndex(term.get(0).asText());
    String operator = term.get(1).asText();
    if (operator.equals("in")) {
      List<Object> values = new ArrayList<>();
      term.get(2).forEach(item -> values.add(Values.parse(type.getTypeAt(column), item)));
      return builder.in(column, values);
    }
    Object value = Values.parse(type.getTypeAt(column), term.get(2));
    return switch (operator) {
      case "=" -> value == null ? builder.isNull(column) : builder.equal(column, value);
      case "!=" -> value == null ? builder.isNotNull(column) : builder.notEqual(column, value);
      case "<" -> builder.lessThan(column, value);
      case "<=" -> builder.lessOrEqual(column, value);
      case ">" -> builder.greaterThan(column, value);
      case ">=" -> builder.greaterOrEqual(column, value);
      default -> throw new IllegalArgumentException("unknown operator " + operator);
    };
  }
}
