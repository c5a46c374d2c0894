export * from './configurator';
export * from './refused-heartbeats';
export * from './registry';
export * from './scheduler';
export * from './sealer';
export * from './snapshots';
export type { Reply } from './success';
export * from './verify';
export * from './preempting';
