import { createHash } from 'node:crypto';
import type { SnapshotHead } from '#runtime/replica/ports';

type Identity = Omit<SnapshotHead, 'parts'>;

export interface StoredPart {
  part: number;
  body: string;
  checksum: string;
}

/**
 * Covers the part's place as well as its text: the snapshot that it belongs to, its number, and whether it is the
 * last. So a part that was moved fails, and so does a snapshot whose end was cut off.
 */
function checksumOf({ format, seq, hash }: Identity, part: number, isLast: boolean, body: string): string {
  return createHash('sha256')
    .update(`${format}\n${seq}\n${hash}\n${part}\n${isLast}\n`)
    .update(body)
    .digest('hex');
}

/** The same in SQL, for a snapshot `s` and its part `p`. */
export const checksumSql = `encode(sha256(convert_to(
  concat_ws(chr(10), s.format, s.seq, s.hash, p.part, (p.part + 1::bigint = s.parts)::text, p.body), 'UTF8')), 'hex')`;

export function* withChecksums(snapshot: Identity, bodies: Iterable<string>): Generator<StoredPart> {
  let part = 0;
  let held: string | undefined;
  for (const body of bodies) {
    if (held !== undefined) yield { part, body: held, checksum: checksumOf(snapshot, part++, false, held) };
    held = body;
  }
  if (held !== undefined) yield { part, body: held, checksum: checksumOf(snapshot, part, true, held) };
}

export function isAsWritten(head: SnapshotHead, { part, body, checksum }: StoredPart): boolean {
  return checksum === checksumOf(head, part, part === head.parts - 1, body);
}
