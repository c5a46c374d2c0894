package allot;

import java.util.List;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppImpl;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptImpl;

/** The ResourceManager's record of an app with one attempt. Its state machines are not run. */
final class App extends RMAppImpl {
  final ApplicationAttemptId attemptId;
  final RMAppAttemptImpl attempt;
  /** As last reported. */
  SchedulerKind.Stage stage = SchedulerKind.Stage.WAITING;

  App(RMContext context, ApplicationSubmissionContext submission, String user, ResourceRequest master) {
    super(submission.getApplicationId(), context, context.getYarnConfiguration(), "app", user,
        submission.getQueue(), submission, context.getScheduler(), null, 0, "YARN", Set.of(), List.of(master));
    attemptId = ApplicationAttemptId.newInstance(getApplicationId(), 1);
    attempt = new RMAppAttemptImpl(attemptId, context, context.getScheduler(), null, submission,
        context.getYarnConfiguration(), List.of(master), this);
  }

  static ApplicationId idOf(int number) {
    return ApplicationId.newInstance(0, number);
  }

  @Override
  public RMAppAttempt getCurrentAppAttempt() {
    return attempt;
  }

  @Override
  public RMAppAttempt getRMAppAttempt(ApplicationAttemptId id) {
    return attempt;
  }
}
