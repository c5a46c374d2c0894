export { type LoggedEvent, type Violation, violationsIn } from './checker';
export * from './ports';
export * from './virtual-cluster';
