import { type Request, type ReservationView, duration } from '#contracts';
import { Refusal, limits, quote } from '#contracts/wire';
import { TimeZone } from '#core/time/time-zone';
import { type TimeContext, readTime } from '../time/read-time';
import { type ResourceOptions, resourcesOf } from './resources';

export interface BookingOptions extends ResourceOptions {
  id?: string;
  queue?: string;
  at?: string;
  until?: string;
  every?: string;
  timeZone?: string;
  for?: string;
  count?: number;
  gang?: boolean;
}

type Booking = Request<'reservation.create'>;

/** What starts now needs time to reach the scheduler, whose plan has whole seconds. */
const travelMs = 5000;

const isoOf = (atMs: number): string => new Date(atMs).toISOString();
const wholeSecond = (ms: number): number => Math.ceil(ms / 1000) * 1000;

function lengthMsOf(field: string, written: string | number): number {
  const { data, error } = duration(0.001, limits.bookingSeconds).safeParse(written);
  if (error) throw new Refusal('invalid', `${field}: ${quote(String(written))} ${error.issues[0]!.message}.`);
  return wholeSecond(data * 1000);
}

/** Undefined if `TZ` names no IANA zone. */
function ownZoneName(): string | undefined {
  const name = new Intl.DateTimeFormat().resolvedOptions().timeZone as string | undefined;
  return name && /^[a-z]/i.test(name) && TimeZone.named(name) ? name : undefined;
}

function zoneOf(field: string, name: unknown): TimeZone | undefined {
  if (name === undefined) return undefined;
  const zone = typeof name === 'string' && TimeZone.named(name);
  if (zone) return zone;
  throw new Refusal(
    'invalid',
    `${field}: must be the name of an IANA time zone, such as Europe/Berlin or UTC.`,
  );
}

/** A day, week or month means its start, or its end where it closes a window that opens at `afterMs`. */
function timeMsOf(field: string, written: unknown, context: Omit<TimeContext, 'direction'>): number {
  const text = typeof written === 'string' || typeof written === 'number' ? String(written) : '';
  // The plan has whole seconds, and a delay must not come out shorter than was asked.
  const nowMs = /^\s*(in |\+)|from now/i.test(text) ? wholeSecond(context.nowMs) : context.nowMs;
  const { startMs, endMs } = readTime(field, text, { ...context, nowMs, direction: 'future' });
  return context.afterMs === undefined ? startMs : endMs;
}

/** The options win over the file. */
export function bookingFromFile(file: Booking, options: BookingOptions, nowMs: number): Booking {
  const { id = file.id, queue = file.queue, every = file.every, at, until } = options;
  const named = options.timeZone ?? file.timeZone;
  const zone = zoneOf(options.timeZone === undefined ? 'timeZone' : '--time-zone', named);
  const timeZone = every === undefined ? undefined : (named ?? ownZoneName());
  const fromMs = timeMsOf(at ? '--at' : 'arrival', at ?? file.arrival, { nowMs, zone });
  const toMs = timeMsOf(until ? '--until' : 'deadline', until ?? file.deadline, {
    nowMs,
    zone,
    afterMs: fromMs,
  });
  return { ...file, id, queue, every, timeZone, arrival: isoOf(fromMs), deadline: isoOf(toMs) };
}

/** The window of the present or next occurrence. */
function windowOf(reservation: ReservationView): [number, number] {
  const { arrival, deadline } = reservation.occurrence ?? reservation;
  return [Date.parse(arrival), Date.parse(deadline)];
}

function stagesOf(options: BookingOptions, earlier?: ReservationView): Booking['stages'] {
  const resources = resourcesOf(options);
  const resized = (options.for ?? options.count ?? options.gang ?? Object.keys(resources)[0]) !== undefined;
  if (earlier && !resized) return earlier.stages;
  if (earlier && earlier.stages.length > 1)
    throw new Refusal(
      'invalid',
      `Reservation ${quote(earlier.id)} has several stages; give them all in a file.`,
    );
  const stage = earlier?.stages[0];
  const whole = stage !== undefined && stage.gang === stage.count;
  return [
    {
      resources: { ...stage?.resources, ...resources },
      fallbackResources: stage ? undefined : { vcores: 1 },
      count: options.count ?? stage?.count,
      gang: options.gang ?? (whole || stage?.gang),
      duration: lengthMsOf('--for', options.for ?? stage!.duration) / 1000,
    },
  ];
}

/** A new reservation of one stage, or an earlier one with what the options change. */
export function bookingFromOptions(
  options: BookingOptions,
  nowMs: number,
  earlier?: ReservationView,
): Booking {
  const { id, at, until, every = earlier?.every } = options;
  const stages = stagesOf(options, earlier);
  const named = options.timeZone ?? earlier?.timeZone;
  const zone = zoneOf('--time-zone', named);
  // One that already recurs without a zone stays that way.
  const timeZone = every === undefined ? undefined : (named ?? (earlier?.every ? undefined : ownZoneName()));
  const [oldFromMs, oldToMs] = earlier ? windowOf(earlier) : [nowMs, nowMs];
  const fromMs = at === undefined ? oldFromMs : timeMsOf('--at', at, { nowMs, zone });
  const movedToMs = fromMs + (oldToMs - oldFromMs);
  const startMs = wholeSecond(fromMs > nowMs ? fromMs : nowMs + travelMs);
  const neededToMs = options.for === undefined ? 0 : startMs + lengthMsOf('--for', options.for);
  const toMs =
    until === undefined
      ? Math.max(movedToMs, neededToMs)
      : timeMsOf('--until', until, { nowMs, zone, afterMs: fromMs });
  return {
    id,
    queue: options.queue ?? earlier!.queue,
    arrival: isoOf(fromMs),
    deadline: isoOf(toMs),
    stages,
    interpreter: earlier?.interpreter,
    prefer: earlier?.prefer,
    every,
    timeZone,
  };
}
