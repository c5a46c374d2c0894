import type { TaskRecord, TaskSet } from './events';

/** The whole task after an event, given what it was before. */
export function taskAfter({ task, kept }: TaskSet, before: TaskRecord | undefined): TaskRecord {
  return kept ? { ...task, ...Object.fromEntries(kept.map((field) => [field, before?.[field]])) } : task;
}

/** A task after an `app.updated` with a `maxRuntime`. Its keys are in the order of the log, whichever it had. */
export function withMaxRuntime(record: TaskRecord, maxRuntime: number): TaskRecord {
  const { maxRuntime: _before, runtimeByDefault: _byDefault, ...others } = record;
  const { keepGoing, features, after, indexes, onePerNode, stated, fallbackResources, ...earlier } = others;
  return {
    ...earlier,
    maxRuntime,
    keepGoing,
    features,
    after,
    indexes,
    onePerNode,
    stated,
    fallbackResources,
  };
}
