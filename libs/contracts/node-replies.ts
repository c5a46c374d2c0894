import type { Amounts } from './fields';

export interface GpuView {
  index: number;
  /** An admin has drained it. */
  drained?: true;
  /** Its node reports it in `devicesOut`. */
  out?: true;
  /** One for each container, oldest first. One that is `leaving` is warned or stopping. */
  tenants: { app: string; user: string; share: number; memory?: number; leaving?: true }[];
  /** How many more there are than a reply can hold. */
  tenantsLeftOut?: number;
}

/** What one user has on a node through one queue. */
export interface NodeUser {
  user: string;
  queue: string;
  containers: number;
  used: Amounts;
}

/** Over all the nodes that pass a list's filters, on whichever page. */
export interface NodeSums {
  nodes: number;
  /** How many of them the filter of the same name would keep. */
  problem: number;
  maintenance: number;
  total: Amounts;
  used: Amounts;
  free: Amounts;
}
