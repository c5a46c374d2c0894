export * from './decorators';
export * from './host';
export * from './follower.module';
export * from './link';
export * from './runtime';
export * from './worker-pool';
