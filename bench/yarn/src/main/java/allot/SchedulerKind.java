package allot;

import java.io.IOException;
import java.util.List;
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

  /** Brings up to date what the scheduler caches between events. */
  void refresh(List<SchedulerApplicationAttempt> apps);

  /** Takes away what the scheduler counts in heartbeats. Called before each one. */
  void skipDelays(SchedulerApplicationAttempt app);

  /** Called before an app is removed. */
  void beforeFinish(SchedulerApplicationAttempt app);

  /** Whether, since the last call, the scheduler chose an ask and then refused its own choice. */
  boolean takeWithdrawal();

  Stage stageOf(SchedulerApplicationAttempt app);

  List<Share> sharesIn(String partition);
}
