import type { AppState } from '#contracts';
import type { Draft } from '#core/cluster/draft';
import type { App, Container } from '#core/cluster/entities';
import type { Translated } from '#core/commands/apply-configuration';
import type { ContainerEnding } from '#core/commands/end-container';
import type { HashedApp } from '#core/commands/submit';
import type { UsageTrail } from '../verify/arithmetic/usage-trail';

/** Things of the same moment and batch are decided together, as in one commit. Lower batches go first. */
export interface Timed {
  atMs: number;
  batch: number;
}

/** Something from outside that belongs to no app: a change of a node, or of a reservation. It may be refused. */
export interface Change extends Timed {
  what: string;
  apply(draft: Draft): void;
}

export interface Reconfiguration extends Timed {
  configuration: Translated;
}

/** Something that was done to an app after its submission. */
export interface AppAction extends Timed {
  /** How long after the app's start it came, if the app itself did it. It then follows the simulated start. */
  afterStartMs?: number;
  apply(draft: Draft, app: App): void;
}

/** How a container ends if it is left alone. */
export interface Run {
  ms: number;
  ending: ContainerEnding;
  batch: number;
}

/** How long containers take to leave once they are told to. */
export interface ReactionTimes {
  /** From a warning until it leaves of its own accord. Infinity: it stays until it is stopped. */
  yieldMs(container: Container): number;
  /** From the order to stop a process until its node confirms. */
  stopMs(container: Container): number;
}

export interface JobBehavior {
  /** Undefined: it runs until something ends it. */
  runOf(container: Container): Run | undefined;
  readonly acts: AppAction[];
}

export interface Arrival extends Timed {
  user: string;
  spec: HashedApp;
  /** Of the apps in its `after`, those that had ended before the period. */
  earlierResults?: [string, AppState][];
}

export type Input = Change | Reconfiguration | Arrival;

/** All that a replay is given. It holds no decision of any scheduler, save in its snapshot. */
export interface ReplayScenario {
  fromMs: number;
  /** Infinity: until all is done that can be. */
  toMs: number;
  /** The state at the start, if that is not empty. */
  snapshot?: string[];
  /** What was used in the month before the start, which budgets count too. */
  earlierUsage?: UsageTrail;
  /** In order of time. */
  inputs: Input[];
  /** By app. */
  jobs: Map<string, JobBehavior>;
  reactionTimes: ReactionTimes;
  /** All that its tasks need of a node. Added nodes have them. */
  features?: string[];
  assumptions: string[];
}

/** What the replay itself needs of a scenario. */
export type Script = Omit<ReplayScenario, 'jobs'> & { jobs: Pick<ReplayScenario['jobs'], 'get'> };
