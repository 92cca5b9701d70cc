package driver;

import server.Server;

/** Java Paimon as a server. The methods of java_paimon.py document the commands. */
public final class Driver {
  private Driver() {}

  public static void main(String[] arguments) throws Exception {
    Server.serve(command -> run(new Request(command)));
  }

  private static Object run(Request request) throws Exception {
    String command = request.text("command");
    switch (command) {
      case "dump" -> {
        return Reads.dump(request);
      }
      case "changes" -> {
        return Reads.changes(request);
      }
      case "options" -> {
        return KnownOptions.list();
      }
      case "scan" -> {
        return Reads.scan(request);
      }
      case "copy" -> {
        return Writer.copy(request);
      }
      case "bitmap" -> {
        return Values.bitmap(request.get("members"), request.number("bits") == 64);
      }
      case "serve_catalog" -> {
        return Catalogs.serve(request);
      }
      case "catalog" -> {
        return Catalogs.run(request);
      }
      case "create" -> Schemas.create(request);
      case "alter" -> Schemas.alter(request);
      case "write" -> Writer.write(request);
      case "close_writer" -> Writer.closeNamed(request.text("writer"));
      case "delete_rows" -> Deletions.deleteRows(request);
      case "compact" -> Compaction.compact(request);
      default -> Upkeep.run(command, request);
    }
    return null;
  }
}
