export { type Outcome, runSeed } from './run';
export { type Tally, addTo, faultKinds, formatTally, sightings } from './tally';
