/** The folders of `libs/core`. Each may import only those before it. */
const coreLayers = [
  'collections',
  'time',
  'resources',
  'queues',
  'cluster',
  'placement',
  'preemption',
  'reservations',
  'commands',
  'views',
];

const libs = (names) => `^libs/(${names.join('|')})/`;
const ours = '^(libs|services|migrations|bench|scripts|test)/';
const decisionAudits =
  'audit/verify/(arithmetic|grants|placing|access|reservations|preemptions|ends|clock|budgets)';
const tests = '\\.test\\.ts$|^test/';
const core = { path: libs(['contracts', 'core']), pathNot: tests };

/** What each library may import, beside itself. */
const libraries = {
  contracts: [],
  os: [],
  core: ['contracts'],
  config: ['contracts', 'core'],
  runtime: ['contracts', 'core', 'os'],
  client: ['contracts', 'runtime/nats'],
  audit: ['contracts', 'core', 'config', 'runtime'],
};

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
  {
    name: 'seven-libraries',
    comment: 'A new library needs a line in the table above.',
    from: {},
    to: { path: '^libs/', pathNot: libs(Object.keys(libraries)) },
  },
  ...Object.entries(libraries).map(([name, allowed]) => ({
    name: `library-${name}`,
    from: { path: libs([name]), pathNot: tests },
    to: { path: ours, pathNot: [libs([name, ...allowed]), ...(name === 'runtime' ? ['^migrations/'] : [])] },
  })),
  ...coreLayers.slice(0, -1).map((name, index) => ({
    name: `layer-${name}`,
    comment: 'A folder of the core imports only the folders before it.',
    from: { path: libs([`core/${name}`]), pathNot: tests },
    to: { path: libs(coreLayers.slice(index + 1).map((later) => `core/${later}`)) },
  })),
  {
    name: 'wire-loads-nothing',
    comment: 'The command line and the client start faster without zod.',
    from: { path: libs(['contracts/wire']), pathNot: tests },
    to: { pathNot: libs(['contracts/wire']) },
  },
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
    name: 'services-stand-alone',
    comment:
      'Services meet through the log and the bus. Only the command line, which starts them, imports them.',
    from: { path: '^services/([^/]+)/', pathNot: ['^services/cli/', tests] },
    to: { path: '^services/', pathNot: '^services/$1/' },
  },
  {
    name: 'console-takes-only-types',
    comment:
      'The libraries are written for Node, and the console runs in a browser. It shares only limits, wording, and the code for times, amounts and requests.',
    from: { path: '^services/console/' },
    to: {
      path: '^libs/',
      pathNot: [
        libs(['config/time', 'config/requests', 'contracts/wire']),
        'core/resources/amounts/format-(amounts|hours)',
        'core/(resources/amounts/budget-rows|queues/format-settings|reservations/recurrence)',
        'audit/history/usage/usage-table',
        'config/changes',
        'audit/whatif/wording',
      ],
      dependencyTypesNot: ['type-only'],
    },
  },
  {
    name: 'checker-is-independent',
    comment: 'A checker that shared code with the scheduler would share its faults.',
    from: { path: '^test/simulator/checker/', pathNot: '\\.test\\.ts$' },
    to: { path: '^(libs|services)/', pathNot: libs(['audit/verify/arithmetic', 'contracts']) },
  },
  {
    name: 'decision-audits-are-independent',
    comment: 'An audit that shared code with the scheduler would pass its faults.',
    from: { path: libs([decisionAudits]), pathNot: tests },
    to: { path: '^libs/', pathNot: [libs([decisionAudits, 'contracts']), 'verify/decision-audit'] },
  },
  {
    name: 'product-imports-no-tests',
    comment: 'The product has no in-memory stand-in for Postgres or NATS.',
    from: { path: '^(services|migrations)/', pathNot: tests },
    to: { path: '^(test|bench|scripts)/' },
  },
];

module.exports = {
  forbidden: rules.map((rule) => ({ severity: 'error', ...rule })),
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      // Without `source`, `#core/*` resolves into dist/ and no rule matches.
      conditionNames: ['source', 'require', 'node', 'import', 'default', 'types'],
    },
  },
};
