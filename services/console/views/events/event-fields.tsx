import type { ReactNode } from 'react';
import type { LoggedEvent } from '#contracts';
import { Mention } from '../../parts/linked-text';
import type { Kind } from '../../parts/mentions';
import { fieldText } from './field-text';

/** The fields that name something with a page. */
const kinds = new Map<string, Kind>([
  ['app', 'app'],
  ['by', 'user'],
  ['user', 'user'],
  ['node', 'node'],
  ['queue', 'queue'],
  ['reservation', 'reservation'],
  ['version', 'version'],
  ['configVersion', 'version'],
  ['cause', 'event'],
]);

export function EventFields({ event }: { event: LoggedEvent }): ReactNode {
  const last = (name: string): number => Number(name === 'cause' || name === 'by');
  const fields = Object.entries(event).sort(([a], [b]) => last(a) - last(b));
  return fields.map(([name, value]) => {
    const text = fieldText(event.type, name, value);
    const isOfRules = name === 'version' && event.type !== 'config.applied';
    return (
      text && (
        <span className="field" key={name}>
          <span className="muted">{name}</span>{' '}
          <Mention text={text} id={text} kind={isOfRules ? undefined : kinds.get(name)} />
        </span>
      )
    );
  });
}
