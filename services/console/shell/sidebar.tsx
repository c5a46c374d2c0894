import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useAddress } from '../data/address';
import { userOf } from '../data/api';
import { signOut } from '../data/session';
import { Link } from '../parts/link';
import { switchTheme } from './theme';
import { views } from './views';

const keys = { t: 'Time slider', l: 'Live', g: 'Table', '/': 'Filter' };

export function Brand(): ReactNode {
  return (
    <div className="brand">
      <img src="icon.svg" alt="" />
      Allot
    </div>
  );
}

export function Sidebar({ token }: { token: string }): ReactNode {
  const { view } = useAddress();
  const { data: user } = useQuery({ queryKey: ['me'], queryFn: () => userOf(token) });
  return (
    <div className="sidebar">
      <Brand />
      <nav aria-label="Views">
        {views.map(({ name, title, icon }, place) => (
          <Link
            key={name}
            view={name}
            aria-current={name === view && 'page'}
            aria-keyshortcuts={`${place + 1}`}
          >
            <svg viewBox="0 0 16 16" aria-hidden>
              <path d={icon} />
            </svg>
            {title}
            <kbd aria-hidden>{place + 1}</kbd>
          </Link>
        ))}
      </nav>
      <ul className="keys" aria-label="Keys">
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
    </div>
  );
}
