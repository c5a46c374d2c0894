import { commitsOf, withLogView } from '#runtime/postgres/read-commits';
import type { Commit } from '#runtime/replica/ports';
import { withSchema } from './schema/with-schema';
import { openChecks } from './stored/stored-data';
import { type Verification, type VerifyOptions, verify } from './verify';

/** Passes commits on, as one that shows progress does. */
export type Watch = (commits: AsyncIterable<Commit>) => AsyncIterable<Commit>;

/** Verifies the log and all that is stored beside it, as of one moment, while the cluster goes on. */
export function verifyDatabase(
  databaseUrl: string,
  options: Omit<VerifyOptions, 'checks'> = {},
  watch: Watch = (commits) => commits,
): Promise<Verification> {
  return withSchema(databaseUrl, () =>
    withLogView(databaseUrl, async (view) =>
      verify(watch(commitsOf(view)), { ...options, checks: await openChecks(view) }),
    ),
  );
}
