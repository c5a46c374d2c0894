import type { ContainerEnded, ContainerStopping, TaskRecord } from '#contracts';

/**
 * Whether this is how Allot fails a grant whose payload is missing or altered: with an error, and without a process.
 * The log cannot show whether the payload really was, since the row may have been put back.
 */
export function isWithheld(
  event: ContainerStopping | ContainerEnded,
  grantSeq: number,
  task: TaskRecord,
): boolean {
  return (
    event.type === 'container.ended' &&
    event.reason === 'exited' &&
    event.cause === grantSeq &&
    event.error !== undefined &&
    event.exitCode === undefined &&
    event.outcome !== 'done' &&
    task.payload !== undefined
  );
}
