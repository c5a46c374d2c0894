package allot;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Comparator;
import java.util.List;
import org.apache.hadoop.yarn.server.resourcemanager.placement.ApplicationPlacementContext;
import org.apache.hadoop.yarn.server.resourcemanager.placement.PlacementManager;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FSAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FSLeafQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FSSchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairSchedulerConfiguration;
import org.apache.hadoop.yarn.util.resource.Resources;

final class FairKind implements SchedulerKind {
  private final FairScheduler scheduler = new FairScheduler();

  @Override
  public FairScheduler scheduler() {
    return scheduler;
  }

  /** FairScheduler reads its allocations from a path only. */
  @Override
  public void load(Surroundings surroundings) throws IOException {
    Path file = Files.createTempFile("fair-scheduler", ".xml");
    try (InputStream allocations = surroundings.open("fair-scheduler.xml")) {
      Files.copy(allocations, file, StandardCopyOption.REPLACE_EXISTING);
      surroundings.configuration.set(FairSchedulerConfiguration.ALLOCATION_FILE, file.toString());
      surroundings.context.setQueuePlacementManager(new PlacementManager());
      scheduler.setRMContext(surroundings.context);
      scheduler.init(surroundings.configuration);
    } finally {
      Files.delete(file);
    }
  }

  @Override
  public void addQuietly(RMNode node) {
    scheduler.getNodeTracker().addNode(new FSSchedulerNode(node, false));
  }

  /** In a ResourceManager a thread does this twice a second, under the scheduler's lock. */
  @Override
  public void afterAsks() {
    scheduler.update();
  }

  @Override
  public ApplicationPlacementContext placementIn(String queue) {
    return new ApplicationPlacementContext(queue);
  }

  /** A fifo leaf gives its share to the earliest app, and does not take it back from one that was earliest before. */
  @Override
  public void refresh(List<SchedulerApplicationAttempt> apps) {
    apps.forEach(app -> ((FSAppAttempt) app).setFairShare(Resources.createResource(0, 0)));
    scheduler.update();
  }

  @Override
  public Stage stageOf(SchedulerApplicationAttempt attempt) {
    var app = (FSAppAttempt) attempt;
    return Fields.<List<?>>read(app.getQueue(), "runnableApps").contains(app) ? Stage.ADMITTED : Stage.WAITING;
  }

  @Override
  public List<FairShare> sharesIn(String partition) {
    scheduler.update();
    return scheduler.getQueueManager().getQueues().stream()
        .sorted(Comparator.comparing(FSQueue::getName))
        .map(queue -> new FairShare(queue.getName(), queue instanceof FSLeafQueue,
            Cluster.sizeOf(queue.getMinShare()),
            Cluster.sizeOf(Resources.componentwiseMin(queue.getMaxShare(), scheduler.getClusterResource())),
            Cluster.sizeOf(queue.getFairShare()), Cluster.sizeOf(queue.getSteadyFairShare())))
        .toList();
  }

  /** Amounts as MiB and vcores. */
  record FairShare(String queue, boolean leaf, long[] min, long[] max, long[] instantaneous, long[] steady) {}
}
