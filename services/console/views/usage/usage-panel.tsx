import type { ReactNode } from 'react';
import type { UsageRow } from '#contracts';
import { Facts, Table } from '../../parts/details';
import { amountOf, number, resourceName, resourcesOf } from '../../parts/format';
import { Link } from '../../parts/link';
import { Section } from '../../parts/page';
import { hoursOf, hoursText, unitOf } from './figures';
import { RowName } from './usage-table';

function usedPart({ measured }: UsageRow, resource: string): string {
  const granted = amountOf(measured?.hours, resource);
  return granted > 0 ? `${number((100 * amountOf(measured?.used, resource)) / granted)}%` : '–';
}

export function UsageDetails({ by, row }: { by: string; row: UsageRow }): ReactNode {
  const { name, hours, waits, preempted, outOfMemory = 0 } = row;
  const other = by === 'user' ? 'queue' : 'user';
  return (
    <>
      <Facts
        facts={{
          Name: <RowName by={by} name={name} />,
          'Apps started': number(waits.count),
          'Containers preempted': number(preempted.containers),
          'Out of memory': number(outOfMemory),
          'In detail': name && <Link params={{ [by]: name, by: other, id: undefined }}>By {other}</Link>,
        }}
      />
      <Section title="Resources">
        <Table
          head={['Resource', 'Held', 'Lost', 'Used by ended jobs']}
          rows={resourcesOf(hours, preempted.hours).map((key) => [
            resourceName(key),
            `${hoursText(hoursOf(hours, key))} ${unitOf(key)}`,
            hoursText(hoursOf(preempted.hours, key)),
            usedPart(row, key),
          ])}
        />
      </Section>
    </>
  );
}
