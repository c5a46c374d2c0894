export type {
  Chapter,
  LoggedEvent,
  Sentence,
  StoryNames,
  UsageRow,
  UsageSeries,
  WrittenReport,
} from './audit-replies';
export type { BudgetCarried, BudgetOpened, BudgetReached, BudgetRenewed, UsedHours } from './budget-events';
export type { BudgetView, UserBudgetView } from './budget-replies';
export {
  type AuditCall,
  type Moment,
  type PastCall,
  type StoryKind,
  moment,
  pastCalls,
  storyKinds,
} from './calls/audit';
export {
  type Answers,
  type Body,
  type CallName,
  type Request,
  bodyLimitOf,
  callNames,
  calls,
  declarationOf,
  serverOf,
} from './calls/calls';
export type { DescribedTask } from './calls/app-history';
export type { ConfigurationFile } from './calls/configuration';
export type { CredentialView } from './calls/credentials';
export type {
  Comparison,
  QueueComparison,
  QueueMetrics,
  RanOut,
  ReplayTotals,
  WhatifProgress,
  WhatifReport,
} from './whatif-replies';
export type { SessionOutput } from './calls/sessions';
export type { Terminal } from './terminal';
export {
  type Configuration,
  type ConfigurationChange,
  type QueueMapping,
  type SourceKind,
  type UserLimits,
  type WorkflowPriority,
  builtInConfiguration,
  upcastConfiguration,
} from './configuration';
export type { CredentialIssued, CredentialRevoked } from './credential-events';
export { checkStorable, decodeBody, readBody } from './decode';
export { duration, readDuration } from './duration';
export type { Estimate, NoEstimate, Outlook } from './estimate';
export { dayMsOf, readIsoTime, readOffset, time } from './time';
export { timeZone } from './time-zone';
export { type EventOf, type EventType, ignoreEvent } from './event-types';
export type {
  AppAdmitted,
  AppEnded,
  AppPaused,
  AppResumed,
  AppSubmitted,
  AppUpdated,
  CommitMessage,
  ClockSet,
  ClockStepped,
  ConfigApplied,
  ContainerEnded,
  ContainerGranted,
  ContainerStopping,
  ContainerStuck,
  Event,
  Gate,
  HistoryRetired,
  HoldEnded,
  HoldEnding,
  HoldPlaced,
  LimitHeld,
  LimitReleased,
  IndexOutcome,
  LogRestored,
  RulesChanged,
  Origin,
  PriorityRule,
  QueueCreated,
  QueueRemoved,
  RetryDue,
  TaskRecord,
  TaskSet,
  TaskWaiting,
} from './events';
export {
  type Amounts,
  type DeviceInstances,
  type WrittenAmounts,
  name,
  partition,
  priority,
  text,
  writtenAmounts,
} from './fields';
export type {
  NodeAssigned,
  NodeChange,
  NodeChanged,
  NodeDescription,
  NodeDrained,
  NodeDraining,
  NodeLost,
  NodeRegistered,
  NodeRemoved,
  NodeRevived,
  NodeSilent,
} from './node-events';
export {
  type Heartbeat,
  type HeartbeatVerdict,
  type OutputRequest,
  type Report,
  type SessionAnswer,
  type SessionRequest,
  heartbeat,
  heartbeatVerdict,
  outputRequest,
  report,
} from './node-messages';
export { parse, parseName, tryParse } from './parse';
export type {
  ContainerSpared,
  ContainerWarned,
  Justification,
  PreemptionAccepted,
  PreemptionProposed,
  PreemptionReason,
  PreemptionRejected,
  PreemptionWithdrawn,
  RejectionReason,
  ShareSummary,
} from './preemption-events';
export type { ContainerCleared, ContainerIdle, GpuTime, GpusMeasured } from './gpu-events';
export type { GpuCount, GpuReport } from './node-messages';
export type * from './node-replies';
export type { IdleWarning } from './replies';
export type { PreemptionRules } from './preemption-rules';
export {
  type AllotEvent,
  type EventTypePattern,
  type TypesMatching,
  eventScopes,
  eventTypePatterns,
  eventTypes,
  typesMatching,
} from './program-events';
export type {
  AppOrder,
  AutoCreation,
  BookingRules,
  Budget,
  BudgetPeriod,
  InheritedSettings,
  MaxShare,
  PartitionShares,
  Percent,
  PriorityGrant,
  QueueConfiguration,
  QueueOrder,
  QueueRules,
  QueueTemplate,
  Share,
  UserLimit,
  Weight,
} from './queue-configuration';
export type {
  AppState,
  AppView,
  ContainerState,
  ContainerView,
  EndReason,
  LiveUsage,
  NodeState,
  NodeView,
  Output,
  OutputAnswer,
  Payload,
  QueueUsage,
  QueueView,
  Reason,
  ReportAnswer,
  ReservationView,
  StartOrder,
  Success,
  TaskView,
  Usage,
  VersionView,
  WhyCode,
} from './replies';
export type {
  ReservationCreated,
  ReservationDefinition,
  ReservationEnded,
  ReservationRecurred,
  ReservationStarted,
  ReservationUpdated,
  RoomReleased,
  RoomReserved,
  Slot,
  Stage,
} from './reservation-events';
export type { ReservationSpec } from './reservation-spec';
export { type AppSpec, type TaskSpec, appSpec, taskSpec } from './specs';
export type { AppDependencies, AppResultState, TaskReady } from './dependency-events';
export { countIndexes } from './count-indexes';
export { taskAfter, withMaxRuntime } from './task-after';
export type {
  MaintenanceEnded,
  MaintenanceEvent,
  MaintenancePlanned,
  MaintenanceStarted,
} from './maintenance-events';
export type { MaintenanceSpan, MaintenanceView } from './replies';
