import type { AppSpec } from '#contracts';

/** What a rerun does differently. An absent field stays as it was. */
export interface RerunChanges {
  id?: string;
  queue?: string;
  priority?: number;
  maxRuntime?: string;
  /** False: outside any. */
  reservation?: string | false;
}

/** With no client attached, such a job would hold its room for nobody. */
export function isInteractive({ tasks: [first] = [] }: AppSpec): boolean {
  return Boolean(first?.stdin || first?.terminal);
}

/** The body for `app.submit`, from the one that `app.spec` gave. */
export function rerunOf(spec: AppSpec, changes: RerunChanges): AppSpec {
  const { id, queue, priority = spec.priority, maxRuntime, reservation = spec.reservation } = changes;
  const limited = <Task>(task: Task): Task => (maxRuntime === undefined ? task : { ...task, maxRuntime });
  return {
    ...spec,
    id,
    // A reservation names its own queue.
    queue: queue ?? (changes.reservation ? undefined : spec.queue),
    priority,
    reservation: reservation || undefined,
    master: spec.master && limited(spec.master),
    tasks: spec.tasks?.map(limited),
  };
}
