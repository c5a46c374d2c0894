export { runSeed as default } from '../../libs/simulator/faults';
