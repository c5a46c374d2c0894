export { printJsonSchema } from './native/json-schema';
export { printYaml } from './native/print-yaml';
export { type Translation, translate } from './translate';
