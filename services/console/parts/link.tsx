import type { AnchorHTMLAttributes, ReactNode } from 'react';
import { type Params, hrefOf, useAddress } from '../data/address';

interface Props extends AnchorHTMLAttributes<HTMLAnchorElement> {
  view?: string;
  params?: Params;
}

/** A link within the console. It keeps the moment. */
export function Link({ view, params, ...rest }: Props): ReactNode {
  return <a href={hrefOf(useAddress(), view, params)} {...rest} />;
}

/** A name that opens what it names. */
export function Open({ view, id }: { view: string; id: string }): ReactNode {
  return (
    <Link view={view} params={{ id }}>
      {id}
    </Link>
  );
}
