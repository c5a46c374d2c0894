import type { ReactNode } from 'react';
import { changeGroups } from '#config/changes';
import type { VersionView } from '#contracts';
import { number } from '../../parts/format';
import { Open } from '../../parts/link';

const maxChangesShown = 500;

interface Props {
  of: Pick<VersionView, 'changes' | 'changesLeftOut' | 'queues'>;
  /** Before they are applied, there is no added queue to link to; afterwards, no removed one. */
  applied?: boolean;
  links?: boolean;
}

/** Queue by queue, as `allot config apply` prints them. */
export function Changes({ of, applied = false, links = true }: Props): ReactNode {
  if (of.changes.length === 0) return <p className="muted">No setting changes.</p>;
  const shown = of.changes.slice(0, maxChangesShown);
  const unlisted = of.changes.length - shown.length + (of.changesLeftOut ?? 0);
  const absent = new Set(
    shown.filter(({ from, to }) => (applied ? to : from) === null).map(({ key }) => key),
  );
  return (
    <>
      <dl className="changes">
        {[...changeGroups(shown, new Set(of.queues))].map(([heading, lines]) => (
          <div key={heading}>
            <dt>
              {links && heading !== 'cluster' && !absent.has(heading) ? (
                <Open view="queues" id={heading} />
              ) : (
                heading
              )}
            </dt>
            {lines.map((line) => (
              <dd key={line}>{line}</dd>
            ))}
          </div>
        ))}
      </dl>
      {unlisted > 0 && <p className="muted">… and {number(unlisted)} more.</p>}
    </>
  );
}
