export * from './diff';
export * from './fraction';
export * from './parts';
export * from './spelling';
export * from './split';
export * from './tree';
