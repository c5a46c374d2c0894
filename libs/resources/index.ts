export * from './edge';
export * from './kinds';
export * from './room';
export * from './shape';
export * from './vector';
