import { useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { changeGroups } from '#config/changes';
import type { Request, VersionView } from '#contracts';
import { go } from '../../data/address';
import { Refused, type Reply, call } from '../../data/api';
import { useRights } from '../../data/rights';
import type { Done } from '../../data/steps';
import { Action, type Plan } from '../../parts/action';
import { Changes } from './changes';
import { type Check, filesOf } from './check';
import type { Draft } from './draft';

const maxChangesTold = 10;
const comment = { name: 'comment', label: 'Comment', hint: 'Why. It is kept in the history.' };
export const allowMoveLabel = 'Let a queue move to another parent';

function whoChangedWhat({ user, version, comment, changes, queues }: VersionView): string {
  const groups = [...changeGroups(changes.slice(0, maxChangesTold), new Set(queues))];
  const told = groups.map(([heading, lines]) => `${heading} ${lines.join(', ')}`);
  if (changes.length > maxChangesTold) told.push('and more');
  return `${user} applied version ${version} meanwhile${comment ? ` ("${comment}")` : ''}: ${told.join('; ')}.`;
}

/** Replaces only the version that the admin saw. If another came first, the refusal says whose. */
async function apply(
  request: Request<'config.apply'> & { expectVersion: number },
  wayOut: string,
  signal?: AbortSignal,
): Promise<Reply<'config.apply'>> {
  try {
    return await call('config.apply', request, signal);
  } catch (error) {
    if (!(error instanceof Refused) || error.code !== 'conflict') throw error;
    // The cursor of this list is the last version that was seen.
    const after = { cursor: String(request.expectVersion), limit: maxChangesTold };
    const { versions } = await call('config.history', after, signal);
    if (versions.length === 0) throw error;
    throw new Refused('conflict', `Nothing was applied. ${versions.map(whoChangedWhat).join(' ')} ${wayOut}`);
  }
}

/** The warning of a forgotten file is left out: a stored version holds what all of its files set. */
function doneOf({ version, warnings }: Reply<'config.apply'>, replaced: number): Done {
  return {
    text: `The configuration is at version ${version}.`,
    warnings: warnings?.filter((warning) => !warning.startsWith(`Version ${replaced} had `)),
  };
}

function Preview({ reply }: { reply: Reply<'config.apply'> }): ReactNode {
  return (
    <>
      {reply.changes.length > 0 && <p>This replaces version {reply.version} at once, with these changes:</p>}
      <Changes of={reply} links={false} />
      {reply.findings?.map(({ message }, place) => (
        <p key={place} className="banner">
          {message}
        </p>
      ))}
    </>
  );
}

function whyNot({ current, reply }: Check, version: number): string | undefined {
  if (!current) return 'The text is being checked.';
  if (!reply) return 'Mend the errors first.';
  if (reply.version !== version) return 'Another version has come into force.';
  return reply.changes.length === 0 ? 'No setting changes.' : undefined;
}

interface ApplyProps {
  draft: Draft;
  setDraft: (draft: Draft | undefined) => void;
  check: Check;
  allowMove: boolean;
}

export function Apply({ draft: { version, text }, setDraft, check, allowMove }: ApplyProps): ReactNode {
  let made: number | undefined;
  async function run(why: string | undefined, signal: AbortSignal): Promise<Done> {
    const request = { files: filesOf(text), expectVersion: version, allowMove, comment: why };
    const reply = await apply(request, 'Your text is kept: close this to merge the two.', signal);
    made = reply.version;
    // The log has no comments or layout, so a text that has its own is kept for the next edit.
    const printed = await call('config.get', { version: made }, signal).catch(() => undefined);
    setDraft(printed?.yaml === text ? undefined : { version: made, text, applied: true });
    return doneOf(reply, version);
  }
  return (
    <Action
      label="Apply"
      title="Apply the configuration"
      primary
      allowed={useRights().admin}
      off={whyNot(check, version)}
      fields={[comment]}
      plan={(values) => ({
        says: <Preview reply={check.reply!} />,
        steps: [{ run: (signal) => run(values.comment, signal) }],
      })}
      onDone={() => go('configuration', { id: made })}
    />
  );
}

/** As `allot config rollback`: the earlier version comes back as a new one. */
export function RollBack({ version, inForce }: { version: number; inForce: number }): ReactNode {
  const client = useQueryClient();
  const wayOut = 'Close this and open it again, to see what a rollback changes now.';
  async function plan(values: Partial<Record<string, string>>, key: string): Promise<Plan> {
    const options = { expectVersion: inForce, allowMove: values.allowMove !== undefined };
    // One dry run serves while the comment is typed.
    const { files, reply } = await client.fetchQuery({
      queryKey: ['rollback', key, options],
      queryFn: async () => {
        const files = [
          { name: `version-${version}.yaml`, text: (await call('config.get', { version })).yaml },
        ];
        return { files, reply: await apply({ files, ...options, dryRun: true }, wayOut) };
      },
      staleTime: Infinity,
    });
    const why = `Roll back to version ${version}${values.comment ? `: ${values.comment}` : ''}`;
    const run = async (signal: AbortSignal): Promise<Done> =>
      doneOf(await apply({ files, ...options, comment: why }, wayOut, signal), inForce);
    return { says: <Preview reply={reply} />, steps: reply.changes.length > 0 ? [{ run }] : [] };
  }
  return (
    <Action
      label={`Roll back to version ${version}`}
      title={`Roll back to version ${version}`}
      confirm="Roll back"
      allowed={useRights().admin && version !== inForce}
      fields={[comment, { name: 'allowMove', label: allowMoveLabel, checkbox: true }]}
      plan={plan}
    />
  );
}
