import { type AnchorHTMLAttributes, type ReactNode, createContext, use } from 'react';
import { type Params, hrefOf, useAddress } from '../data/address';
import { shortQueue } from './format';

interface Props extends AnchorHTMLAttributes<HTMLAnchorElement> {
  view?: string;
  params?: Params;
}

/** True within a `Grid`, where Tab stops only at the links of the row that the arrow keys are on. */
export const SkippedByTab = createContext(false);

/** A link within the console. It keeps the moment. */
export function Link({ view, params, ...rest }: Props): ReactNode {
  return (
    <a href={hrefOf(useAddress(), view, params)} tabIndex={use(SkippedByTab) ? -1 : undefined} {...rest} />
  );
}

/** A name that opens what it names. */
export function Open({
  view,
  id,
  children = id,
}: {
  view: string;
  id: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <Link view={view} params={{ id }}>
      {children}
    </Link>
  );
}

export const UserLink = ({ name }: { name: string }): ReactNode => <Open view="users" id={name} />;
export const NodeLink = ({ id }: { id: string }): ReactNode => <Open view="nodes" id={id} />;
export const ReservationLink = ({ id }: { id: string }): ReactNode => <Open view="reservations" id={id} />;

export function AppLink(props: { id: string; children?: ReactNode }): ReactNode {
  return <Open view="apps" {...props} />;
}

/** Takes a whole path, and shows it without `root.`. */
export function QueueLink({ path }: { path: string }): ReactNode {
  return (
    <Open view="queues" id={path}>
      {shortQueue(path)}
    </Open>
  );
}

/** Version 0 is the built-in configuration, which has no entry to open. */
export function VersionLink(props: { version: number; children?: ReactNode }): ReactNode {
  const { version, children = `version ${version}` } = props;
  if (version === 0) return children;
  return (
    <Open view="configuration" id={String(version)}>
      {children}
    </Open>
  );
}
