package allot;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Answers each line of JSON on standard input with one on standard output. See bench/oracle/protocol.ts. */
public final class Driver {
  private static final Map<String, Supplier<SchedulerKind>> KINDS =
      Map.of("capacity", CapacityKind::new, "fair", FairKind::new);

  private Cluster cluster;

  public static void main(String[] arguments) throws IOException {
    PrintStream replies = System.out;
    System.setOut(System.err);
    var json = new ObjectMapper();
    var driver = new Driver();
    var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = lines.readLine()) != null; ) {
      Object reply;
      try {
        reply = driver.answer(json.readTree(line));
      } catch (Exception failure) {
        reply = Map.of("error", ExceptionUtils.getStackTrace(failure));
      }
      replies.println(json.writeValueAsString(reply));
    }
    // Hadoop leaves timer threads behind.
    System.exit(0);
  }

  private Object answer(JsonNode request) throws Exception {
    String call = request.get("call").asText();
    return switch (call) {
      case "load" -> load(request);
      case "addNode" -> cluster.addNode(request);
      case "submit" -> cluster.submit(request);
      case "ask" -> cluster.ask(request);
      case "heartbeat" -> cluster.heartbeat(request);
      case "release" -> cluster.release(request);
      case "finish" -> cluster.finish(request);
      case "queues", "fairShares" -> cluster.queues();
      case "headroom" -> cluster.headroom();
      case "settings" -> cluster.settings(request);
      case "state" -> cluster.state();
      case "time" -> TimedRun.of(kindOf(request), request);
      default -> throw new IllegalArgumentException("There is no call " + call);
    };
  }

  private static SchedulerKind kindOf(JsonNode request) {
    return KINDS.get(request.get("scheduler").asText()).get();
  }

  private Object load(JsonNode request) throws IOException {
    if (cluster != null) cluster.close();
    cluster = null;
    SchedulerKind kind = kindOf(request);
    try {
      cluster = new Cluster(kind, new Surroundings(request), request.path("prompt").asBoolean());
      return Map.of();
    } catch (RuntimeException refusal) {
      kind.scheduler().stop();
      return Map.of("refused", ExceptionUtils.getRootCauseMessage(refusal));
    }
  }
}
