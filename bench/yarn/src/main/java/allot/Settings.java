package allot;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.security.authorize.AccessControlList;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.QueueState;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.security.AccessType;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.AbstractCSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.AbstractLeafQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.AbstractParentQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FSLeafQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler;
import org.apache.hadoop.yarn.util.Records;

/** What a loaded scheduler has in force for each queue, and where it sends the apps of some users. */
record Settings(Map<String, Map<String, Object>> queues, Map<String, String> placements) {
  static Settings of(RMContext context, JsonNode request) {
    var settings = new Settings(new HashMap<>(), new HashMap<>());
    if (context.getScheduler() instanceof FairScheduler fair) {
      fair.getQueueManager().getQueues().forEach(queue -> settings.queues.put(queue.getName(), valuesOf(fair, queue)));
    } else {
      ((CapacityScheduler) context.getScheduler()).getCapacitySchedulerQueueManager().getQueues().values()
          .forEach(queue -> settings.queues.put(queue.getQueuePath(), valuesOf((AbstractCSQueue) queue)));
    }
    request.get("users").forEach(user -> settings.placements.put(user.asText(), placementOf(context, user.asText())));
    return settings;
  }

  /** For an app that names no queue. */
  private static String placementOf(RMContext context, String user) {
    var submission = Records.newRecord(ApplicationSubmissionContext.class);
    submission.setQueue("default");
    submission.setApplicationName("app");
    try {
      var placement = context.getQueuePlacementManager().placeApplication(submission, user);
      if (placement != null) return placement.getFullQueuePath();
      var queue = context.getScheduler() instanceof CapacityScheduler capacity ? capacity.getQueue("default") : null;
      return queue instanceof AbstractLeafQueue ? queue.getQueuePath() : "refused";
    } catch (YarnException refusal) {
      return "refused";
    }
  }

  private static Map<String, Object> valuesOf(AbstractCSQueue queue) {
    var values = valuesOf(queue.getACLs());
    values.put("stopped", queue.getState() != QueueState.RUNNING);
    values.put("priority", queue.getPriority().getPriority());
    values.put("maxParallelApps", queue.getMaxParallelApps());
    values.put("maxAllocation", Cluster.sizeOf(queue.getMaximumAllocation()));
    values.put("labels", queue.getAccessibleNodeLabels());
    values.put("preemptable", !queue.getPreemptionDisabled());
    values.put("preemptableWithin", !queue.getIntraQueuePreemptionDisabledInHierarchy());
    if (queue instanceof AbstractLeafQueue leaf) {
      values.put("maxLifetime", leaf.getMaximumApplicationLifetime());
      values.put("defaultLifetime", leaf.getDefaultApplicationLifetime());
      values.put("defaultLabel", leaf.getDefaultNodeLabelExpression() == null ? "" : leaf.getDefaultNodeLabelExpression());
      values.put("userMinimum", leaf.getUserLimit());
      values.put("userFactor", leaf.getUserLimitFactor());
      values.put("userWeight", leaf.getUserWeights().getByUser("ann"));
      values.put("masterLimit", leaf.getMaxAMResourcePerQueuePercent());
      values.put("maxApps", leaf.getMaxApplications());
      values.put("defaultPriority", leaf.getDefaultApplicationPriority().getPriority());
      values.put("order", leaf.getOrderingPolicy().getConfigName());
    } else {
      values.put("order", ((AbstractParentQueue) queue).getQueueOrderingPolicy().getConfigName());
    }
    return values;
  }

  private static Map<String, Object> valuesOf(FairScheduler scheduler, FSQueue queue) {
    // A root that has no element keeps the permissions with which the scheduler starts.
    var all = new AccessControlList(queue.getParent() == null ? "*" : " ");
    var values = valuesOf(scheduler.getAllocationConfiguration().getQueueAcls()
        .getOrDefault(queue.getName(), Map.of(AccessType.SUBMIT_APP, all, AccessType.ADMINISTER_QUEUE, all)));
    if (queue.getParent() != null) values.put("weight", queue.getWeight());
    values.put("maxParallelApps", queue.getMaxRunningApps());
    values.put("order", queue.getPolicy().getName());
    values.put("preemptable", queue.isPreemptable());
    if (queue instanceof FSLeafQueue) {
      values.put("masterLimit", queue.getMaxAMShare());
      values.put("maxAllocation", Cluster.sizeOf(scheduler.getMaximumResourceCapability(queue.getName())));
      values.put("minShareTimeout", Fields.read(queue, "minSharePreemptionTimeout"));
      values.put("fairShareTimeout", Fields.read(queue, "fairSharePreemptionTimeout"));
      values.put("fairShareThreshold", Fields.read(queue, "fairSharePreemptionThreshold"));
    }
    return values;
  }

  private static Map<String, Object> valuesOf(Map<AccessType, AccessControlList> acls) {
    return new HashMap<>(Map.of(
        "submit", peopleOf(acls.get(AccessType.SUBMIT_APP)),
        "administer", peopleOf(acls.get(AccessType.ADMINISTER_QUEUE))));
  }

  private static List<String> peopleOf(AccessControlList acl) {
    if (acl == null) return List.of();
    if (acl.isAllAllowed()) return List.of("*");
    // In a list, * is a name like any other. No user or group here has such a name.
    return Stream.concat(acl.getUsers().stream(), acl.getGroups().stream().map(group -> "@" + group))
        .filter(name -> name.matches("@?[\\w.:@-]+")).toList();
  }
}
