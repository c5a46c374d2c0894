package allot;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceLimits;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.AbstractLeafQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.ResourceCommitRequest;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy.FifoOrderingPolicyForPendingApps;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy.IteratorSelector;

final class CapacityKind implements SchedulerKind {
  private final CapacityScheduler scheduler = new CapacityScheduler() {
    @Override
    public boolean tryCommit(Resource total, @SuppressWarnings("rawtypes") ResourceCommitRequest request, boolean ask) {
      boolean committed = super.tryCommit(total, request, ask);
      withdrew |= !committed && request.anythingAllocatedOrReserved();
      return committed;
    }
  };
  private boolean refreshing;
  private boolean withdrew;

  /** Shows waiting apps only during a refresh, and only until one is admitted, so that no limit is stale. */
  private final class Gate extends FifoOrderingPolicyForPendingApps<FiCaSchedulerApp> {
    @Override
    public Iterator<FiCaSchedulerApp> getAssignmentIterator(IteratorSelector selector) {
      int waiting = getNumSchedulableEntities();
      var apps = super.getAssignmentIterator(selector);
      return new Iterator<>() {
        @Override
        public boolean hasNext() {
          return refreshing && getNumSchedulableEntities() == waiting && apps.hasNext();
        }

        @Override
        public FiCaSchedulerApp next() {
          return apps.next();
        }

        @Override
        public void remove() {
          apps.remove();
        }
      };
    }
  }

  @Override
  public CapacityScheduler scheduler() {
    return scheduler;
  }

  @Override
  public void load(Surroundings surroundings) {
    scheduler.setConf(surroundings.configuration);
    scheduler.setRMContext(surroundings.context);
    scheduler.init(surroundings.configuration);
  }

  @Override
  public void addQuietly(RMNode node) {
    scheduler.getNodeTracker().addNode(new FiCaSchedulerNode(node, false, node.getNodeLabels()));
    scheduler.getRMContext().getNodeLabelManager().activateNode(node.getNodeID(), node.getTotalCapability());
  }

  @Override
  public void refresh(List<SchedulerApplicationAttempt> apps) {
    for (CSQueue queue : scheduler.getCapacitySchedulerQueueManager().getQueues().values()) {
      if (queue instanceof AbstractLeafQueue leaf && !(leaf.getPendingAppsOrderingPolicy() instanceof Gate)) {
        Fields.write(leaf, "pendingOrderingPolicy", new Gate());
      }
    }
    apps.forEach(app -> recount((FiCaSchedulerApp) app));
    apps.stream().map(app -> app.getQueue().getAbstractUsersManager()).distinct()
        .forEach(users -> Fields.call(users, "computeNumActiveUsersWithOnlyPendingApps"));
    Resource total = scheduler.getClusterResource();
    refreshing = true;
    scheduler.getRootQueue().updateClusterResource(total, new ResourceLimits(total));
    refreshing = false;
  }

  /**
   * YARN decides whether an app makes its user active at the moment that it asks, and not again when it is admitted.
   * It also leaves an app's place in a fair order as it was when a reservation is met.
   */
  private void recount(FiCaSchedulerApp app) {
    var leaf = app.getCSLeafQueue();
    boolean admitted = stageOf(app) == Stage.ADMITTED;
    if (admitted) leaf.getOrderingPolicy().containerAllocated(app, null);
    if (admitted && !app.getSchedulerKeys().isEmpty()) {
      leaf.getUsersManager().activateApplication(app.getUser(), app.getApplicationId());
    } else {
      leaf.getUsersManager().deactivateApplication(app.getUser(), app.getApplicationId());
    }
  }

  @Override
  public void skipDelays(SchedulerApplicationAttempt app) {
    for (var key : app.getSchedulerKeys()) {
      int missed = 0;
      while (missed < scheduler.getNumClusterNodes()) {
        missed = app.addMissedNonPartitionedRequestSchedulingOpportunity(key);
      }
    }
    // These let an ask that has long been passed over reserve more nodes than it wants containers.
    Fields.<Collection<?>>read(app, "reReservations").clear();
  }

  /**
   * YARN counts out an app that waits at a limit on parallel apps, although it never counted it in. It then forgets
   * a user who still has apps, with all that they use.
   */
  @Override
  public void beforeFinish(SchedulerApplicationAttempt app) {
    if (stageOf(app) != Stage.WAITING) return;
    ((FiCaSchedulerApp) app).getCSLeafQueue().getUsersManager().getUserAndAddIfAbsent(app.getUser())
        .submitApplication();
  }

  @Override
  public boolean takeWithdrawal() {
    boolean before = withdrew;
    withdrew = false;
    return before;
  }

  @Override
  public Stage stageOf(SchedulerApplicationAttempt attempt) {
    var app = (FiCaSchedulerApp) attempt;
    if (!app.isRunnable()) return Stage.WAITING;
    return app.getCSLeafQueue().getApplications().contains(app) ? Stage.ADMITTED : Stage.RUNNABLE;
  }

  @Override
  public List<Share> sharesIn(String partition) {
    var shares = new ArrayList<Share>();
    addShares(scheduler.getRootQueue(), partition, shares);
    return shares;
  }

  private static void addShares(CSQueue queue, String partition, List<Share> shares) {
    var parts = queue.getQueueCapacities();
    boolean leaf = queue instanceof AbstractLeafQueue;
    shares.add(new Share(queue.getQueuePath(), partition, leaf,
        parts.getAbsoluteCapacity(partition), parts.getAbsoluteMaximumCapacity(partition),
        Cluster.sizeOf(queue.getEffectiveCapacity(partition)),
        Cluster.sizeOf(queue.getEffectiveMaxCapacity(partition))));
    if (!leaf) for (CSQueue child : queue.getChildQueues()) addShares(child, partition, shares);
  }
}
