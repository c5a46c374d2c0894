import { type ReactNode, useEffect } from 'react';
import { hrefOf, useAddress } from '../data/address';
import { useRights } from '../data/rights';
import { Empty } from '../parts/loaded';

/** An address without a view leads a user to their own apps, and an admin or an auditor to the queues. */
export function Landing(): ReactNode {
  const [address, { known, auditor, user }] = [useAddress(), useRights()];
  useEffect(() => {
    if (known) location.replace(auditor ? hrefOf(address, 'queues') : hrefOf(address, 'apps', { user }));
  }, [address, known, auditor, user]);
  return <Empty title="Waiting for the cluster…" />;
}
