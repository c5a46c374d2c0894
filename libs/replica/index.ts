export * from './chain';
export type * from './duty';
export * from './follower';
export type * from './ports';
export type { ReadOptions } from './reads';
export * from './replica';
export * from './seating';
export { type Archived, Transaction } from './transaction';
