import type { App, Hold, Node, Task } from '#lib/cluster';
import type { HoldEnding } from '#lib/contracts';

export interface Grant {
  kind: 'grant';
  task: Task;
  node: Node;
  /** A hold of the task that it takes the place of. */
  hold?: Hold;
  /** A hold of another task that must end first. */
  yielding?: Hold;
}

/** What the scheduler should do next. */
export type Step =
  | Grant
  | { kind: 'hold'; task: Task; node: Node }
  | { kind: 'end-holds'; endings: { hold: Hold; reason: HoldEnding }[] }
  | { kind: 'admit'; app: App };
