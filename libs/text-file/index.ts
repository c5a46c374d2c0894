export { decodeFile } from './decode-file';
export { yamlSlips } from './yaml-slips';
