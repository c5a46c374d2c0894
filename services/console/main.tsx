import { createRoot } from 'react-dom/client';
import { takeTokenFromAddress } from './data/session';
import { OpenAction } from './parts/action';
import { Console } from './shell/console';
import { restoreTheme } from './shell/theme';
import './styles/base.css';
import './styles/actions.css';
import './styles/shell.css';
import './styles/parts.css';
import './styles/grid.css';
import './styles/apps.css';
import './styles/views.css';

takeTokenFromAddress();
addEventListener('hashchange', takeTokenFromAddress);
restoreTheme();
createRoot(document.getElementById('root')!).render(
  <>
    <Console />
    <OpenAction />
  </>,
);
