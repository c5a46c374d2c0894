export { clearAway } from './clear-away';
export type { DemoCluster } from './demo-cluster';
export { Play } from './play';
export { setUp } from './set-up';
