import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { CredentialView } from '#contracts';
import { loginOf } from '#contracts/wire';
import { useAddress } from '../../data/address';
import { call } from '../../data/api';
import { refreshMs, useAt } from '../../data/reads';
import { Search } from '../../parts/controls';
import { Facts } from '../../parts/details';
import { counted, time } from '../../parts/format';
import { type Column, Grid } from '../../parts/grid';
import { UserLink } from '../../parts/link';
import { Empty, Loaded } from '../../parts/loaded';
import { Page, Panel } from '../../parts/page';
import { CredentialActions, IssueCredential } from './credential-actions';

const columns: Column<CredentialView>[] = [
  {
    title: 'Name',
    width: [140, 2],
    cell: ({ name }) => <span className="name">{name}</span>,
    sortBy: ({ name }) => name,
  },
  { title: 'Kind', width: [84], cell: ({ kind }) => kind, sortBy: ({ kind }) => kind },
  {
    title: 'Issued',
    minor: true,
    width: [146],
    cell: ({ issuedAt }) => time(issuedAt),
    sortBy: ({ seq }) => seq,
  },
  {
    title: 'By',
    minor: true,
    width: [90, 1],
    cell: ({ by }) => <UserLink name={by} />,
    sortBy: ({ by }) => by,
  },
];

async function allCredentials(signal: AbortSignal): Promise<CredentialView[]> {
  const all: CredentialView[] = [];
  let cursor: string | undefined;
  do {
    const page = await call('credential.list', { cursor }, signal);
    all.push(...page.credentials);
    cursor = page.next;
  } while (cursor !== undefined);
  return all;
}

function CredentialDetails({ credential }: { credential: CredentialView | undefined }): ReactNode {
  if (!credential) return <Empty title="There is no such credential" />;
  const { kind, issuedAt, by } = credential;
  return (
    <>
      <CredentialActions holder={credential} />
      <Facts facts={{ Kind: kind, Issued: time(issuedAt), By: <UserLink name={by} /> }} />
    </>
  );
}

export function Credentials(): ReactNode {
  const [{ id, find: search = '' }, past] = [useAddress().params, useAt() !== undefined];
  const list = useQuery({
    queryKey: ['credentials'],
    queryFn: ({ signal }) => allCredentials(signal),
    refetchInterval: 5 * refreshMs,
  });
  const open = list.data?.find((one) => loginOf(one) === id);
  return (
    <Page
      title="Credentials"
      summary={list.data && `${counted(list.data.length, 'credential')} in force`}
      controls={
        <>
          <Search />
          <IssueCredential />
        </>
      }
      panel={
        id && (
          <Panel key={id} kind="Credential" title={id.slice(id.indexOf('~') + 1)}>
            {list.data && <CredentialDetails credential={open} />}
          </Panel>
        )
      }
    >
      {past && (
        <p className="banner">These are the credentials of the present. The log has the earlier ones.</p>
      )}
      <Loaded from={list}>
        {(credentials) => (
          <Grid
            label="Credentials"
            columns={columns}
            rows={credentials.filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()))}
            idOf={loginOf}
            defaultSort="-issued"
            empty={
              <Empty title={search ? 'No credential matches' : 'No credentials'}>
                {!search && 'Only the admin gets in, until you issue one to a user, an auditor or a node.'}
              </Empty>
            }
          />
        )}
      </Loaded>
    </Page>
  );
}
