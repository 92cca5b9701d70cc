package driver;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.options.Options;
import org.apache.paimon.rest.RESTCatalog;
import org.apache.paimon.rest.RESTCatalogServer;
import org.apache.paimon.rest.auth.BearTokenAuthProvider;
import org.apache.paimon.rest.responses.ConfigResponse;
import org.apache.paimon.table.Table;

/** REST catalogs: Paimon's own test server, and Java's client of each. */
final class Catalogs {
  private record Served(RESTCatalogServer server, RESTCatalog client) {}

  private static final Map<String, Served> BY_URL = new HashMap<>();

  private Catalogs() {}

  /** Starts a server on a free port of loopback, and gives its URL. */
  static String serve(Request request) throws Exception {
    RESTCatalogServer server =
        new RESTCatalogServer(
            "file://" + request.text("folder"),
            new BearTokenAuthProvider(request.text("token")),
            new ConfigResponse(request.map("config"), Map.of()),
            request.text("warehouse"));
    server.start();
    String url = server.getUrl().replaceAll("/$", "");
    Options options = new Options();
    options.set("uri", url);
    options.set("warehouse", request.text("warehouse"));
    options.set("token.provider", "bear");
    options.set("token", request.text("token"));
    BY_URL.put(url, new Served(server, new RESTCatalog(CatalogContext.create(options))));
    return url;
  }

  static RESTCatalog client(Request request) {
    return BY_URL.get(request.text("catalog")).client();
  }

  static Identifier name(Request request) {
    return Identifier.fromString(request.text("table"));
  }

  static Table table(Request request) {
    try {
      return client(request).getTable(name(request));
    } catch (Catalog.TableNotExistException absence) {
      throw new IllegalArgumentException(absence);
    }
  }

  static Object run(Request request) throws Exception {
    RESTCatalog client = client(request);
    RESTCatalogServer server = BY_URL.get(request.text("catalog")).server();
    String action = request.text("action");
    switch (action) {
      case "databases" -> {
        return client.listDatabases();
      }
      case "tables" -> {
        return client.listTables(request.text("database"));
      }
      case "branches" -> {
        return client.listBranches(name(request));
      }
      case "options" -> {
        return table(request).options();
      }
      case "partitions" -> {
        return client.listPartitions(name(request)).stream()
            .map(p -> List.of(p.spec(), p.recordCount(), p.fileCount(), p.fileSizeInBytes()))
            .toList();
      }
      case "create_database" -> client.createDatabase(request.text("database"), false);
      case "drop_table" -> client.dropTable(name(request), false);
      case "forbid" -> server.addNoPermissionTable(name(request));
      case "fail_after_next_commit" -> RESTCatalogServer.commitSuccessThrowException = true;
      case "stop" -> BY_URL.remove(request.text("catalog")).server().shutdown();
      default -> throw new IllegalArgumentException("unknown action " + action);
    }
    return null;
  }
}
