const coreLayers = require('./scripts/core-layers.cjs');

const libs = (names) => `^libs/(${names.join('|')})/`;
const tests = '\\.test\\.ts$|^test/';
const core = { path: libs(coreLayers), pathNot: tests };

const rules = [
  {
    name: 'resolvable',
    comment: 'An import that does not resolve would slip past every other rule.',
    from: {},
    to: { couldNotResolve: true },
  },
  {
    name: 'no-cycles',
    comment: 'Types may refer to each other; code that runs may not.',
    from: {},
    to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
  },
  ...coreLayers.map((name, index) => ({
    name: `layer-${name}`,
    comment: 'A library of the core imports only the layers before it, and nothing around the core.',
    from: { path: libs([name]), pathNot: tests },
    to: { path: '^(libs|services|migrations|bench|test)/', pathNot: libs(coreLayers.slice(0, index + 1)) },
  })),
  {
    name: 'core-has-no-framework',
    from: core,
    to: { path: 'node_modules/(@nestjs|@types/pg|pg|pg-[^/]+|typeorm|nats)/' },
  },
  {
    name: 'core-has-no-system',
    from: core,
    to: { dependencyTypes: ['core'], pathNot: '^(node:)?crypto$' },
  },
  {
    name: 'libs-know-no-service',
    from: { path: '^libs/' },
    to: { path: '^services/' },
  },
  {
    name: 'services-stand-alone',
    comment:
      'Services meet through the log and the bus. Only the command line, which starts them, imports them.',
    from: { path: '^services/([^/]+)/', pathNot: '^services/cli/' },
    to: { path: '^services/', pathNot: '^services/$1/' },
  },
  {
    name: 'console-takes-only-types',
    comment: 'The libraries are written for Node, and the console runs in a browser.',
    from: { path: '^services/console/' },
    to: { path: '^libs/', dependencyTypesNot: ['type-only'] },
  },
  {
    name: 'checker-is-independent',
    comment: 'A checker that shared code with the scheduler would share its faults.',
    from: { path: '^libs/simulator/checker', pathNot: tests },
    to: { path: '^libs/', pathNot: libs(['simulator/checker', 'grant-arithmetic', 'contracts', 'wire']) },
  },
  {
    name: 'grant-audit-is-independent',
    comment: 'An audit that shared code with the scheduler would pass its faults.',
    from: { path: libs(['grant-arithmetic', 'grant-audit']), pathNot: tests },
    to: { path: '^libs/', pathNot: libs(['grant-arithmetic', 'grant-audit', 'contracts', 'wire']) },
  },
  {
    name: 'services-simulate-nothing',
    comment: 'The product has no in-memory stand-in for Postgres or NATS.',
    from: { path: '^services/' },
    to: { path: libs(['simulator']) },
  },
];

module.exports = {
  forbidden: rules.map((rule) => ({ severity: 'error', ...rule })),
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      // Without `source`, `#lib/*` resolves into dist/ and no rule matches.
      conditionNames: ['source', 'require', 'node', 'import', 'default', 'types'],
    },
  },
};
