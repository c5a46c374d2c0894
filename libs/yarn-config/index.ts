export { decodeFile } from './decode-file';
export { printYaml } from './native/print-yaml';
export { type Translation, translate } from './translate';
