const KiB = 1024;
const MiB = 1024 * KiB;

/** Every bound on input. docs/reference/limits.md explains each. */
export const limits = {
  /** A call other than `config.apply`, or a report. */
  requestBytes: MiB,
  heartbeatBytes: 64 * KiB,
  /** All the files of one configuration together. */
  configurationBytes: 4 * MiB,
  configurationFiles: 16,
  /** Lists end early at this size, so that a reply fits the 1 MiB that a NATS server allows by default. */
  pageBytes: 768 * KiB,
  /** A queue's entry takes several times as long to make as another of its size, and scheduling waits meanwhile. */
  queuePageBytes: 384 * KiB,
  /** Of a process's output in one reply, and the pieces that it comes in. */
  outputBytes: 256 * KiB,
  outputPieces: 4096,
  /** Commands that `container.exec` has running in one container. */
  sessions: 16,
  /** In one `session.write`. */
  inputBytes: 64 * 1024,
  /** A node takes no more of a session's input, or of its output, while this much waits. */
  sessionBufferBytes: 128 * 1024,
  /** What an agent can be told to keep: of one container's output, and of ended containers' folders. */
  keptOutputBytes: 1024 * MiB,
  keptFolders: 1_000_000,
  /** Of an agent's health script or nvidia-smi: what one run may print, and the script's interval and timeout. */
  checkOutputBytes: 8 * MiB,
  healthCheckSeconds: 7 * 86_400,
  pageItems: 10_000,
  /** The apps in one `access.check`, and likewise the reservations. */
  checkedIds: 1000,
  /** The rows of the archive that one page of `app.list` looks at. */
  archivedAppsPerPage: 1000,
  /** The same with `sort`, where Postgres does the looking. */
  archivedAppsSorted: 50_000,
  /** The events that one page of `audit.log` with `search` looks at. */
  searchedEventsPerPage: 20_000,
  /** One commit in a file from `allot audit export`. */
  exportLineBytes: 256 * MiB,
  /** Of JSON, YAML and XML. */
  nesting: 64,
  /** In one YAML file, with each alias counted as what it stands for. */
  yamlValues: 1_000_000,
  /** Its words, signs and runs of spaces. The parser holds them all at once. */
  yamlTokens: 2_000_000,
  /** `${name}` in one Hadoop property. It is Hadoop's own bound, which also ends a variable that refers to itself. */
  substitutions: 20,
  nameLength: 255,
  textLength: 4096,
  tags: 64,
  attributes: 64,
  attributeValues: 256,
  /** In one node's `runsFor`. */
  trustedUsers: 1000,
  avoidedNodes: 10_000,
  /** The payload of one task: its command, variables, folders and data. */
  payloadBytes: 256 * KiB,
  tasksPerApp: 1000,
  /** The apps in one app's `after`, and the names in those of all its tasks together. */
  appDependencies: 1000,
  taskDependencies: 10_000,
  /** The dependents that one commit starts or fails. The tasks of one app go together. */
  dependentsAtOnce: 250,
  /** All the tasks of an app as the log has them, which is without their payloads. */
  appTaskBytes: 4 * MiB,
  /** The containers that one request ends in one commit. The rest follow in later ones. */
  endsAtOnce: 1000,
  /** The live containers of an app that moves to another queue. They are all charged to it in one step. */
  movedContainers: 20_000,
  /** By how many an app's failed containers may outnumber its successful ones before it pauses. */
  failuresInBurst: 1000,
  count: 10_000_000,
  /** Those that one task lists. So many fit into a request, whatever their size. */
  listedIndexes: 100_000,
  /** The addresses of a gang must fit into one environment variable. */
  gang: 4096,
  /** The members of the largest gang whose holds end when an ask passes them. */
  yieldingGang: 64,
  /** The holds that one user's gangs may have in a partition, and those that preemptions may have on one node. */
  userHolds: 16_384,
  nodeClaims: 1024,
  /** One user's waiting tasks that differ in size, in the nodes that they may have, or in `maxRuntime`. */
  userAskKinds: 10_000,
  /** Live reservations of one user, stages and slots of one, and how far ahead one may end. */
  reservations: 2000,
  stages: 64,
  slots: 1000,
  /** Of one user's live reservations together: their slots, and the containers that they book at one time. */
  userSlots: 10_000,
  userRooms: 20_000,
  /** What one user's recurring reservations may begin in an hour. */
  hourlySlots: 3600,
  hourlyRooms: 100_000,
  bookingSeconds: 2 * 366 * 86_400,
  /** For how long clock changes are checked, once all of a queue's recurring reservations have begun. */
  clockChangeSeconds: 400 * 86_400,
  /** The slots of all occurrences that one check of a plan may look at. */
  planSlots: 100_000,
  retries: 1_000_000,
  priority: 2 ** 31 - 1,
  waitSeconds: 300,
  durationSeconds: 10 * 366 * 86_400,
  /** One amount in its smallest unit: MiB, a thousandth of a vcore or of a device, or one of a count. */
  amountUnits: 2 ** 34,
  /** Size times count of one task, and of all tasks together: sums stay exact below 2^53. */
  taskUnits: 2 ** 44,
  demandUnits: 2 ** 52,
  /** Of one user's live tasks. A user with no more than the modest amount is served though the sum is at its limit. */
  userDemandUnits: 2 ** 45,
  modestDemandUnits: 2 ** 38,
  resourceKeys: 1024,
  deviceInstances: 256,
  /** The maintenance windows of one node, and the characters in the reason for one. */
  maintenanceWindows: 64,
  maintenanceReason: 500,
  /** Resource names that are in use at once. Asks stop earlier, so that typos never shut out a node. */
  kinds: 128,
  kindsFromAsks: 64,
  /** Resource names and partitions that one user's apps name and no node has, and the queues that they created. */
  userKinds: 8,
  userPartitions: 16,
  userQueues: 100,
  /** A user whose live apps take less of the heap is served for longer when it fills. */
  modestBytes: MiB,
  nodes: 100_000,
  partitions: 256,
  queues: 20_000,
  queueDepth: 16,
  /** A queue's weight, unless it is 0. YARN keeps weights in floats, which have this range. */
  weight: 3.4028235e38,
  leastWeight: 1e-45,
  /** Of one configuration, and the rules of a YARN file that they can be made from. */
  mappings: 10_000,
  mappingRules: 1000,
  /** One file of a trace, and its latest time. */
  traceBytes: 128 * MiB,
  traceSeconds: 100 * 366 * 86_400,
  /** Of a trace in CSV: the lines above its header, and the cells of a row, as many as Excel has. */
  traceTitleLines: 100,
  traceColumns: 16_384,
  /** Of one what-if or trace: the arrivals and node changes, and likewise the run times. */
  replayItems: 1_000_000,
  /** A what-if of the audit service: its heap, and how long it is kept while nobody asks about it. */
  whatifHeapBytes: 2048 * MiB,
  whatifIdleSeconds: 30,
  /** Requests that one process has taken and not yet answered. Calls stop earlier, which leaves room for nodes. */
  backlog: 100_000,
  callBacklog: 80_000,
  callBacklogBytes: 128 * MiB,
  /** What kills, finishes and the calls of operators may add to a backlog that is full. */
  spareBacklog: 5000,
  spareBacklogBytes: 16 * MiB,
  /** A user with fewer unanswered calls is served for longer under overload. */
  modestBacklog: 100,
  /** The defaults of the configuration's `perUser`. */
  userApps: 1_000_000,
  userRate: 100_000,
  /** One trial of a forecast: its events, the time that it takes, and how far ahead it looks. */
  forecastEvents: 100_000,
  forecastMs: 1000,
  forecastSeconds: 30 * 86_400,
  /** Apps and containers in memory, above which no forecast is made. */
  forecastItems: 300_000,
  previewsPerMinute: 20,
  userBacklog: 60_000,
  userWaits: 20_000,
  userBacklogBytes: 64 * MiB,
  /** Of one user's calls, those that are worked on at once. Two commits' worth keeps the loop busy. */
  userAtWork: 2000,
  userAtWorkBytes: 2 * MiB,
  /** Calls with a `wait` hold their parsed bodies for long. A user with a modest backlog may pass the process's limits. */
  userWaitBytes: 8 * MiB,
  callWaits: 40_000,
  callWaitBytes: 24 * MiB,
  /** One user's open requests at a gateway, and the bodies of all users'. */
  gatewayBacklog: 2000,
  gatewayBacklogBytes: 64 * MiB,
  /** One user's event streams at a gateway, and how long a reader may take over one page of events. */
  userStreams: 64,
  streamStallSeconds: 30,
  /** In the `types` of `event.read`. */
  eventTypes: 128,
  /** The newest events, which `event.read` answers from memory. */
  eventTailBytes: 32 * MiB,
  /** One page of older events: the steps of its search in the index, and the commits that it reads. */
  eventSearchSteps: 20_000,
  eventSearchBytes: 8 * MiB,
  auditBacklog: 1000,
  userAuditBacklog: 100,
  /** How long a question may wait for its turn, keep others waiting, and run. */
  auditWaitSeconds: 30,
  auditTurnMs: 500,
  auditRunSeconds: 600,
  /** Of `audit.usage`: its intervals, and the rows of each resource that get a number for each. */
  usageIntervals: 64,
  usageSeries: 8,
  /** One story: the sentences of a chapter, and the events, preempted containers and versions that it reads. */
  storySentences: 120,
  storyEvents: 25_000,
  storyKills: 10_000,
  storyVersions: 200,
  /** The positions that it counts under one key of the index, and the latest of those whose events it reads. */
  storyPositions: 5_000_000,
  storyLatest: 1000,
  /** The decisions that it traces to their settings, and the steps of a chain of causes. */
  storyDecisions: 200,
  storyCauses: 50,
  /** Further behind than this, the audit service says how far it is rather than keep a caller waiting. */
  eventsIndexedPerQuestion: 500_000,
} as const;
