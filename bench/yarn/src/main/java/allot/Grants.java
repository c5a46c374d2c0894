package allot;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEventType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ContainerUpdates;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;

/** Counts a scheduler's grants, from whichever thread makes them, and ends the oldest. */
final class Grants {
  private final AbstractYarnScheduler<?, ?> scheduler;
  private final AtomicInteger count = new AtomicInteger();
  /** The app of each live container, oldest first. */
  private final Queue<ApplicationAttemptId> owners = new ConcurrentLinkedQueue<>();
  private final Map<ApplicationAttemptId, Queue<Container>> fetched = new HashMap<>();
  private volatile long lastNs = System.nanoTime();

  Grants(AbstractYarnScheduler<?, ?> scheduler) {
    this.scheduler = scheduler;
  }

  void see(Event<?> event) {
    if (event.getType() != RMAppAttemptEventType.CONTAINER_ALLOCATED) return;
    owners.add(((RMAppAttemptEvent) event).getApplicationAttemptId());
    count.incrementAndGet();
    lastNs = System.nanoTime();
  }

  int count() {
    return count.get();
  }

  long lastNs() {
    return lastNs;
  }

  /** With one call for each app. A master must fetch a container before it may release it, and does so no sooner. */
  List<Container> endOldest(int number) {
    var ended = new ArrayList<Container>();
    var byApp = new LinkedHashMap<ApplicationAttemptId, List<ContainerId>>();
    while (ended.size() < number) {
      ApplicationAttemptId app = owners.remove();
      Queue<Container> held = fetched.computeIfAbsent(app, unused -> new ArrayDeque<>());
      if (held.isEmpty()) allocate(app, List.of());
      Container oldest = held.remove();
      ended.add(oldest);
      byApp.computeIfAbsent(app, unused -> new ArrayList<>()).add(oldest.getId());
    }
    byApp.forEach(this::allocate);
    return ended;
  }

  /** Throws unless the nodes hold as many containers as were granted and not ended. */
  void checkAgainst(List<SchedulerNode> nodes, int mayBeUnderWay) {
    int held = nodes.stream().mapToInt(SchedulerNode::getNumContainers).sum();
    if (Math.abs(held - owners.size()) > mayBeUnderWay) {
      throw new IllegalStateException("The nodes hold " + held + " containers, not " + owners.size());
    }
  }

  private void allocate(ApplicationAttemptId app, List<ContainerId> released) {
    fetched.get(app).addAll(
        scheduler.allocate(app, List.of(), null, released, null, null, new ContainerUpdates()).getContainers());
  }
}
