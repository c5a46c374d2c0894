import type { ReactNode } from 'react';
import type { QueueUsage, QueueView } from '#contracts';
import { useRead } from '../../data/reads';
import { Facts, State, Table } from '../../parts/details';
import { amountOf, amounts, counted, quantity, resourceName, resourcesOf } from '../../parts/format';
import { Link, QueueLink, UserLink, VersionLink } from '../../parts/link';
import { Section } from '../../parts/page';
import { Story } from '../../parts/story';
import { Budgets } from './budgets';
import { QueueSettings } from './queue-settings';

const columns = ['guaranteed', 'max', 'fairShare', 'used', 'pending', 'held'] as const;

/** The version's whole text comes with its number, so it is asked for seldom. */
const versionEveryMs = 15_000;

function Users({ path, users }: { path: string; users: NonNullable<QueueUsage['users']> }): ReactNode {
  return (
    <Section title="Users">
      <Table
        head={['User', 'Used', 'Waiting', 'Limit', 'Apps']}
        rows={Object.entries(users).map(([user, { used, pending, limit }]) => [
          <UserLink name={user} />,
          amounts(used),
          amounts(pending),
          amounts(limit ?? {}),
          <Link view="apps" params={{ queue: path, user }} aria-label={`List the apps of ${user}`}>
            List
          </Link>,
        ])}
      />
    </Section>
  );
}

/** `line` is the queue, and then those above it. */
export function QueueDetails({ line, usage }: { line: QueueView[]; usage: QueueUsage }): ReactNode {
  const [queue, parent] = [line[0]!, line[1]];
  const version = useRead('config.get', {}, { everyMs: versionEveryMs }).data?.version;
  return (
    <>
      <Facts
        facts={{
          State: <State state={queue.state} />,
          Apps: (
            <Link view="apps" params={{ queue: queue.path }}>
              {counted(queue.apps, 'app')}
            </Link>
          ),
          Usage: (
            <Link view="usage" params={{ queue: queue.path, by: queue.leaf ? 'user' : undefined }}>
              Hours by {queue.leaf ? 'user' : 'queue'}
            </Link>
          ),
          Under: parent && <QueueLink path={parent.path} />,
          Configuration: version === undefined ? undefined : <VersionLink version={version} />,
        }}
      />
      <Section title="Resources">
        <Table
          head={['Resource', 'Guarantee', 'Maximum', 'Fair share', 'Used', 'Waiting', 'Held']}
          rows={resourcesOf(usage.max, usage.used, usage.pending).map((key) => [
            resourceName(key),
            ...columns.map((column) => quantity(key, amountOf(usage[column], key))),
          ])}
        />
      </Section>
      <Budgets line={line} />
      {usage.users && <Users path={queue.path} users={usage.users} />}
      <QueueSettings queue={queue} />
      <Story of={{ queue: queue.path }} />
    </>
  );
}
