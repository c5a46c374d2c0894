import Denque from 'denque';
import { type Amounts, type Configuration, type SourceKind, builtInConfiguration } from '#contracts';
import { byCreation } from '#core/collections/journal';
import { Tally } from '#core/collections/tally';
import type { PartitionDivider } from '#core/queues/partition-divider';
import { type CardSizes, withImplied } from '#core/resources/cards';
import { Kinds } from '#core/resources/kinds';
import { type Shape, compileShape, shapeKey } from '#core/resources/shape';
import type { Vector } from '#core/resources/vector';
import { partitionNamed } from './accounts';
import { AskMix } from './ask-mix';
import { Budgets } from './budgets';
import { CardCount } from './card-count';
import type { PreemptionClaim, Proposal } from './claims';
import type { ClockFacts } from './clock';
import { Credentials } from './credentials';
import type { Awaited } from './dependencies';
import type {
  App,
  AutoCreatedQueue,
  Container,
  Hold,
  LimitHold,
  Node,
  Owner,
  Partition,
  Queue,
} from './entities';
import { configure } from './evolve/configuration';
import { Footprint } from './footprint';
import { MaintenanceCalendar } from './maintenance';
import type { Reservation, ReservedRoom } from './reservations';
import type { ResourceCalculator } from './resource-calculator';
import { Uids } from './uids';
import type { Watcher } from './watcher';

/** A shape takes memory in proportion to its key. This is some 10,000 ordinary ones. */
const maxCachedKeyLength = 300_000;

/** The state: everything that the log says, as of one position. Only `evolve` changes it. */
export class Cluster {
  seq = 0;
  /** The time of the last event. */
  atMs = 0;
  /** Part of every container's id, so that a restored log never gives out an id twice. */
  epoch = 1;
  /** The position at which each epoch after the first began. */
  restores: { seq: number; epoch: number }[] = [];
  /** The position at which each version of the rules after the first began. */
  ruleChanges: { seq: number; version: number }[] = [];
  clock: ClockFacts = { settings: [], gaps: [] };

  config: Configuration = builtInConfiguration;
  configSources: SourceKind[] = [];
  /** The position of each configuration version, from version 1. */
  readonly versions: number[] = [];
  /** By path, parents first. */
  queues = new Map<string, Queue>();
  queuesByName = new Map<string, Queue[]>();
  /** The queues that submissions created, oldest first. */
  readonly autoCreated = new Map<string, AutoCreatedQueue>();
  /** This and the next two fields are derived from the configuration. */
  calculator!: ResourceCalculator;
  divider!: PartitionDivider;
  /** Whether any queue has a `halfLife`. */
  tracksPastUsage = false;
  /** Raised whenever fair shares may have changed. */
  sharesVersion = 0;

  readonly partitions = new Map<string, Partition>();
  /** Oldest first. */
  readonly nodes = new Map<string, Node>();
  readonly maintenance = new MaintenanceCalendar();
  /** A cache for the function `largestNode`. */
  largestNode: Vector | undefined;
  /** A cache for the function `clusterTotal`. */
  total: Vector | undefined;
  /** The cards of the nodes that are not lost. */
  readonly cardCount = new CardCount();
  /** The sizes by which asks imply a share or memory. Empty under rules by which they imply nothing. */
  cardSizes: CardSizes = new Map();

  /** By identity: how many nodes offer each kind, and how many apps in memory have named it. */
  readonly offeredKinds = new Tally();
  readonly askedKinds = new Tally();
  /** How many of those apps have closed. */
  readonly closedKinds = new Tally();
  readonly footprint = new Footprint();

  mix = new AskMix();
  readonly budgets = new Budgets();
  credentials = new Credentials();
  uids = new Uids();

  readonly apps = new Map<string, App>();
  /** A cache for `knownApp`: the app of the next event, if its writer says so. Finding one of 50,000 by id took 5% of a grant. */
  expectedApp: App | undefined;
  /** By id, the apps that others wait for. */
  readonly awaited = new Map<string, Awaited>();
  /** By position, oldest first. */
  readonly holds = new Map<number, Hold>();
  readonly limitHolds = new Map<number, LimitHold>();
  /** Preemption proposals that the scheduler has not answered, by position. */
  readonly proposals = new Map<number, Proposal>();
  readonly claims = new Map<number, PreemptionClaim>();
  /** The live containers that are stuck, in no order. */
  readonly stuck = new Set<Container>();
  /** The live containers that are under warning, in no order. */
  readonly warned = new Set<Container>();
  /** By id, oldest first. */
  readonly reservations = new Map<string, Reservation>();
  /** The most recently ended reservations, oldest first, kept so that a repeated request finds them. */
  readonly pastReservations = new Map<string, Reservation>();
  readonly reservedRooms = new Map<number, ReservedRoom>();
  readonly owners = new Map<string, Owner>();
  readonly appsByAge = byCreation<App>();
  readonly containersByAge = byCreation<Container>();
  /** Closed apps and ended containers that have not yet moved to the archive, in the order of their last change. */
  readonly closedApps = new Denque<App>();
  readonly endedContainers = new Denque<Container>();
  /** Nothing that changed after this position is in the archive. */
  retiredThrough = 0;

  watchers: Watcher[] = [];
  private readonly shapes = new Map<string, Shape>();
  private cachedKeyLength = 0;
  private lastAsk: { amounts: Amounts; devices: string; shape: Shape } | undefined;

  constructor(readonly kinds = new Kinds()) {
    configure(this, builtInConfiguration);
    partitionNamed(this, '').references++;
  }

  get root(): Queue {
    return this.queues.get('root')!;
  }

  get configVersion(): number {
    return this.versions.length;
  }

  setCardSizes(sizes: CardSizes): void {
    this.cardSizes = sizes;
    this.forgetShapes();
  }

  forgetShapes(): void {
    this.shapes.clear();
    this.cachedKeyLength = 0;
    this.lastAsk = undefined;
  }

  shapeOf(amounts: Amounts, devices: readonly string[] = []): Shape {
    // A submission looks up the same shape twice in a row, and building the key costs a `JSON.stringify`.
    if (amounts === this.lastAsk?.amounts && devices.join() === this.lastAsk.devices)
      return this.lastAsk.shape;
    const key = shapeKey(amounts, devices);
    let shape = this.shapes.get(key);
    if (!shape) {
      if (this.cachedKeyLength >= maxCachedKeyLength) this.forgetShapes();
      this.cachedKeyLength += key.length;
      shape = withImplied(compileShape(amounts, devices, this.kinds), this.cardSizes, this.kinds);
      this.shapes.set(key, shape);
    }
    this.lastAsk = { amounts, devices: devices.join(), shape };
    return shape;
  }
}
