import { sha256 } from '@noble/hashes/sha2';
import { bytesToHex } from '@noble/hashes/utils';
import { hashSync } from 'bcryptjs';
import { randomHex } from '../../data/steps';

export interface Secrets {
  password: string;
  token: string;
  /** All that leaves the browser. */
  hashes: { passwordHash: string; tokenHash: string };
}

/** bcrypt's lowest cost. A higher one only slows the guessing of weak passwords, and these are random. */
const bcryptCost = 4;

/** As `allot user add` makes them. A page over plain HTTP has no `crypto.subtle`, so a library does the hashing. */
export function newSecrets(): Secrets {
  const [password, token] = [randomHex(24), randomHex(24)];
  const hashes = { passwordHash: hashSync(password, bcryptCost), tokenHash: bytesToHex(sha256(token)) };
  return { password, token, hashes };
}
