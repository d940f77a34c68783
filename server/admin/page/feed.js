// The server's side of the page: the feed that it sends, and the changes that it takes.
// json_views.cc writes these types. Times are microseconds since Hello.origin.

/** @typedef {{hogs: number, blockers: number, parked: number, sized: number}} Crowd */
/** @typedef {Crowd & {kind: string, preempt: string, handoff: string, procs: number}} Plan */

/**
 * @typedef {object} Hello
 * @property {number} page
 * @property {{url: string, path: string, parts: string[], rate: number, connections: number} | null} probe
 * @property {Crowd & {procs: number}} limits
 * @property {number} origin Of the feed's times, on the server's monotonic clock.
 * @property {boolean} controls
 * @property {string[]} kinds Of hog.
 * @property {string[]} routes
 */

/**
 * A goroutine's stretch on a P. `readiedBy` is empty if that was not seen, and `endedBy` while the
 * stretch goes on. `level` is that of its latest turn.
 * @typedef {[proc: number, start: number, end: number, route: string, goroutine: number,
 *   thread: number, readiedBy: string, readiedAt: number, endedBy: string, parkReason: string,
 *   blockedAt: number, blocked: number, firstLevel: number, level: number]} Run
 */

/**
 * Short runs of one route, merged.
 * @typedef {[proc: number, start: number, end: number, route: string, runs: number, busy: number,
 *   preemptions: number]} Bundle
 */

/** @typedef {[proc: number, time: number, kind: string, goroutine: number, victim: number]} Mark */
/** @typedef {[planned: number, latency: number, id: string, parts: number[]]} Reply As Hello names them. */
/** @typedef {[end: number, work: number, total: number, route: string]} Work A sampled request. */

/**
 * From /debug/requests, which docs/slow-requests.md describes.
 * @typedef {object} Recorded
 * @property {string} id
 * @property {number} requests
 * @property {string} time
 * @property {number} monotonic_us
 * @property {string} method
 * @property {string | null} path
 * @property {string} route
 * @property {string} version
 * @property {number} status
 * @property {boolean} cut
 * @property {string | null} traceparent
 * @property {number} goroutine
 * @property {string} summary
 * @property {number} total_ms
 * @property {Record<string, number>} account_ms
 * @property {{route: string, goroutines: number, ms: number}[]} ran_instead
 * @property {{part: string, at_ms: number, ms: number, merged: boolean}[]} [spans]
 * @property {{proc: number, route: string, goroutine: number | null, runs: number, at_ms: number,
 *   ms: number, busy_ms: number}[]} [around]
 */

/**
 * @typedef {object} Proc
 * @property {number} id
 * @property {string} state
 * @property {number | null} thread
 * @property {number | null} goroutine
 * @property {number | null} level
 * @property {number} queued
 * @property {number[]} next
 */

/** @typedef {{id: number, tid: number, state: string, goroutine: number | null}} Thread */
/** @typedef {{from_us: number, waiting: number, paused: boolean}} Level */

/**
 * @typedef {object} Sched
 * @property {Proc[]} procs
 * @property {Thread[]} threads The first few.
 * @property {{global: number}} queues
 * @property {Level[]} levels
 * @property {string} preempt
 * @property {number} cpu_quota In CPUs; 0 if there is none.
 * @property {Record<string, number>} counters
 * @property {Record<string, number>} states
 */

/**
 * @typedef {object} Experiment
 * @property {number} revision
 * @property {number} owner The page that changed it last; 0 if there is none.
 * @property {number} secondsLeft
 * @property {Plan} plan
 * @property {Crowd} reached
 * @property {boolean} procsPending
 */

/**
 * @typedef {object} Frame
 * @property {number} time
 * @property {boolean} draining
 * @property {number} requests Since the server started.
 * @property {number} connections
 * @property {Sched} sched
 * @property {Record<string, number>} threadStates
 * @property {Experiment} experiment
 * @property {Reply[]} replies
 * @property {number[]} waiting When the oldest unanswered probes were planned.
 * @property {number} probesFailed
 * @property {number} repliesLeftOut
 * @property {Work[]} work
 * @property {number} slowRequests How many the recorder has taken.
 * @property {[name: string, value: number | null][]} metrics
 * @property {Run[]} runs
 * @property {Bundle[]} bundles
 * @property {Mark[]} marks
 * @property {number} events
 * @property {number} marksLeftOut
 * @property {number} eventsLost Since the feed began.
 */

/**
 * @typedef {object} Listener
 * @property {(hello: Hello) => void} onHello
 * @property {(frames: Frame[]) => void} onFrames
 * @property {(why: string) => void} onLost
 */

const PATIENCE_MS = 3000;
const RETRY_MS = 1000;

/**
 * Returns why the feed ended.
 * @param {Listener} listener
 */
async function readFeed(listener) {
  const silence = new AbortController();
  const hangUp = () => silence.abort();
  let watchdog = setTimeout(hangUp, PATIENCE_MS);
  addEventListener('pagehide', hangUp, { signal: silence.signal });
  try {
    const response = await fetch('debug/live', { signal: silence.signal });
    if (!response.ok || !response.body) return `The server says: ${(await response.text()).trim()}.`;
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let greeted = false;
    let rest = '';
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      clearTimeout(watchdog);
      watchdog = setTimeout(hangUp, PATIENCE_MS);
      const lines = (rest + part.value).split('\n');
      rest = lines.pop() ?? '';
      const values = lines.map((line) => JSON.parse(line));
      if (!greeted && values.length > 0) {
        greeted = true;
        deliver(listener.onHello, values.shift());
      }
      if (values.length > 0) deliver(listener.onFrames, values);
    }
  } catch {
    if (silence.signal.aborted) return 'The server is not answering.';
  } finally {
    clearTimeout(watchdog);
    hangUp();
  }
  return 'The server is gone.';
}

/**
 * A fault in drawing must reach the console, and not pass for a lost server.
 * @type {<T>(receive: (value: T) => void, value: T) => void}
 */
const deliver = (receive, value) => queueMicrotask(() => receive(value));

/**
 * Follows the feed for ever, across restarts of the server.
 * @param {Listener} listener
 */
export async function follow(listener) {
  for (;;) {
    listener.onLost(await readFeed(listener));
    await new Promise((resume) => setTimeout(resume, RETRY_MS));
  }
}

/** @type {(query: Record<string, string>) => Promise<{requests: Recorded[], objection: string}>} */
export async function findRequests(query) {
  try {
    const reply = await fetch(`debug/requests?${new URLSearchParams(query)}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
    return reply.ok ? { ...(await reply.json()), objection: '' } : { requests: [], objection: await reply.text() };
  } catch {
    return { requests: [], objection: 'The server did not answer.' };
  }
}

/** @type {Promise<unknown>} */
let lastPost = Promise.resolve();

/** @typedef {{revision: number, objection: string}} Outcome */

/**
 * Sends changes in the order that they were made.
 * @param {string} path
 * @param {Record<string, string | number>} fields
 * @returns {Promise<Outcome>}
 */
export function post(path, fields) {
  const body = new URLSearchParams(Object.entries(fields).map(([name, value]) => [name, `${value}`]));
  const sent = lastPost
    .then(() => fetch(path, { method: 'POST', body, signal: AbortSignal.timeout(PATIENCE_MS) }))
    .then(async (reply) => ({ revision: Number(reply.headers.get('Gort-Revision')), objection: await reply.text() }))
    .catch(() => ({ revision: 0, objection: 'The server did not answer.' }));
  lastPost = sent;
  return sent;
}
