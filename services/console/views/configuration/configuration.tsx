import { Fragment, type ReactNode, useMemo } from 'react';
import { changeGroups, changeLines } from '#config/changes';
import type { VersionView } from '#contracts';
import { go, useAddress } from '../../data/address';
import { useAt, useList } from '../../data/reads';
import { useRights } from '../../data/rights';
import { pastReason } from '../../parts/action-dialog';
import { Search, useFound } from '../../parts/controls';
import { time } from '../../parts/format';
import { type Column, Grid } from '../../parts/grid';
import { Link, QueueLink, UserLink } from '../../parts/link';
import { Empty, Loaded } from '../../parts/loaded';
import { Page, Panel } from '../../parts/page';
import { deferred } from '../../shell/deferred';
import '../../styles/configuration.css';
import { useDraft } from './draft';
import { BuiltInDetails, VersionDetails } from './version-panel';

/** The editor's library is large, and only those who edit need it. */
const Edit = deferred('editor', async () => (await import('./edit')).Edit);

const maxPlacesShown = 6;

function ChangedPlaces({ changes, queues }: VersionView): ReactNode {
  const headings = [...changeGroups(changes, new Set(queues)).keys()];
  return (
    <span className="muted">
      {headings.slice(0, maxPlacesShown).map((heading, place) => (
        <Fragment key={heading}>
          {place > 0 && ', '}
          {heading === 'cluster' ? heading : <QueueLink path={heading} />}
        </Fragment>
      ))}
      {headings.length > maxPlacesShown && ', …'}
    </span>
  );
}

const countOf = ({ changes, changesLeftOut = 0 }: VersionView): number => changes.length + changesLeftOut;

const columns: Column<VersionView>[] = [
  {
    title: 'Version',
    width: [96],
    cell: ({ version }) => <span className="name">{version}</span>,
    sortBy: ({ version }) => version,
  },
  { title: 'Applied', width: [146], cell: ({ at }) => time(at), sortBy: ({ seq }) => seq },
  { title: 'By', width: [90, 1], cell: ({ user }) => <UserLink name={user} />, sortBy: ({ user }) => user },
  { title: 'Comment', width: [160, 3], cell: ({ comment }) => comment, sortBy: ({ comment }) => comment },
  { title: 'Changes', width: [100], numeric: true, minor: true, cell: countOf, sortBy: countOf },
  { title: 'Where', minor: true, width: [140, 4], cell: (version) => <ChangedPlaces {...version} /> },
];

const textOf = ({ version, user, comment = '', changes, queues }: VersionView): string =>
  [version, user, comment, ...changes.map(({ key }) => key), ...changeLines(changes, new Set(queues))].join(
    ' ',
  );

function EditButton(): ReactNode {
  const [{ admin, auditor }, { draft }, past] = [useRights(), useDraft(), useAt() !== undefined];
  if (!admin && !auditor) return null;
  return (
    <button
      className="primary"
      aria-disabled={past}
      title={past ? pastReason : undefined}
      onClick={() => past || go('configuration', { edit: 1 })}
    >
      {draft && !draft.applied ? 'Continue your draft' : admin ? 'Edit' : 'Try a what-if'}
    </button>
  );
}

export function Configuration(): ReactNode {
  const { id, edit, at } = useAddress().params;
  const { admin, auditor, known } = useRights();
  const list = useList('config.history', {}, (page) => page.versions, { whole: true });
  const found = useFound(list.data, textOf);
  const open = useMemo(() => list.data?.find(({ version }) => String(version) === id), [list.data, id]);
  const inForce = list.data && !list.more && !list.isPlaceholderData ? list.data.length : undefined;
  const summary = inForce !== undefined && `Version ${inForce} is in force`;
  if (edit !== undefined && (admin || auditor || !known))
    return (
      <Page
        title="Configuration"
        summary={summary}
        controls={
          <Link view="configuration" className="button">
            All versions
          </Link>
        }
      >
        {at === undefined ? (
          <Loaded from={{ ...list, data: known && inForce !== undefined ? list.data : undefined }}>
            {(versions) => <Edit versions={versions} />}
          </Loaded>
        ) : (
          <Empty title="Editing is off while the past is shown">
            Your text is kept. <Link params={{ at: undefined }}>Return to the present</Link>
          </Empty>
        )}
      </Page>
    );
  return (
    <Page
      title="Configuration"
      summary={summary}
      controls={
        <>
          <Search label="Search versions" />
          <EditButton />
        </>
      }
      panel={
        id && (
          <Panel key={id} kind="Version" title={id}>
            {id === '0' ? (
              <BuiltInDetails inForce={inForce} />
            ) : open ? (
              <VersionDetails applied={open} inForce={inForce} />
            ) : (
              inForce !== undefined && <Empty title="There is no such version at this moment" />
            )}
          </Panel>
        )
      }
    >
      <Loaded from={list}>
        {(versions) => (
          <>
            <Grid
              label="Versions"
              columns={columns}
              rows={found}
              defaultSort="-version"
              idOf={({ version }) => String(version)}
              empty={
                versions.length > 0 ? (
                  <Empty title="No version matches">Search by user, comment, queue or setting.</Empty>
                ) : (
                  <Empty title="The built-in configuration is in force">
                    An admin replaces it here, or with <code>allot config apply FILE</code>.
                  </Empty>
                )
              }
            />
            <Link params={{ id: 0 }}>Version 0, the built-in configuration</Link>
          </>
        )}
      </Loaded>
    </Page>
  );
}
