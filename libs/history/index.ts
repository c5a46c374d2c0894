export * from './history';
export type * from './ports';
export * from './questions';
