import { SeqSet } from '#core/collections/seq-set';
import type { Container } from '../entities';

/** Call after a container has become running or stopping. */
export function listLive(container: Container): void {
  const { task, state } = container;
  if (state === 'running') (task.runningContainers ??= new SeqSet()).add(container);
  else (task.stoppingContainers ??= new Set()).add(container);
}

/** Call before a live container changes its state. */
export function unlistLive(container: Container): void {
  const { task, state } = container;
  if (state === 'running') {
    task.runningContainers!.delete(container);
    if (task.runningContainers!.size === 0) task.runningContainers = undefined;
  } else {
    task.stoppingContainers!.delete(container);
    if (task.stoppingContainers!.size === 0) task.stoppingContainers = undefined;
  }
}
