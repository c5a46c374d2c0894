package allot;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.yarn.server.resourcemanager.placement.ApplicationPlacementContext;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;

/** What differs between YARN's schedulers. One instance serves one cluster. */
interface SchedulerKind {
  /** How far an app has come: past the limits on parallel apps, and then past the master limit. */
  enum Stage {
    WAITING,
    RUNNABLE,
    ADMITTED
  }

  /** Parts of the partition, and amounts as MiB and vcores. */
  record Share(String queue, String partition, boolean leaf, float capacity, float maxCapacity,
      long[] guaranteed, long[] max) {}

  AbstractYarnScheduler<?, ?> scheduler();

  /** Initialises the scheduler from the files, and starts no thread that schedules. Throws if it refuses them. */
  void load(Surroundings surroundings) throws IOException;

  /** Adds a node without working out every queue's share again, as the next NodeAddedSchedulerEvent will. */
  void addQuietly(RMNode node);

  /** Called once, when every app of a timed run has asked. */
  default void afterAsks() {}

  /** What the placement rules would say of an app that names this queue, if the scheduler needs to be told. */
  default ApplicationPlacementContext placementIn(String queue) {
    return null;
  }

  /** Brings up to date what the scheduler caches between events. */
  void refresh(List<SchedulerApplicationAttempt> apps);

  /** Takes away what the scheduler counts in heartbeats. Called before each one. */
  default void skipDelays(SchedulerApplicationAttempt app) {}

  /** Called before an app is removed. */
  default void beforeFinish(SchedulerApplicationAttempt app) {}

  /** Whether, since the last call, the scheduler chose an ask and then refused its own choice. */
  default boolean takeWithdrawal() {
    return false;
  }

  Stage stageOf(SchedulerApplicationAttempt app);

  List<? extends Record> sharesIn(String partition);
}
