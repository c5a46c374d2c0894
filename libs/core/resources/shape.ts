import type { Amounts } from '#contracts';
import { parseKey } from './amounts/keys';
import type { Card, CardKinds } from './cards';
import { type Kinds, kindOf, scaleOf, unitsOf } from './kinds';
import { type ReadonlyVector, type Vector, vcoresKind, zeroVector } from './vector';

const wholeDevice = 1000;

export interface ResourceNeed {
  kind: number;
  units: number;
}

/**
 * What an ask needs of one device. `pinned` are the instances that it names, as in `gpu[1]`. All its instances are
 * distinct.
 */
export interface DeviceAsk {
  device: string;
  pinned: { instance: number; needs: ResourceNeed[] }[];
  /** How many further instances it needs, with `needs` on each. */
  unpinned: number;
  needs: ResourceNeed[];
  /** Set if what it implies differs by card. The needs above are then the least, and it may have only these `cards`. */
  byCard?: { asked: DeviceAsk; kinds: CardKinds; cards: readonly Card[] };
  /** Once it is bound: what it takes of each of its instances. */
  taken?: ResourceNeed[][];
  /** It may not have an instance whose maintenance starts at or before this time. */
  outlastsMs?: number;
}

/** The instances that a container got, by device: the pinned ones first. */
export type Binding = Record<string, number[]>;

/** An ask, compiled for the hot path. Shared between tasks, and never changed. */
export interface Shape {
  key: string;
  amounts: Amounts;
  /** Summed over instances. */
  vector: ReadonlyVector;
  /** What must fit on a node when vcores are not counted. */
  vectorWithoutVcores: ReadonlyVector;
  devices: DeviceAsk[];
  /** The shape as it was written, if this one includes implied parts. */
  asked: Shape | undefined;
  /** Set if what it implies differs by card. `vector` is then the least that it takes, and this is the most. */
  most: ReadonlyVector | undefined;
}

/** Units by kind index: `unbound` for any instance, `bound` by instance. */
interface DeviceEntries {
  unbound: Map<number, number>;
  bound: Map<number, Map<number, number>>;
}

function needsOf(units: Map<number, number>): ResourceNeed[] {
  return [...units].map(([kind, amount]) => ({ kind, units: amount }));
}

function deviceAsk(device: string, { unbound, bound }: DeviceEntries, shareKind: number): DeviceAsk {
  const share = unbound.get(shareKind) ?? 0;
  const shareNeed: [number, number][] = share > 0 ? [[shareKind, Math.min(share, wholeDevice)]] : [];
  const otherNeeds = [...unbound].filter(([kind]) => kind !== shareKind);
  let unpinned = share > 0 ? Math.ceil(share / wholeDevice) : Number(bound.size === 0);

  const pinned = [...bound]
    .sort(([a], [b]) => a - b)
    .map(([instance, own]) => {
      // `gpu: 0.5` with `gpu[1].memory` means one instance: the share goes on the same instance as the memory.
      const takesShare = unpinned > 0 && !own.has(shareKind);
      if (takesShare) unpinned--;
      return { instance, needs: needsOf(new Map([...(takesShare ? shareNeed : []), ...otherNeeds, ...own])) };
    });
  return { device, pinned, unpinned, needs: needsOf(new Map([...shareNeed, ...otherNeeds])) };
}

function addUnits(vector: Vector, kind: number, units: number): void {
  while (vector.length <= kind) vector.push(0);
  vector[kind] = vector[kind]! + units;
}

function addDevices(vector: Vector, asks: DeviceAsk[], sign: 1 | -1): void {
  const add = (needs: ResourceNeed[], times = 1): void => {
    for (const { kind, units } of needs) addUnits(vector, kind, units * times * sign);
  };
  for (const { taken, needs, unpinned, pinned } of asks) {
    if (!taken) add(needs, unpinned);
    for (const own of taken ?? pinned.map((pin) => pin.needs)) add(own);
  }
}

/** The same ask, with other needs of its devices. */
export function withDevices(shape: Shape, devices: DeviceAsk[]): Shape {
  const vector = [...shape.vector];
  addDevices(vector, shape.devices, -1);
  addDevices(vector, devices, 1);
  const vectorWithoutVcores = vector.with(vcoresKind, 0);
  return { ...shape, vector, vectorWithoutVcores, devices, asked: shape.asked ?? shape, most: undefined };
}

export function shapeKey(amounts: Amounts, devices: readonly string[]): string {
  return JSON.stringify(amounts) + devices.join();
}

/** Adds to `kinds` any kind that the ask is the first to name. */
export function compileShape(amounts: Amounts, devices: readonly string[], kinds: Kinds): Shape {
  const vector = zeroVector();
  const entries = new Map<string, DeviceEntries>();
  for (const [key, amount] of Object.entries(amounts)) {
    const kind = kindOf(key, devices);
    const [index, units] = [kinds.intern(kind), unitsOf(kind, amount)];
    if (kind.device === undefined) {
      addUnits(vector, index, units);
      continue;
    }
    const ofDevice: DeviceEntries = entries.get(kind.device) ?? { unbound: new Map(), bound: new Map() };
    entries.set(kind.device, ofDevice);
    const { instance } = parseKey(key);
    if (instance === undefined) ofDevice.unbound.set(index, units);
    else
      ofDevice.bound.set(
        instance,
        (ofDevice.bound.get(instance) ?? new Map<number, number>()).set(index, units),
      );
  }

  const asks = [...entries].map(([device, own]) =>
    deviceAsk(device, own, kinds.indexOf({ name: device, device })),
  );
  addDevices(vector, asks, 1);
  const key = shapeKey(amounts, devices);
  return {
    key,
    amounts,
    vector,
    vectorWithoutVcores: vector.with(vcoresKind, 0),
    devices: asks,
    asked: undefined,
    most: undefined,
  };
}

/** Visits what a binding takes on each instance. */
export function eachBoundNeed(
  shape: Shape,
  binding: Binding | undefined,
  visit: (need: ResourceNeed, instance: number) => void,
): void {
  for (const ask of shape.devices) {
    const instances = binding?.[ask.device];
    if (instances?.length !== ask.pinned.length + ask.unpinned) {
      throw new Error(`The binding of ${ask.device} does not match the ask ${shape.key}`);
    }
    instances.forEach((instance, place) => {
      for (const need of ask.taken?.[place] ?? ask.pinned[place]?.needs ?? ask.needs) visit(need, instance);
    });
  }
}

/** A container's resources as they were asked for, and as they are shown: `{memory: 1024, 'gpu[1]': 0.5}`. */
export function boundAmounts(shape: Shape, binding: Binding | undefined, kinds: Kinds): Amounts {
  if (shape.devices.length === 0) return shape.amounts;
  const amounts = kinds.toAmounts(shape.vector.map((units, kind) => (kinds.list[kind]!.device ? 0 : units)));
  eachBoundNeed(shape.asked ?? shape, binding, (need, instance) => {
    const kind = kinds.list[need.kind]!;
    const device = kind.device ?? '';
    amounts[`${device}[${instance}]${kind.name.slice(device.length)}`] = need.units / scaleOf(kind);
  });
  return amounts;
}
