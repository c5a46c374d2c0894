import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useState } from 'react';
import { useAddress } from '../data/address';
import { userOf } from '../data/api';
import { refreshMs } from '../data/reads';
import { useRights } from '../data/rights';
import { signOut } from '../data/session';
import { Link } from '../parts/link';
import { keyOfView, shortcutsAreOn, switchShortcuts } from './shortcuts';
import { switchTheme } from './theme';
import { views } from './views';

const keys = { t: 'Time slider', l: 'The present', g: 'Table', '/': 'Search' };

export function Brand(): ReactNode {
  return (
    <div className="brand">
      <img src="icon.svg" alt="" />
      Allot
    </div>
  );
}

export function Sidebar({ token, skip }: { token: string; skip: () => void }): ReactNode {
  const { view } = useAddress();
  const { data: user } = useQuery({
    queryKey: ['me'],
    queryFn: () => userOf(token),
    refetchInterval: ({ state }) => state.data === undefined && refreshMs,
  });
  const { admin } = useRights();
  const listed = views.filter(({ forAdmins }) => admin || !forAdmins);
  // In a narrow window the menu is folded away.
  const [unfolded, setUnfolded] = useState(false);
  useEffect(() => setUnfolded(false), [view]);
  return (
    <header className="sidebar" data-unfolded={unfolded}>
      <button className="skip" onClick={skip}>
        Skip to the view
      </button>
      <Brand />
      <button className="menu" aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
        Menu
      </button>
      <nav aria-label="Views" onClick={() => setUnfolded(false)}>
        {listed.map(({ name, title, icon }, place) => (
          <Link
            key={name}
            view={name}
            aria-current={name === view && 'page'}
            aria-keyshortcuts={keyOfView(place)}
            data-view={name}
          >
            <svg viewBox="0 0 16 16" aria-hidden>
              <path d={icon} />
            </svg>
            {title}
            {keyOfView(place) && <kbd aria-hidden>{keyOfView(place)}</kbd>}
          </Link>
        ))}
      </nav>
      <ul className="keys" aria-label="Keys">
        <li>
          <label>
            Shortcuts
            <input
              type="checkbox"
              defaultChecked={shortcutsAreOn()}
              onChange={({ target }) => switchShortcuts(target.checked)}
            />
          </label>
        </li>
        {Object.entries(keys).map(([key, meaning]) => (
          <li key={key}>
            {meaning} <kbd>{key}</kbd>
          </li>
        ))}
      </ul>
      <footer>
        <span className="muted">
          Signed in as <strong>{user ?? '…'}</strong>
        </span>
        <button onClick={switchTheme} title="Switch between light and dark">
          Theme
        </button>
        <button onClick={() => signOut()}>Sign out</button>
      </footer>
    </header>
  );
}
