import type { Amounts } from '#contracts';
import { parseKey } from './amounts/keys';
import { type Card, type CardKinds, cardKindsOf, needsOn, takenOn } from './cards';
import type { Instance } from './instances';
import { type Kinds, kindOf, unitsOf } from './kinds';
import { type Binding, type DeviceAsk, type ResourceNeed, type Shape, eachBoundNeed } from './shape';
import { type ReadonlyVector, type Vector, addTo, shortKind, unitsAt, zeroVector } from './vector';

/** Units by kind index, then by instance. */
type PerInstance = (number[] | undefined)[];

/** A device instance whose maintenance starts at a time. */
export interface ClosingInstance extends Instance {
  atMs: number;
}

const noneClosing: readonly ClosingInstance[] = [];

function addAt(table: PerInstance, kind: number, instance: number, units: number): void {
  const row = (table[kind] ??= []);
  while (row.length <= instance) row.push(0);
  row[instance] = row[instance]! + units;
}

/** A node's capacity and what is taken of it. After it shrinks, more may be taken than there is. */
export class Room {
  total: Vector = zeroVector();
  readonly used: Vector = zeroVector();
  private instanceTotal: PerInstance = [];
  /** `instanceTotal` with the instances that are drained. What runs on those still implies as much as before. */
  private cardTotal = this.instanceTotal;
  private closing = noneClosing;
  private readonly instanceUsed: PerInstance = [];
  private kinds!: Kinds;
  /** `instanceTotal` as text. */
  private sizes = '';

  /** Sets the capacity, given in bound form, and interns its kinds. */
  resize(capacity: Amounts, kinds: Kinds): void {
    this.total = zeroVector();
    this.cardTotal = this.instanceTotal = [];
    this.closing = noneClosing;
    for (const [key, amount] of Object.entries(capacity)) {
      const kind = kindOf(key, []);
      const [index, units] = [kinds.intern(kind), unitsOf(kind, amount)];
      while (this.total.length <= index) this.total.push(0);
      this.total[index] = this.total[index]! + units;
      const { instance } = parseKey(key);
      if (instance !== undefined) addAt(this.instanceTotal, index, instance, units);
    }
    this.kinds = kinds;
    this.sizes = this.instanceTotal.join(';');
  }

  /** Call after `resize`. Drained instances leave the total, and closing ones are only for asks that end in time. */
  restrict(drained: Instance[], closing: ClosingInstance[]): void {
    this.instanceTotal = this.cardTotal.map((row, kind) => {
      const { device } = this.kinds.list[kind]!;
      const out = new Set(drained.flatMap((one) => (one.device === device ? one.instance : [])));
      for (const instance of out) this.total[kind] = this.total[kind]! - (row?.[instance] ?? 0);
      return row?.map((units, instance) => (out.has(instance) ? 0 : units));
    });
    this.closing = closing;
    this.sizes += JSON.stringify([drained, closing]);
  }

  cardsOf(device: string): Card[] {
    const kinds = cardKindsOf(device, this.kinds);
    const count = Math.max(
      ...[kinds.share, kinds.memory].map((kind) => this.instanceTotal[kind]?.length ?? 0),
    );
    return Array.from({ length: count }, (_, instance) => this.cardAt(kinds, instance)).filter(
      ({ share, memory }) => share + memory > 0,
    );
  }

  /** A shape with all that it implies on these instances. */
  taken(shape: Shape, binding: Binding | undefined): Shape {
    return takenOn(
      shape,
      shape.devices.map(({ device }) => {
        const kinds = cardKindsOf(device, this.kinds);
        return { kinds, cards: (binding?.[device] ?? []).map((instance) => this.cardAt(kinds, instance)) };
      }),
    );
  }

  /** Adds to (1) or takes from (-1) the total, and no instance. Copies keep the total that they were made with. */
  addToTotal(vector: ReadonlyVector, sign: 1 | -1): void {
    addTo((this.total = [...this.total]), vector, sign);
  }

  /** The same capacity with nothing taken. */
  emptied(): Room {
    const room = new Room();
    room.total = this.total;
    room.instanceTotal = this.instanceTotal;
    room.cardTotal = this.cardTotal;
    room.closing = this.closing;
    room.kinds = this.kinds;
    room.sizes = this.sizes;
    return room;
  }

  /** A copy that can be charged to try something out. */
  copy(): Room {
    const room = this.emptied();
    addTo(room.used, this.used);
    this.instanceUsed.forEach((row, kind) => (room.instanceUsed[kind] = row && [...row]));
    return room;
  }

  free(kind: number): number {
    return unitsAt(this.total, kind) - unitsAt(this.used, kind);
  }

  /** `counted` is the shape's vector, less any kind that need not fit. */
  fits(shape: Shape, counted: ReadonlyVector): boolean {
    if (shortKind(counted, this.used, this.total) >= 0) return false;
    for (const ask of shape.devices) {
      for (let place = 0; place < ask.pinned.length; place++)
        if (!this.suits(ask, ask.pinned[place]!.instance, place)) return false;
      if (ask.unpinned > 0 && this.candidates(ask, ask.unpinned).length < ask.unpinned) return false;
    }
    return !shape.most || this.fitsAt(shape, counted, this.bind(shape));
  }

  /** Whether a shape fits on exactly these instances. */
  fitsAt(shape: Shape, counted: ReadonlyVector, binding: Binding | undefined): boolean {
    if (this.closing.length > 0 && this.closesAny(shape, binding)) return false;
    if (shape.most) {
      const taken = this.taken(shape, binding);
      const inAll = taken.vector.map((units, kind) =>
        this.kinds.list[kind]!.device ? units : unitsAt(counted, kind),
      );
      const suits = (ask: DeviceAsk): boolean =>
        binding![ask.device]!.every((at, place) => this.suits(ask, at, place));
      return this.fitsAt(taken, inAll, binding) && shape.devices.every(suits);
    }
    let fits = shortKind(counted, this.used, this.total) < 0;
    eachBoundNeed(
      shape,
      binding,
      ({ kind, units }, instance) => (fits &&= this.freeOn(kind, instance) >= units),
    );
    return fits;
  }

  /** Whether maintenance of one of these instances starts before the shape would end. */
  closesAny({ devices }: Shape, binding: Binding | undefined): boolean {
    return devices.some((ask) => binding?.[ask.device]?.some((instance) => this.closes(ask, instance)));
  }

  /** Picks instances for a shape that fits: by default the fullest, which keeps whole devices whole. */
  bind(shape: Shape, first: 'fullest' | 'emptiest' = 'fullest'): Binding | undefined {
    if (shape.devices.length === 0) return undefined;
    const binding: Binding = {};
    for (const ask of shape.devices) {
      const pinned = ask.pinned.map(({ instance }) => instance);
      const kind = ask.needs[0]?.kind ?? 0;
      const sign = first === 'fullest' ? 1 : -1;
      const inOrder = this.candidates(ask).sort(
        (a, b) => sign * (this.freeOn(kind, a) - this.freeOn(kind, b)) || a - b,
      );
      binding[ask.device] = [...pinned, ...inOrder.slice(0, ask.unpinned).sort((a, b) => a - b)];
    }
    return binding;
  }

  /**
   * The distinct ways to bind a shape that fits, the fullest instance first. There is a choice only if it needs one
   * instance of one device. Of instances with equal free room, only the first is given.
   */
  bindings(shape: Shape): (Binding | undefined)[] {
    const [ask, another] = shape.devices;
    if (!ask || another || ask.unpinned !== 1 || ask.pinned.length > 0) return [this.bind(shape)];
    const kind = ask.needs[0]!.kind;
    const unlike: number[] = [];
    for (const instance of this.candidates(ask))
      if (!unlike.some((other) => this.areAlike(instance, other))) unlike.push(instance);
    return unlike
      .sort((a, b) => this.freeOn(kind, a) - this.freeOn(kind, b) || a - b)
      .map((instance) => ({ [ask.device]: [instance] }));
  }

  /** What is free of a kind on each instance, and 0 where more is taken than there is. */
  freeByInstance(kind: number): number[] {
    const free: number[] = [];
    const count = this.instanceTotal[kind]?.length ?? 0;
    for (let instance = 0; instance < count; instance++) free.push(Math.max(0, this.freeOn(kind, instance)));
    return free;
  }

  /** By kind, the most that is free in one piece: on the node, or on one instance. */
  maxFree(): Vector {
    return this.total.map(
      (_, kind) =>
        this.instanceTotal[kind]?.reduce((max, _total, at) => Math.max(max, this.freeOn(kind, at)), 0) ??
        this.free(kind),
    );
  }

  /** Rooms with the same signature have the same capacity, and the same free on every instance. */
  signature(): string {
    const free = this.total.map((_, kind) => this.free(kind));
    const onInstances = this.instanceTotal.map((row, kind) => row?.map((_, at) => this.freeOn(kind, at)));
    return `${this.total.join()} ${this.sizes} ${free.join()} ${onInstances.join(';')}`;
  }

  /** Picks instances for a shape that will fit once enough has ended: the emptiest first. */
  bindWhenFree(shape: Shape): Binding | undefined {
    if (shape.devices.length === 0) return undefined;
    const binding: Binding = {};
    for (const ask of shape.devices) {
      const kind = ask.needs[0]?.kind ?? 0;
      const emptiestFirst = this.emptied()
        .candidates(ask)
        .sort((a, b) => this.freeOn(kind, b) - this.freeOn(kind, a) || a - b);
      binding[ask.device] = [
        ...ask.pinned.map(({ instance }) => instance),
        ...emptiestFirst.slice(0, ask.unpinned),
      ];
    }
    return binding;
  }

  /** Takes the resources of so many containers, or gives them back if `sign` is negative. */
  charge(shape: Shape, binding: Binding | undefined, sign: number): void {
    if (shape.most) return this.charge(this.taken(shape, binding), binding, sign);
    addTo(this.used, shape.vector, sign);
    if (shape.devices.length === 0) return;
    eachBoundNeed(shape, binding, ({ kind, units }, instance) =>
      addAt(this.instanceUsed, kind, instance, units * sign),
    );
  }

  private freeOn(kind: number, instance: number): number {
    return (this.instanceTotal[kind]?.[instance] ?? 0) - (this.instanceUsed[kind]?.[instance] ?? 0);
  }

  private areAlike(one: number, other: number): boolean {
    return this.instanceTotal.every(
      (row, kind) => row?.[one] === row?.[other] && this.freeOn(kind, one) === this.freeOn(kind, other),
    );
  }

  private cardAt({ share, memory }: CardKinds, instance: number): Card {
    const { cardTotal } = this;
    return { share: cardTotal[share]?.[instance] ?? 0, memory: cardTotal[memory]?.[instance] ?? 0 };
  }

  private closes({ device, outlastsMs = -Infinity }: DeviceAsk, instance: number): boolean {
    return this.closing.some(
      (one) => one.instance === instance && one.device === device && one.atMs <= outlastsMs,
    );
  }

  /** Whether an instance can be the one at a `place` of an ask's binding. */
  private suits(ask: DeviceAsk, instance: number, place: number): boolean {
    const { pinned, needs, byCard } = ask;
    if (this.closing.length > 0 && this.closes(ask, instance)) return false;
    if (!this.instanceFits(instance, pinned[place]?.needs ?? needs)) return false;
    if (!byCard) return true;
    const { asked, kinds, cards } = byCard;
    const card = this.cardAt(kinds, instance);
    return (
      cards.some(({ share, memory }) => share === card.share && memory === card.memory) &&
      needsOn(asked.pinned[place]?.needs ?? asked.needs, kinds, card).every(
        ({ kind, units }) => units <= Math.min(this.freeOn(kind, instance), this.free(kind)),
      )
    );
  }

  instanceFits(instance: number, needs: ResourceNeed[]): boolean {
    for (const { kind, units } of needs) if (this.freeOn(kind, instance) < units) return false;
    return true;
  }

  private candidates(ask: DeviceAsk, max = Infinity): number[] {
    const { needs, pinned } = ask;
    const found: number[] = [];
    const count = needs[0] ? (this.instanceTotal[needs[0].kind]?.length ?? 0) : 0;
    for (let instance = 0; instance < count && found.length < max; instance++) {
      if (!this.suits(ask, instance, pinned.length)) continue;
      if (pinned.length === 0 || !pinned.some((pin) => pin.instance === instance)) found.push(instance);
    }
    return found;
  }
}
