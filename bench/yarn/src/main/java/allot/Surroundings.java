package allot;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.metrics2.impl.MetricsSystemImpl;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.net.NodeBase;
import org.apache.hadoop.security.Groups;
import org.apache.hadoop.security.NullGroupsMapping;
import org.apache.hadoop.yarn.LocalConfigurationProvider;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.event.AsyncDispatcher;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.event.EventHandler;
import org.apache.hadoop.yarn.server.resourcemanager.RMContextImpl;
import org.apache.hadoop.yarn.server.resourcemanager.ahs.RMApplicationHistoryWriter;
import org.apache.hadoop.yarn.server.resourcemanager.metrics.NoOpSystemMetricPublisher;
import org.apache.hadoop.yarn.server.resourcemanager.nodelabels.RMNodeLabelsManager;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.ContainerAllocationExpirer;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeImpl;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.QueueMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.constraint.AllocationTagsManager;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.constraint.MemoryPlacementConstraintManager;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/** What a scheduler needs of a ResourceManager, with no thread, port or file. */
final class Surroundings {
  private static final YarnConfiguration DEFAULTS = defaults();

  final YarnConfiguration configuration = new YarnConfiguration(DEFAULTS);
  final RMContextImpl context = new RMContextImpl();
  /** What the scheduler has told the rest of the ResourceManager. */
  final List<Event<?>> events = new ArrayList<>();
  Consumer<Event<?>> listener = events::add;

  private final Map<String, byte[]> files = new HashMap<>();

  Surroundings(JsonNode request) throws IOException {
    for (JsonNode file : request.get("files")) {
      files.put(file.get("name").asText(), file.get("bytes").binaryValue());
    }
    for (String name : List.of("yarn-site.xml", "resource-types.xml")) {
      if (files.containsKey(name)) configuration.addResource(open(name), name);
    }
    // Hadoop keeps these in static fields.
    ResourceUtils.resetResourceTypes(configuration);
    Groups.getUserToGroupsMappingServiceWithLoadedConfiguration(configuration);
    QueueMetrics.clearQueueMetrics();
    DefaultMetricsSystem.setMiniClusterMode(true);
    DefaultMetricsSystem.setInstance(new MetricsSystemImpl());

    context.setYarnConfiguration(configuration);
    Fields.write(context.getServiceContext(), "rmDispatcher", new AsyncDispatcher() {
      @Override
      @SuppressWarnings("rawtypes")
      public EventHandler<Event> getEventHandler() {
        return event -> listener.accept(event);
      }
    });
    context.setConfigurationProvider(new LocalConfigurationProvider() {
      @Override
      public InputStream getConfigurationInputStream(Configuration bootstrap, String name) {
        return open(name);
      }
    });
    context.setNodeLabelManager(labels(request.path("labels")));
    context.setRMApplicationHistoryWriter(new RMApplicationHistoryWriter());
    context.setSystemMetricsPublisher(new NoOpSystemMetricPublisher());
    context.setAllocationTagsManager(new AllocationTagsManager(context));
    context.setPlacementConstraintManager(new MemoryPlacementConstraintManager());
    Object active = context.getActiveServiceContext();
    Fields.write(active, "containerAllocationExpirer", new ContainerAllocationExpirer(context.getDispatcher()));
    Fields.write(active, "containerTokenSecretManager", NoTokens.FOR_CONTAINERS);
    Fields.write(active, "nmTokenSecretManager", NoTokens.FOR_NODES);
  }

  /** Null if no such file was given. */
  InputStream open(String name) {
    return files.containsKey(name) ? new ByteArrayInputStream(files.get(name)) : null;
  }

  /** A running node that the ResourceManager knows, and the scheduler not yet. */
  RMNode enrol(JsonNode spec) throws IOException {
    String host = "node-" + spec.get("node").asInt();
    String partition = spec.get("partition").asText();
    NodeId id = NodeId.newInstance(host, 1);
    if (!partition.isEmpty()) context.getNodeLabelManager().replaceLabelsOnNode(Map.of(id, Set.of(partition)));
    var place = new NodeBase(host, spec.path("rack").asText("/default-rack"));
    var node = new RMNodeImpl(id, context, host, 1, 2, place, Cluster.resourceOf(spec), "") {
      @Override
      public NodeState getState() {
        return NodeState.RUNNING;
      }
    };
    context.getRMNodes().put(id, node);
    return node;
  }

  private RMNodeLabelsManager labels(JsonNode labels) throws IOException {
    var manager = new RMNodeLabelsManager() {
      @Override
      protected void initNodeLabelStore(Configuration unused) {}
    };
    manager.init(configuration);
    for (JsonNode label : labels) {
      manager.addToCluserNodeLabels(
          Set.of(NodeLabel.newInstance(label.get("name").asText(), !label.get("shared").asBoolean())));
    }
    return manager;
  }

  private static YarnConfiguration defaults() {
    var defaults = new YarnConfiguration();
    defaults.setBoolean(YarnConfiguration.NODE_LABELS_ENABLED, true);
    defaults.set("hadoop.security.group.mapping", NullGroupsMapping.class.getName());
    // Until this wait ends, asks are not cut down to the largest node.
    defaults.setLong(YarnConfiguration.RM_WORK_PRESERVING_RECOVERY_SCHEDULING_WAIT_MS, Long.MAX_VALUE / 2);
    return defaults;
  }
}
