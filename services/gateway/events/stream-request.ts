import { z } from 'zod';
import { type EventTypePattern, type Request, parse } from '#contracts';
import { Refusal, quote } from '#contracts/wire';

export interface Position {
  seq: number;
  epoch: number;
}

export type StreamRequest = Pick<Request<'event.read'>, 'after' | 'epoch' | 'types'>;

export const idOf = ({ seq, epoch }: Position): string => `${seq}-${epoch}`;

const count = z
  .string()
  .regex(/^\d{1,15}$/, 'must be a whole number')
  .transform(Number);
const parameters = z.strictObject({
  after: count.optional(),
  epoch: count.optional(),
  types: z.union([z.string(), z.array(z.string())]).default([]),
});

/** An EventSource reconnects to its first address, so its last id overrides the position there. */
export function streamRequestOf(query: object, lastId?: string): StreamRequest {
  const { types: written, ...position } = parse(parameters, { ...query });
  const named = [written].flat().flatMap((list) => list.match(/[^,\s]+/g) ?? []);
  // The service refuses a name that is no type.
  const types = named.length > 0 ? (named as EventTypePattern[]) : undefined;
  if (!lastId) return { ...position, types };
  const [, seq, epoch] = /^(\d{1,15})-(\d{1,15})$/.exec(lastId) ?? [];
  if (seq === undefined)
    throw new Refusal(
      'invalid',
      `Last-Event-ID is ${quote(lastId)}; send the whole id of a message, which is SEQ-EPOCH.`,
    );
  return { after: Number(seq), epoch: Number(epoch), types };
}
