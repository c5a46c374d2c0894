export * from './checker';
export { type LoggedEvent, eventsOf } from './logged-event';
export * from './promises';
