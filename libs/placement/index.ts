export * from './check';
export * from './order';
export * from './placer';
export * from './queue-max';
export * from './requirements';
