import type { BookingRules, ReservationDefinition, Slot } from '#contracts';
import { Refusal, limits } from '#contracts/wire';
import { accountOf } from '#core/cluster/accounts';
import type { Cluster } from '#core/cluster/cluster';
import type { Queue } from '#core/cluster/entities';
import { entitlementOf } from '#core/cluster/entitlement';
import { type Reservation, endOf } from '#core/cluster/reservations';
import { isScarce } from '#core/placement/rules/guarantee';
import type { Shape } from '#core/resources/shape';
import { type ReadonlyVector, vcoresKind } from '#core/resources/vector';
import { type Booking, Occurrences, TooMuchWork, horizonOf } from './bookings';
import { maintenanceGapsOf } from './maintenance-gaps';
import { outlineOf, weightOf } from './outline';
import { Recurrence } from './recurrence';
import { Skyline } from './skyline';
import { type StageDemand, lastEndOf, placeStages } from './stages';
import { keepsAverage, windowMsOf } from './user-average';

export const stepMs = 1000;
/** When `userAverage` rules out a start, later ones are tried at this many points of its window. */
const triesPerWindow = 24;
/** When a request would take too much work, other users whose bookings weigh more than each of these are outlined in turn. */
const outlinedAbove = [256, 0];

export const stepUp = (atMs: number): number => Math.ceil(atMs / stepMs) * stepMs;

/**
 * The caller supplies sizes, because a request may name a new kind of resource, which only events may add to the
 * cluster's table.
 */
export type SizeOf = (asked: Pick<Slot, 'resources' | 'devices'>) => Shape;

/** Which limit leaves no place for the stages: the guarantee (`plan`), or one of the two limits on a single user. */
export type Shortage = 'plan' | 'userMax' | 'userAverage';

/** The bookings of one leaf over time, which together must stay within its guarantee. */
export class ReservationPlan {
  readonly capacity: ReadonlyVector;
  private readonly sizeOf: SizeOf;
  private readonly rules: BookingRules;
  private readonly gaps: Booking[];
  private bookings: Booking[];
  private readonly sizes = new Map<string, ReadonlyVector>();

  /** The capacity is by default the leaf's present guarantee, less what planned maintenance takes of it. */
  constructor(
    private readonly state: Cluster,
    leaf: Queue,
    { sizeOf, capacity }: { sizeOf?: SizeOf; capacity?: ReadonlyVector } = {},
  ) {
    this.sizeOf = sizeOf ?? (({ resources, devices }): Shape => state.shapeOf(resources, devices));
    this.capacity = capacity ?? entitlementOf(accountOf(state.partitions.get('')!, leaf)).guaranteed;
    this.rules = leaf.settings.written.reservations ?? {};
    this.gaps = capacity ? [] : maintenanceGapsOf(state, leaf);
    this.bookings = [...this.gaps];
  }

  get hasGaps(): boolean {
    return this.gaps.length > 0;
  }

  add({ user, slots, offsetMs, definition }: Reservation): void {
    this.bookings.push(this.bookingOf(user, slots, offsetMs, definition));
  }

  /** A quick test that these reservations fit together between two times. False too if there is too much to check. */
  surelyHolds(reservations: Reservation[], fromMs: number, toMs: number): boolean {
    const bookings = reservations.map(({ user, slots, offsetMs, definition }) =>
      this.bookingOf(user, slots, offsetMs, definition),
    );
    const untilMs = Math.min(toMs, Math.max(...reservations.map(endOf)));
    try {
      const blocks = new Occurrences().blocksIn([...this.gaps, ...bookings], fromMs, untilMs);
      return Skyline.of(fromMs, untilMs, this.capacity, blocks, -1).values.every((free) =>
        free.every((units) => units >= 0),
      );
    } catch (error) {
      if (error instanceof Refusal) return false;
      throw error;
    }
  }

  /** The first moment between two times at which a reservation's current or next occurrence does not fit. */
  firstShortMs(
    { user, slots, offsetMs, definition }: Reservation,
    fromMs: number,
    toMs: number,
  ): number | undefined {
    const occurrences = new Occurrences(Infinity);
    const own = occurrences.blocksIn(
      [{ ...this.bookingOf(user, slots, offsetMs, definition), recurrence: undefined }],
      fromMs,
      toMs,
    );
    if (own.length === 0) return undefined;
    const untilMs = Math.min(toMs, Math.max(...own.map(({ endMs }) => endMs)));
    const free = Skyline.of(
      fromMs,
      untilMs,
      this.capacity,
      [...own, ...occurrences.blocksIn(this.bookings, Math.max(fromMs, own[0]!.startMs), untilMs)],
      -1,
    );
    return free.times.find((atMs, place) =>
      own.some(
        ({ startMs, endMs, amount }) =>
          atMs >= startMs &&
          atMs < endMs &&
          amount.some((units, kind) => units > 0 && free.values[place]![kind]! < 0),
      ),
    );
  }

  /** The kinds that these stages would book, and of which the guarantee has none. */
  kindsMissingFor(stages: ReservationDefinition['stages']): number[] {
    const missing = stages.flatMap((stage) =>
      this.counted(stage).flatMap((units, kind) => (units > 0 && !this.capacity[kind] ? kind : [])),
    );
    return [...new Set(missing)];
  }

  /** The slots for a definition, within its window and no earlier than now. Only the user's own bookings can make that too much work. */
  place(user: string, definition: ReservationDefinition, nowMs: number): Slot[] | Shortage {
    for (const weights = [...outlinedAbove]; ;) {
      try {
        return this.placeBesideBookings(user, definition, nowMs);
      } catch (error) {
        if (!(error instanceof TooMuchWork)) throw error;
        do if (weights.length === 0) throw error;
        while (!this.outlineOthers(user, weights.shift()!));
      }
    }
  }

  /** False if no other user's bookings weigh more than that. */
  private outlineOthers(user: string, weight: number): boolean {
    const byUser = new Map<string, Booking[]>(this.bookings.map((booking) => [booking.user, []]));
    for (const booking of this.bookings) byUser.get(booking.user)!.push(booking);
    const heavy = new Set(
      [...byUser.values()].filter((all) => all[0]!.user !== user && weightOf(all) > weight),
    );
    this.bookings = [...byUser.values()].flatMap((all) => (heavy.has(all) ? outlineOf(all) : all));
    return heavy.size > 0;
  }

  private placeBesideBookings(
    user: string,
    definition: ReservationDefinition,
    nowMs: number,
  ): Slot[] | Shortage {
    const { interpreter, prefer, stages } = definition;
    const occurrences = new Occurrences();
    const outcomes = (interpreter === 'any' ? stages.map((stage) => [stage]) : [stages]).map((chosen) => {
      const preferred = this.search(user, { ...definition, stages: chosen }, nowMs, occurrences);
      // The search is greedy, and each direction misses some tight fits. `prefer: late` must not turn a fit into a
      // refusal.
      if (typeof preferred !== 'string' || prefer !== 'late') return preferred;
      return this.search(user, { ...definition, stages: chosen, prefer: undefined }, nowMs, occurrences);
    });
    const rank = (slots: Slot[]): number => (prefer === 'late' ? -slots[0]!.startMs : lastEndOf(slots));
    const found = outcomes.filter((outcome) => typeof outcome !== 'string');
    return found.sort((a, b) => rank(a) - rank(b))[0] ?? outcomes[0]!;
  }

  /** The earliest slots that would fit if the deadline were later, to suggest in a refusal. */
  earliest(user: string, definition: ReservationDefinition, nowMs: number): Slot[] | undefined {
    const fromMs = stepUp(Math.max(definition.arrivalMs, nowMs));
    // `userAverage` looks back over a window, so it may allow after the horizon what it does not allow before.
    const horizonMs =
      (this.rules.userAverage?.percent ?? 100) < 100
        ? Infinity
        : horizonOf(this.bookings, definition.stages, fromMs, stepMs);
    const lastMs = Math.min(nowMs + limits.bookingSeconds * 1000, horizonMs);
    const periodMs = (definition.every ?? Infinity) * 1000;
    const early = { ...definition, prefer: undefined };
    try {
      for (let spanMs = Math.max(stepMs, definition.deadlineMs - fromMs); ; spanMs *= 4) {
        const deadlineMs = Math.min(lastMs, fromMs + spanMs, fromMs + periodMs);
        const slots = this.placeBesideBookings(user, { ...early, deadlineMs }, nowMs);
        if (typeof slots !== 'string') return slots;
        if (deadlineMs < fromMs + spanMs) return undefined;
      }
    } catch (error) {
      // A refusal here means that the search passed a limit on its work. There is then no suggestion.
      if (error instanceof Refusal) return undefined;
      throw error;
    }
  }

  /** Tries later starts (earlier ones, under `prefer: late`) until the slots also keep to `userAverage`. */
  private search(
    user: string,
    definition: ReservationDefinition,
    nowMs: number,
    occurrences: Occurrences,
  ): Slot[] | Shortage {
    const toMs = Math.floor(definition.deadlineMs / stepMs) * stepMs;
    const laterMs = stepUp(windowMsOf(this.rules) / triesPerWindow);
    let shortage: Shortage = 'plan';
    for (let [fromMs, untilMs] = [stepUp(Math.max(definition.arrivalMs, nowMs)), toMs]; fromMs < untilMs;) {
      const slots = this.placeWithin(user, definition, fromMs, untilMs, occurrences);
      if (typeof slots === 'string') return shortage === 'userAverage' ? shortage : slots;
      const booking = this.bookingOf(user, slots, 0, definition);
      if (keepsAverage(booking, this.bookingsOf(user), this.capacity, this.rules, occurrences)) return slots;
      shortage = 'userAverage';
      if (definition.prefer === 'late') untilMs = lastEndOf(slots) - laterMs;
      else fromMs = slots[0]!.startMs + laterMs;
    }
    return shortage;
  }

  private placeWithin(
    user: string,
    definition: ReservationDefinition,
    fromMs: number,
    toMs: number,
    occurrences: Occurrences,
  ): Slot[] | Shortage {
    const longestMs = Math.max(...definition.stages.map(({ duration }) => stepUp(duration * 1000)));
    const shifts = occurrences.shiftsOf(this.bookings, fromMs, toMs, Recurrence.of(definition), [
      fromMs,
      Math.max(fromMs, toMs - longestMs),
    ]);
    const freeOf = (base: ReadonlyVector, bookings: Booking[]): Skyline =>
      shifts
        .map((byMs) =>
          Skyline.of(
            fromMs + byMs,
            toMs + byMs,
            base,
            occurrences.blocksIn(bookings, fromMs + byMs, toMs + byMs),
            -1,
          ).shifted(-byMs),
        )
        .reduce((lowest, next) => {
          occurrences.chargeWork(lowest.times.length);
          return lowest.lowest(next);
        });
    const demands = definition.stages.map((stage, place): StageDemand => ({
      stage: place,
      size: this.counted(stage),
      count: stage.count,
      gang: stage.gang ?? 1,
      durationMs: stepUp(stage.duration * 1000),
    }));
    const free = freeOf(this.capacity, this.bookings);
    const { percent } = this.rules.userMax ?? { percent: 100 };
    const ofUser = this.capacity.map((units) => Math.floor((units * percent) / 100));
    const allowed = percent < 100 ? free.lowest(freeOf(ofUser, this.bookingsOf(user))) : free;
    const placed = placeStages(allowed, demands, definition, occurrences.chargeWork);
    if (!placed)
      return allowed !== free && placeStages(free, demands, definition, occurrences.chargeWork)
        ? 'userMax'
        : 'plan';
    return placed.map(({ stage, startMs, endMs, count }) => {
      const { resources, devices } = definition.stages[stage]!;
      return { startMs, endMs, resources, devices, count };
    });
  }

  private bookingsOf(user: string): Booking[] {
    return this.bookings.filter((booking) => booking.user === user);
  }

  /**
   * Under `counted: memory`, vcores are not booked. Devices always are, and what they imply if the leaf is guaranteed
   * any. A guaranteed device brings along the memory, vcores and kinds of its own that the guarantee does not name.
   */
  private counted(asked: Pick<Slot, 'resources' | 'devices'>): ReadonlyVector {
    const shape = this.sizeOf(asked);
    const written = (shape.asked ?? shape).vector;
    const resourceAt = (kind: number): string | undefined => {
      const known = this.state.kinds.list[kind];
      return known && (known.device ?? known.name);
    };
    const guaranteed = shape.vector.flatMap((units, kind) =>
      isScarce(kind) && units > 0 && this.capacity[kind] ? [resourceAt(kind)] : [],
    );
    const comesAlong = (kind: number): boolean =>
      isScarce(kind) ? guaranteed.includes(resourceAt(kind)) : guaranteed.length > 0;
    const size = shape.vector.map((units, kind) =>
      this.capacity[kind] ? units : comesAlong(kind) ? 0 : (written[kind] ?? 0),
    );
    return this.state.calculator.memoryOnly ? size.with(vcoresKind, 0) : size;
  }

  private countedOnce({ resources, devices }: Slot): ReadonlyVector {
    const key = JSON.stringify([resources, devices]);
    if (!this.sizes.has(key)) this.sizes.set(key, this.counted({ resources, devices }));
    return this.sizes.get(key)!;
  }

  private bookingOf(
    user: string,
    slots: Slot[],
    offsetMs: number,
    definition: ReservationDefinition,
  ): Booking {
    const blocks = slots.map((slot) => ({
      startMs: slot.startMs,
      endMs: slot.endMs,
      amount: this.countedOnce(slot).map((units) => units * slot.count),
    }));
    return { user, blocks, offsetMs, recurrence: Recurrence.of(definition) };
  }
}
