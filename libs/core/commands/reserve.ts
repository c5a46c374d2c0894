import type { Body, ReservationDefinition, ReservationSpec, Slot, Stage } from '#contracts';
import { Refusal, limits, quote } from '#contracts/wire';
import type { Cluster } from '#core/cluster/cluster';
import type { Draft } from '#core/cluster/draft';
import type { Queue } from '#core/cluster/entities';
import { requireQueue } from '#core/cluster/lookup';
import type { Reservation } from '#core/cluster/reservations';
import { isSameJson } from '#core/collections/same-json';
import { ReservationPlan, type Shortage } from '#core/reservations/plan';
import { formatAbsentNodes } from '#core/reservations/shortfalls';
import { formatSums } from '#core/resources/amounts/format-amounts';
import { readAsk } from '#core/resources/amounts/read-amounts';
import { withImplied } from '#core/resources/cards';
import { Kinds } from '#core/resources/kinds';
import { type Shape, compileShape } from '#core/resources/shape';
import { admitTasks } from './admit-tasks';
import { endReservation } from './end-reservation';
import {
  isReservable,
  noSuchReservation,
  requireBooker,
  requireLive,
  requireReservationOwner,
} from './reservation-access';
import { checkUserLimits, othersOf } from './reservation-limits';
import { taskRecord } from './task-record';

type Asked = Omit<ReservationSpec, 'id' | 'queue'>;

export interface Booked {
  reservation: Reservation;
  warnings: string[];
}

const isoOf = (atMs: number): string => new Date(atMs).toISOString();

function definitionOf(
  { arrival, deadline, interpreter, prefer, every, timeZone }: Asked,
  stages: Stage[],
): ReservationDefinition {
  return {
    arrivalMs: arrival,
    deadlineMs: deadline,
    stages,
    interpreter,
    prefer: prefer === 'late' ? prefer : undefined,
    every,
    timeZone: every === undefined ? undefined : timeZone,
  };
}

function gangOf({ gang, count }: Asked['stages'][number]): number | undefined {
  return gang === true ? count : gang || undefined;
}

/**
 * Whether a request repeats the one that led to a definition. It compares unrounded sizes, since the rounding may
 * have changed.
 */
function isRepeatOf(state: Cluster, spec: Asked, earlier: ReservationDefinition): boolean {
  const stages = spec.stages.map((stage, place) => ({
    ...stage,
    fallbackResources: undefined,
    gang: gangOf(stage),
    resources: readAsk(stage.resources, state.config.devices, `stages[${place}].resources`),
  }));
  const asAsked = earlier.stages.map(({ asked, resources, count, gang, duration }) => ({
    resources: asked ?? resources,
    count,
    gang,
    duration,
  }));
  return isSameJson(definitionOf(spec, stages), { ...earlier, stages: asAsked });
}

function checkWindow({ arrival, deadline, every }: Asked, state: Cluster, nowMs: number): void {
  const behind = state.clock.step
    ? " in the log, which has yet to follow a step of the database's clock"
    : '';
  const problem =
    deadline <= Math.max(arrival, nowMs)
      ? `deadline: must be after the arrival, and after now, which is ${isoOf(nowMs)}${behind}`
      : deadline > nowMs + limits.bookingSeconds * 1000
        ? `deadline: must be within ${limits.bookingSeconds / 86_400} days from now`
        : every !== undefined && every * 1000 < deadline - arrival
          ? 'every: must be at least the time from arrival to deadline'
          : undefined;
  if (problem) throw new Refusal('invalid', `${problem}.`);
}

function checkedStages(state: Cluster, leaf: Queue, spec: Asked): { stages: Stage[]; warnings: string[] } {
  const tasks = spec.stages.map((stage, place) => {
    const field = `stages[${place}]`;
    if (stage.count % (gangOf(stage) ?? 1) !== 0)
      throw new Refusal('invalid', `${field}.count: must be a multiple of its gang.`);
    return {
      field,
      record: taskRecord(
        state,
        leaf.settings,
        {
          resources: stage.resources,
          fallbackResources: stage.fallbackResources,
          count: stage.count,
          partition: '',
        },
        field,
        field,
      ),
    };
  });
  const stages = tasks.map(({ field, record }, place): Stage => {
    const [stage, { resources, devices, count, fallbackResources }] = [spec.stages[place]!, record];
    const asked = record.stated ? readAsk(stage.resources, state.config.devices, field) : record.asked;
    return {
      asked,
      resources,
      devices,
      count,
      gang: gangOf(stage),
      duration: stage.duration,
      fallbackResources,
    };
  });
  return { stages, warnings: admitTasks(state, tasks) };
}

function noRoom(
  state: Cluster,
  leaf: Queue,
  plan: ReservationPlan,
  shortage: Shortage,
  later: Slot[] | undefined,
  { every, stages }: ReservationDefinition,
): Refusal {
  const { userMax, userAverage } = leaf.settings.written.reservations ?? {};
  const guarantee = `the guarantee of ${leaf.path} (${formatSums(state.kinds.toAmounts(plan.capacity))})`;
  const cause = {
    plan: `They do not fit in ${guarantee}, beside what is booked.`,
    userMax: `One user may book ${userMax?.percent}% of ${guarantee} at a time (reservations.userMax).`,
    userAverage: `One user may book ${userAverage?.percent}% of ${guarantee} on average (reservations.userAverage).`,
  }[shortage];
  const absent = formatAbsentNodes(state);
  const missing = plan.kindsMissingFor(stages).flatMap((kind) => state.kinds.list[kind]?.name ?? []);
  const notes =
    (missing.length > 0 ? ` That guarantee has no ${missing.join(' or ')}.` : '') +
    (absent && ` Nodes that are away or offer less (${absent}) count only with what they offer now.`) +
    (plan.hasGaps ? ' What goes into planned maintenance does not count for that time.' : '') +
    (every !== undefined ? ' Every occurrence must fit, also after clocks change.' : '');
  const way = later
    ? `The earliest window that would fit is from ${isoOf(later[0]!.startMs)} to ${isoOf(Math.max(...later.map(({ endMs }) => endMs)))}.`
    : 'No later window was found either; ask for less, or for smaller gangs.';
  return new Refusal(
    'conflict',
    `stages: there is no place for them between arrival and deadline. ${cause}${notes} ${way}`,
  );
}

function planned(
  { state, nowMs }: Draft,
  leaf: Queue,
  user: string,
  spec: Asked,
  replaced?: Reservation,
): { definition: ReservationDefinition; slots: Slot[]; warnings: string[] } {
  checkWindow(spec, state, nowMs);
  const { stages, warnings } = checkedStages(state, leaf, spec);
  const definition = definitionOf(spec, stages);
  const kinds = new Kinds(state.kinds.list);
  const cardSizes = state.cardCount.sizes();
  const plan = new ReservationPlan(state, leaf, {
    sizeOf: ({ resources, devices = [] }): Shape =>
      withImplied(compileShape(resources, devices, kinds), cardSizes, kinds),
  });
  const own = othersOf(state, user, replaced);
  for (const other of state.reservations.values())
    if (other.queuePath === leaf.path && other !== replaced) plan.add(other);
  const slots = plan.place(user, definition, nowMs);
  if (typeof slots === 'string')
    throw noRoom(state, leaf, plan, slots, plan.earliest(user, definition, nowMs), definition);
  checkUserLimits(state, own, { definition, slots });
  return { definition, slots, warnings };
}

function requireReservable(state: Cluster, name: string): Queue {
  const queue = requireQueue(state, name);
  if (!isReservable(queue.settings)) {
    throw new Refusal(
      'invalid',
      `queue: ${queue.path} cannot be booked; choose a configured leaf that has reservable: true.`,
    );
  }
  if (queue.settings.stopped)
    throw new Refusal('conflict', `queue: ${queue.path} is stopped and takes no reservations.`);
  return queue;
}

export function createReservation(
  draft: Draft,
  { id: askedId, queue, ...spec }: ReservationSpec,
  user: string,
): Booked {
  const { state } = draft;
  const id = askedId ?? `reservation-${state.epoch}-${state.seq + 1}`;
  const earlier = state.reservations.get(id) ?? state.pastReservations.get(id);
  if (earlier) {
    const sameQueue = earlier.queuePath === queue || earlier.queuePath.endsWith(`.${queue}`);
    if (earlier.user === user && sameQueue && isRepeatOf(state, spec, earlier.created))
      return { reservation: earlier, warnings: [] };
    throw new Refusal(
      'conflict',
      `id: reservation ${quote(id)} was made before, by another user or with another body; choose another id.`,
    );
  }
  const leaf = requireReservable(state, queue);
  requireBooker(state, user, leaf.settings);
  const { warnings, ...plan } = planned(draft, leaf, user, spec);
  const { configVersion } = state;
  draft.emit({
    type: 'reservation.created',
    by: user,
    reservation: id,
    askedQueue: queue,
    queue: leaf.path,
    configVersion,
    ...plan,
  });
  return { reservation: state.reservations.get(id)!, warnings };
}

/** Plans the reservation afresh, as if its old slots were free. It keeps its owner and its queue. */
export function updateReservation(
  draft: Draft,
  { id, queue, ...spec }: Body<'reservation.update'>,
  user: string,
): Booked {
  const { state } = draft;
  const reservation = requireLive(state, id);
  requireReservationOwner(state, user, reservation);
  if (queue !== undefined && requireQueue(state, queue).path !== reservation.queuePath) {
    throw new Refusal(
      'invalid',
      `queue: the reservation is in ${reservation.queuePath} and cannot move; delete it, and book another.`,
    );
  }
  if (isRepeatOf(state, spec, reservation.definition)) return { reservation, warnings: [] };
  const { warnings, ...plan } = planned(
    draft,
    requireReservable(state, reservation.queuePath),
    reservation.user,
    spec,
    reservation,
  );
  draft.emit({
    type: 'reservation.updated',
    by: user,
    reservation: id,
    configVersion: state.configVersion,
    ...plan,
  });
  return { reservation, warnings };
}

export function deleteReservation(draft: Draft, id: string, user: string): void {
  const { state } = draft;
  const reservation = state.reservations.get(id) ?? state.pastReservations.get(id);
  if (!reservation) throw noSuchReservation(id);
  requireReservationOwner(state, user, reservation);
  if (state.reservations.has(id)) endReservation(draft, reservation, { by: user }, 'deleted');
}
