package server;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

/**
 * The Java end of jvm.py: one JSON command per line of standard input, and one answer per line of
 * standard output, either {"result": ...} or {"error": ..., "trace": ...}.
 */
public final class Server {
  /** Runs one command, and returns its result or null. */
  public interface Handler {
    Object run(JsonNode command) throws Exception;
  }

  private Server() {}

  /** Answers commands until standard input ends, and then ends the JVM. */
  public static void serve(Handler handler) throws Exception {
    PrintStream answers = System.out;
    System.setOut(System.err); // A library that prints must not break the protocol.
    ObjectMapper json = new ObjectMapper();
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = commands.readLine(); line != null; line = commands.readLine()) {
      byte[] answer;
      try {
        Object result = handler.run(json.readTree(line));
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

  /** A value of an engine's row for an answer: a number or a boolean as it is, and others as text. */
  public static Object cell(Object value) {
    return value == null || value instanceof Number || value instanceof Boolean ? value : value.toString();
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
