package allot;

import java.util.Set;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ExecutionType;
import org.apache.hadoop.yarn.api.records.LogAggregationContext;
import org.apache.hadoop.yarn.api.records.NMToken;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.Token;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.api.ContainerType;
import org.apache.hadoop.yarn.server.resourcemanager.security.NMTokenSecretManagerInRM;
import org.apache.hadoop.yarn.server.resourcemanager.security.RMContainerTokenSecretManager;

/** No container is ever launched, and making its tokens would look up the name of its node. */
final class NoTokens {
  static final RMContainerTokenSecretManager FOR_CONTAINERS =
      new RMContainerTokenSecretManager(new YarnConfiguration()) {
        @Override
        public Token createContainerToken(ContainerId id, int version, NodeId node, String user, Resource size,
            Priority priority, long createdAt, LogAggregationContext logs, String label, ContainerType type,
            ExecutionType execution, long request, Set<String> tags) {
          return null;
        }
      };

  static final NMTokenSecretManagerInRM FOR_NODES =
      new NMTokenSecretManagerInRM(new YarnConfiguration()) {
        @Override
        public NMToken createAndGetNMToken(String user, ApplicationAttemptId attempt, Container container) {
          return null;
        }
      };

  private NoTokens() {}
}
