export { type Outcome, runSeed } from './run';
export { type Tally, addTo, formatTally, unseenIn } from './tally';
