package allot;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptState;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ContainerUpdates;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppAddedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppAttemptAddedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppAttemptRemovedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppRemovedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeAddedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeUpdateSchedulerEvent;

/** One scheduler, given the events that a ResourceManager would send it. Apps, tasks and nodes are numbers. */
final class Cluster {
  /** What a call led to. Containers are numbered from 0 in the order of their grants. */
  @JsonInclude(JsonInclude.Include.NON_EMPTY)
  static final class Outcome {
    public Boolean rejected;
    public Boolean withdrawn;
    public final List<int[]> granted = new ArrayList<>();
    public int[] reserved;
    public final List<Integer> unreserved = new ArrayList<>();
    public final List<Integer> runnable = new ArrayList<>();
    public final List<Integer> admitted = new ArrayList<>();
  }

  private final SchedulerKind kind;
  private final Surroundings surroundings;
  private final AbstractYarnScheduler<?, ?> scheduler;
  /** Whether caches are refreshed after each call, and delays skipped. */
  private final boolean prompt;
  private final Map<Integer, RMNode> nodes = new HashMap<>();
  private final Map<Integer, App> apps = new TreeMap<>();
  private final Set<String> partitions = new TreeSet<>(Set.of(""));
  private final List<ContainerId> containers = new ArrayList<>();
  private final Map<Integer, RMContainer> reservations = new TreeMap<>();

  Cluster(SchedulerKind kind, Surroundings surroundings, boolean prompt) throws IOException {
    this.kind = kind;
    this.surroundings = surroundings;
    this.prompt = prompt;
    scheduler = kind.scheduler();
    Fields.write(surroundings.context.getActiveServiceContext(), "scheduler", scheduler);
    kind.load(surroundings);
  }

  void close() {
    scheduler.stop();
  }

  Settings settings(JsonNode request) {
    return Settings.of(surroundings.context, request);
  }

  Outcome addNode(JsonNode request) throws IOException {
    RMNode node = surroundings.enrol(request);
    nodes.put(request.get("node").asInt(), node);
    partitions.add(request.get("partition").asText());
    scheduler.handle(new NodeAddedSchedulerEvent(node));
    return conclude(new Outcome());
  }

  Outcome submit(JsonNode request) throws YarnException {
    int number = request.get("app").asInt();
    String queue = request.get("queue").asText();
    String user = request.get("user").asText();
    var id = App.idOf(number);
    var priority = scheduler.checkAndGetApplicationPriority(Priority.newInstance(request.get("priority").asInt()),
        UserGroupInformation.createRemoteUser(user), queue, id);
    var master = askOf(request.get("master"), 0, 1);
    master.setCapability(
        scheduler.getNormalizedResource(master.getCapability(), scheduler.getMaximumResourceCapability(queue)));
    var submission = ApplicationSubmissionContext.newInstance(
        id, "app", queue, priority, null, false, true, 1, master.getCapability());
    var app = new App(surroundings.context, submission, user, master);
    surroundings.context.getRMApps().put(id, app);
    scheduler.handle(new AppAddedSchedulerEvent(id, queue, user, false, null, priority, kind.placementIn(queue)));

    var outcome = new Outcome();
    if (surroundings.events.stream().anyMatch(event -> event.getType() == RMAppEventType.APP_REJECTED)) {
      outcome.rejected = true;
      return conclude(outcome);
    }
    apps.put(number, app);
    scheduler.handle(new AppAttemptAddedSchedulerEvent(app.attemptId, false));
    // Start times break ties, and the clock gives many apps the same one.
    Fields.write(attemptOf(app), "startTime", (long) number);
    allocate(app, List.of(ResourceRequest.clone(master)), List.of());
    return conclude(outcome);
  }

  Outcome ask(JsonNode request) {
    var asks = new ArrayList<ResourceRequest>();
    for (JsonNode task : request.get("tasks")) {
      asks.add(askOf(task, task.get("task").asInt(), task.get("count").asInt()));
    }
    allocate(apps.get(request.get("app").asInt()), asks, List.of());
    return conclude(new Outcome());
  }

  Outcome heartbeat(JsonNode request) {
    int number = request.get("node").asInt();
    RMNode node = nodes.get(number);
    if (prompt) attempts().forEach(kind::skipDelays);
    scheduler.handle(new NodeUpdateSchedulerEvent(node));

    var outcome = new Outcome();
    if (kind.takeWithdrawal()) outcome.withdrawn = true;
    for (var event : List.copyOf(surroundings.events)) {
      if (event.getType() != RMAppAttemptEventType.CONTAINER_ALLOCATED) continue;
      collect(((RMAppAttemptEvent) event).getApplicationAttemptId().getApplicationId().getId(), outcome);
    }
    conclude(outcome);
    RMContainer reserved = reservationOn(number);
    if (reserved != null && reservations.put(number, reserved) == null) {
      int app = reserved.getApplicationAttemptId().getApplicationId().getId();
      outcome.reserved = new int[] {app, reserved.getReservedSchedulerKey().getPriority().getPriority()};
    }
    return outcome;
  }

  Outcome release(JsonNode request) {
    ContainerId id = containers.get(request.get("container").asInt());
    allocate(apps.get(id.getApplicationAttemptId().getApplicationId().getId()), List.of(), List.of(id));
    return conclude(new Outcome());
  }

  Outcome finish(JsonNode request) {
    App app = apps.remove(request.get("app").asInt());
    if (prompt) kind.beforeFinish(attemptOf(app));
    scheduler.handle(new AppAttemptRemovedSchedulerEvent(app.attemptId, RMAppAttemptState.FINISHED, false));
    scheduler.handle(new AppRemovedSchedulerEvent(app.getApplicationId(), RMAppState.FINISHED));
    return conclude(new Outcome());
  }

  List<Record> queues() {
    return partitions.stream().<Record>flatMap(partition -> kind.sharesIn(partition).stream()).toList();
  }

  Map<Integer, long[]> headroom() {
    var headroom = new TreeMap<Integer, long[]>();
    apps.forEach((number, app) -> headroom.put(number, sizeOf(attemptOf(app).getHeadroom())));
    return headroom;
  }

  /** The number of live containers, by queue and user. */
  Map<String, Integer> state() {
    var counts = new TreeMap<String, Integer>();
    for (App app : apps.values()) {
      int live = attemptOf(app).getLiveContainers().size();
      if (live > 0) counts.merge(app.getQueue() + " " + app.getUser(), live, Integer::sum);
    }
    return counts;
  }

  static long[] sizeOf(Resource resource) {
    return new long[] {resource.getMemorySize(), resource.getVirtualCores()};
  }

  static Resource resourceOf(JsonNode sized) {
    return Resource.newInstance(sized.get("memory").asLong(), sized.get("vcores").asInt());
  }

  static ResourceRequest askOf(JsonNode ask, int task, int count) {
    return ResourceRequest.newInstance(Priority.newInstance(task), ResourceRequest.ANY, resourceOf(ask), count,
        true, ask.get("partition").asText());
  }

  private List<Container> allocate(App app, List<ResourceRequest> asks, List<ContainerId> released) {
    return scheduler.allocate(app.attemptId, asks, null, released, null, null, new ContainerUpdates())
        .getContainers();
  }

  /** Fetches an app's new containers, as its master would. The first is the master itself. */
  private void collect(int number, Outcome outcome) {
    App app = apps.get(number);
    for (Container container : allocate(app, List.of(), List.of())) {
      if (app.attempt.getMasterContainer() == null) app.attempt.setMasterContainer(container);
      containers.add(container.getId());
      outcome.granted.add(new int[] {number, container.getPriority().getPriority()});
    }
  }

  private Outcome conclude(Outcome outcome) {
    surroundings.events.clear();
    reservations.forEach((node, reserved) -> {
      if (reservationOn(node) != reserved) outcome.unreserved.add(node);
    });
    outcome.unreserved.forEach(reservations::remove);
    if (!prompt) return outcome;
    do kind.refresh(attempts());
    while (noteStages(outcome));
    return outcome;
  }

  /** Whether any app has come further. */
  private boolean noteStages(Outcome outcome) {
    boolean changed = false;
    for (App app : apps.values()) {
      if (app.stage == SchedulerKind.Stage.ADMITTED) continue;
      var stage = kind.stageOf(attemptOf(app));
      if (stage == app.stage) continue;
      if (app.stage == SchedulerKind.Stage.WAITING) outcome.runnable.add(app.getApplicationId().getId());
      if (stage == SchedulerKind.Stage.ADMITTED) outcome.admitted.add(app.getApplicationId().getId());
      app.stage = stage;
      changed = true;
    }
    return changed;
  }

  private RMContainer reservationOn(int node) {
    return scheduler.getSchedulerNode(nodes.get(node).getNodeID()).getReservedContainer();
  }

  private SchedulerApplicationAttempt attemptOf(App app) {
    return scheduler.getApplicationAttempt(app.attemptId);
  }

  private List<SchedulerApplicationAttempt> attempts() {
    return apps.values().stream().map(this::attemptOf).toList();
  }
}
