export * from './diff';
export * from './fraction';
export * from './tree';
