import type { ReservationDefinition, Slot, Stage } from '#contracts';

const sizeKey = (resources: Slot['resources'], lengthMs: number): string =>
  JSON.stringify([Object.entries(resources).sort(), lengthMs]);
const keyOfSlot = ({ resources, startMs, endMs }: Slot): string => sizeKey(resources, endMs - startMs);
const keyOfStage = ({ resources, duration }: Stage): string =>
  sizeKey(resources, Math.ceil((duration * 1000) / 1000) * 1000);

/** Whether the slots are these stages' containers, no more and no fewer, in whole gangs. */
function fill(slots: Slot[], stages: Stage[]): boolean {
  const wanted = new Map<string, { count: number; gangs: Set<number> }>();
  for (const stage of stages) {
    const key = keyOfStage(stage);
    const { count, gangs } = wanted.get(key) ?? { count: 0, gangs: new Set<number>() };
    wanted.set(key, { count: count + stage.count, gangs: gangs.add(stage.gang ?? 1) });
  }
  for (const slot of slots) {
    const left = wanted.get(keyOfSlot(slot));
    if (!left || slot.count < 1 || ![...left.gangs].some((gang) => slot.count % gang === 0)) return false;
    left.count -= slot.count;
  }
  return [...wanted.values()].every(({ count }) => count === 0);
}

function orderBreach(slots: Slot[], { stages, interpreter }: ReservationDefinition): string | undefined {
  const waiting = slots.toSorted((one, other) => other.startMs - one.startMs);
  let reachedMs = waiting.at(-1)!.startMs;
  for (const stage of stages) {
    const [key, notBeforeMs] = [keyOfStage(stage), reachedMs];
    for (let left = stage.count; left > 0;) {
      const slot = waiting.pop();
      if (!slot || keyOfSlot(slot) !== key || slot.startMs < notBeforeMs)
        return 'its stages are out of order';
      if (interpreter === 'order-no-gap' && slot.startMs > reachedMs) return 'its stages have a gap';
      left -= slot.count;
      reachedMs = Math.max(reachedMs, slot.endMs);
    }
  }
  return undefined;
}

/** How slots that were planned at `atMs` fail their definition, if they do. */
export function slotBreachOf(
  definition: ReservationDefinition,
  slots: Slot[],
  atMs: number,
): string | undefined {
  const { arrivalMs, deadlineMs, stages, interpreter, every } = definition;
  if (slots.some(({ startMs, endMs }) => startMs < arrivalMs || endMs > deadlineMs))
    return 'a slot lies outside its window';
  if (slots.some(({ startMs }) => startMs < atMs)) return 'a slot starts in the past';
  if (every !== undefined && !(every >= 1 && every * 1000 >= deadlineMs - arrivalMs))
    return 'its period is shorter than its window';
  const choices = interpreter === 'any' ? stages.map((stage) => [stage]) : [stages];
  if (slots.length === 0 || !choices.some((chosen) => fill(slots, chosen)))
    return 'its slots are not the containers, gangs and durations of its stages';
  return interpreter?.startsWith('order') ? orderBreach(slots, definition) : undefined;
}
