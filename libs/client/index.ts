export type {
  Amounts,
  Answers,
  AppView,
  CallName,
  ContainerView,
  LiveUsage,
  MaintenanceView,
  NodeView,
  QueueView,
  Reason,
  Request,
  ReservationView,
  StartOrder,
  Success,
  Usage,
} from '#contracts';
export { type ErrorCode, Refusal } from '#contracts/wire';
export { Client, type LogsOptions, type Reply, type WatchOptions } from './client';
export { type ConnectOptions, connect } from './connect';
export type * from './event-types';
export type { EventCursor, EventsOptions, StreamedEvent } from './events';
export type { HeartbeatBody, HeartbeatOptions, Heartbeats } from './heartbeats';
export type { Exit, NodeOptions, RunningNode } from './node/options';
export type { CallOptions } from './request';
