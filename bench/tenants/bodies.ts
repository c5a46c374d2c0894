import { z } from 'zod';
import { type CallName, bodyLimitOf, calls } from '#contracts';
import { type Scene, farthestBookingSeconds } from './scene';
import { type Shape, type Variant, choices, variantsOf } from './variants';

const largestSize = 2 ** 23;

/** Fields that are valid only beside others. */
const companions: Partial<Record<string, (shape: Shape) => object>> = {
  'app.list.descending': () => ({ sort: 'name' }),
  'app.list.withArchived': () => ({ sort: 'name' }),
  'container.list.archived': ({ known }) => ({ app: known.id }),
};

export function variantsOfCall(call: CallName): Variant[] {
  const schema = z.toJSONSchema(calls[call].body, { io: 'input', unrepresentable: 'any' });
  return variantsOf(schema, '').map(({ path, make }) => {
    const beside = companions[call + path.split(' ')[0]!];
    return { path, make: beside ? (shape: Shape): unknown => merge(beside(shape), make(shape)) : make };
  });
}

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;

/** A shorter list is repeated, so that one costly task and a thousand plain ones give a thousand costly ones. */
function merge(one: unknown, other: unknown): unknown {
  if (Array.isArray(one) && Array.isArray(other))
    return Array.from({ length: Math.max(one.length, other.length) }, (_, place) =>
      merge(one[place % one.length], other[place % other.length]),
    );
  if (!isObject(one) || !isObject(other) || Array.isArray(one) || Array.isArray(other)) return other ?? one;
  const merged = { ...one };
  for (const key in other) merged[key] = merge(one[key], other[key]);
  return merged;
}

/**
 * The valid bodies that have all these variants, from the largest that the call's size limit allows down to the
 * smallest. `id` names the app or reservation that they are about.
 */
export function* bodiesOf(
  call: CallName,
  variants: Variant[],
  id: string,
  { size: { bytes }, inSeconds }: Pick<Scene, 'size' | 'inSeconds'>,
): Generator<unknown> {
  const queue = call.startsWith('reservation.') ? 'booked' : 'costly';
  const known = { id, queue, arrival: inSeconds(1), deadline: inSeconds(farthestBookingSeconds) };
  const isValid = (body: unknown): boolean => calls[call].body.safeParse(body).success;
  const shape: Shape = { size: 1, choice: 0, place: 0, known, inSeconds };

  const base = call === 'app.submit' ? { queue } : call === 'session.write' ? { from: 0 } : {};
  const parts = variants.flatMap(({ make }) => {
    for (let choice = 0; choice < choices; choice++)
      if (isValid(merge(base, make({ ...shape, choice }))))
        return [(size: number): unknown => make({ ...shape, choice, size })];
    return [];
  });
  if (parts.length === 0) return;

  const bodies: unknown[] = [];
  let last = '';
  // A short text does not grow with the first few sizes.
  for (let size = 1; size <= largestSize; size *= 2) {
    const body = parts.map((make) => make(size)).reduce(merge, base);
    const text = JSON.stringify(body);
    if (text.length > Math.min(bytes, bodyLimitOf(call)) || (text === last && size > 4)) break;
    if (text !== last) bodies.push(body);
    last = text;
  }
  for (const body of bodies.reverse()) if (isValid(body)) yield body;
}
