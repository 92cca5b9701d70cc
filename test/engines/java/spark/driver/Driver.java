package driver;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import server.Arguments;
import server.Server;

/** A local Spark session as a server. The methods of spark.py document the commands. */
public final class Driver {
  private static SparkSession spark;

  private Driver() {}

  /** The session's settings come as system properties. */
  public static void main(String[] arguments) throws Exception {
    spark = SparkSession.builder().getOrCreate();
    Server.serve(command -> run(new Arguments(command)));
  }

  private static Object run(Arguments request) throws Exception {
    String command = request.text("command");
    switch (command) {
      case "sql" -> {
        return collect(spark.sql(request.text("statement")));
      }
      case "start" -> {
        return start(request).id().toString();
      }
      case "catch_up" -> spark.streams().get(request.text("query")).processAllAvailable();
      case "stop" -> {
        StreamingQuery query = spark.streams().get(request.text("query"));
        if (query != null) {
          query.stop();
        }
      }
      default -> throw new IllegalArgumentException("unknown command " + command);
    }
    return null;
  }

  private static StreamingQuery start(Arguments request) throws Exception {
    var source = spark.readStream().format(request.text("source")).options(request.map("source_options"));
    if (request.has("columns")) {
      source = source.schema(request.text("columns"));
    }
    return source
        .load()
        .writeStream()
        .format(request.text("sink"))
        .options(request.map("sink_options"))
        .queryName(request.text("name"))
        .start();
  }

  private static List<Object> collect(Dataset<Row> result) {
    List<Object> rows = new ArrayList<>();
    for (Row row : result.collectAsList()) {
      List<Object> cells = new ArrayList<>();
      for (int i = 0; i < row.size(); i++) {
        cells.add(Server.cell(row.get(i)));
      }
      rows.add(cells);
    }
    return rows;
  }
}
