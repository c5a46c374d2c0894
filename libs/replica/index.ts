export * from './chain';
export type * from './ports';
