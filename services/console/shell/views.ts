import { type ComponentType, lazy } from 'react';
import { Apps } from '../views/apps/apps';
import { Configuration } from '../views/configuration/configuration';
import { Events } from '../views/events/events';
import { Nodes } from '../views/nodes/nodes';
import { Queues } from '../views/queues/queues';
import { Reservations } from '../views/reservations/reservations';
import { Users } from '../views/users/users';

/** The chart library is larger than all the rest, so it loads when it is needed. */
const Usage = lazy(async () => ({ default: (await import('../views/usage/usage')).Usage }));
/** Only admins need it, and its hashing. */
const Credentials = lazy(async () => ({
  default: (await import('../views/credentials/credentials')).Credentials,
}));

interface View {
  name: string;
  title: string;
  /** A path to stroke, in a square of 16. */
  icon: string;
  Content: ComponentType;
  /** Others do not find it in the menu. */
  forAdmins?: true;
}

export const views: View[] = [
  { name: 'queues', title: 'Queues', icon: 'M2 3h8M4 3v10h3M4 8h3M10 8h4M10 13h4', Content: Queues },
  {
    name: 'nodes',
    title: 'Nodes',
    icon: 'M2 2.5h12v4H2zM2 9.5h12v4H2zM4.5 4.5h.1M4.5 11.5h.1',
    Content: Nodes,
  },
  { name: 'apps', title: 'Apps', icon: 'M2 2.5h12v11H2zM5 6l2 2-2 2M9 10h2', Content: Apps },
  {
    name: 'reservations',
    title: 'Reservations',
    icon: 'M2 3.5h12V14H2zM2 7h12M5 2v3M11 2v3',
    Content: Reservations,
  },
  {
    name: 'configuration',
    title: 'Configuration',
    icon: 'M2 5h12M2 11h12M6 3v4M10 9v4',
    Content: Configuration,
  },
  { name: 'usage', title: 'Usage', icon: 'M2 14h12M4 11V8M8 11V3M12 11V6', Content: Usage },
  {
    name: 'events',
    title: 'Events',
    icon: 'M6 4h8M6 8h8M6 12h8M2.5 4h.1M2.5 8h.1M2.5 12h.1',
    Content: Events,
  },
  {
    name: 'users',
    title: 'Users',
    icon: 'M8 2.5a2.5 2.5 0 1 0 0 5a2.5 2.5 0 0 0 0-5M3 14a5 4 0 0 1 10 0',
    Content: Users,
  },
  {
    name: 'credentials',
    title: 'Credentials',
    icon: 'M5 8a3 3 0 1 0 0 6a3 3 0 0 0 0-6M7.2 8.8L13.5 2.5M11 5l2 2',
    Content: Credentials,
    forAdmins: true,
  },
];
