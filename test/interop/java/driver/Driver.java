package driver;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

/**
 * Java Paimon as a server: one JSON command per line of standard input, and one answer per line of
 * standard output, either {"result": ...} or {"error": ..., "trace": ...}. The methods of
 * java_paimon.py document the commands.
 */
public final class Driver {
  private Driver() {}

  public static void main(String[] arguments) throws Exception {
    PrintStream answers = System.out;
    System.setOut(System.err); // A library that prints must not break the protocol.
    ObjectMapper json = new ObjectMapper();
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = commands.readLine(); line != null; line = commands.readLine()) {
      byte[] answer;
      try {
        Object result = run(new Request(json.readTree(line)));
        answer = json.writeValueAsBytes(result == null ? Map.of() : Map.of("result", result));
      } catch (Exception | AssertionError | LinkageError failure) {
        answer = json.writeValueAsBytes(describe(failure));
      }
      answers.write(answer);
      answers.write('\n');
      answers.flush();
    }
    System.exit(0); // Paimon's thread pools would keep the JVM alive.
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

  private static Map<String, String> describe(Throwable failure) {
    StringBuilder causes = new StringBuilder(failure.toString());
    for (Throwable cause = failure.getCause(); cause != null; cause = cause.getCause()) {
      causes.append("; caused by ").append(cause);
    }
    StringWriter trace = new StringWriter();
    failure.printStackTrace(new PrintWriter(trace));
    return Map.of("error", causes.toString(), "trace", trace.toString());
  }
}
