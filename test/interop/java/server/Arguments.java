package server;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;

/** The arguments of one command. A null argument counts as absent. */
public class Arguments {
  protected final JsonNode json;

  public Arguments(JsonNode json) {
    this.json = json;
  }

  public JsonNode json() {
    return json;
  }

  public boolean has(String name) {
    return json.hasNonNull(name);
  }

  public JsonNode get(String name) {
    if (!has(name)) {
      throw new IllegalArgumentException("missing argument " + name);
    }
    return json.get(name);
  }

  public String text(String name) {
    return get(name).asText();
  }

  public long number(String name) {
    return get(name).asLong();
  }

  public boolean flag(String name) {
    return json.path(name).asBoolean();
  }

  public List<String> list(String name) {
    List<String> items = new ArrayList<>();
    json.path(name).forEach(item -> items.add(item.asText()));
    return items;
  }

  public Map<String, String> map(String name) {
    Map<String, String> members = new LinkedHashMap<>();
    json.path(name).fields().forEachRemaining(e -> members.put(e.getKey(), e.getValue().asText()));
    return members;
  }
}
