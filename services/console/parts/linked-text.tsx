import type { ReactNode } from 'react';
import type { StoryNames } from '#contracts';
import { useRights } from '../data/rights';
import { Open } from './link';
import { type Kind, type Piece, piecesOf } from './mentions';

const viewOf: Record<Kind, string> = {
  app: 'apps',
  user: 'users',
  node: 'nodes',
  reservation: 'reservations',
  queue: 'queues',
  version: 'configuration',
  event: 'events',
};

/** Only admins and auditors may read the log. */
function EventMention({ text, id }: { text: string; id: string }): ReactNode {
  return useRights().auditor ? (
    <Open view={viewOf.event} id={id}>
      {text}
    </Open>
  ) : (
    text
  );
}

/** Version 0 is the built-in configuration, which has no page. */
export function Mention({ text, kind, id }: Piece): ReactNode {
  if (!kind || !id || (kind === 'version' && id === '0')) return text;
  if (kind === 'event') return <EventMention text={text} id={id} />;
  return (
    <Open view={viewOf[kind]} id={id}>
      {text}
    </Open>
  );
}

/** A sentence of the server's, in which queues, versions, events and the given names are links. */
export function LinkedText({ text, names }: { text: string; names?: Partial<StoryNames> }): ReactNode {
  return piecesOf(text, names).map((piece, place) =>
    piece.kind ? <Mention key={place} {...piece} /> : piece.text,
  );
}
