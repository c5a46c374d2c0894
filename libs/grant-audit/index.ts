export { GrantAudit } from './grant-audit';
