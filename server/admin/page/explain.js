// From a click on the latency chart to the account of the request behind it.
import { accountOfProbe, accountOfRecorded, accountOfStall } from './account.js';
import { findRequests } from './feed.js';
import { MS, SECOND } from './format.js';

/** @import { Account } from './account.js' */
/** @import { Frame, Hello } from './feed.js' */

/** @type {<T>(items: T[], measure: (item: T) => number) => T | undefined} */
const largest = (items, measure) => items.toSorted((a, b) => measure(b) - measure(a))[0];

/** @type {(id: string, hello: Hello) => Promise<Account | undefined>} */
export async function explainId(id, { origin }) {
  const [request] = (await findRequests({ id })).requests;
  return request && accountOfRecorded(request, origin);
}

/** @type {(time: number, hello: Hello) => Promise<Account | undefined>} */
async function explainWithoutProbe(time, hello) {
  const ended = (await findRequests({})).requests.filter((request) => {
    const ago = time - (request.monotonic_us - hello.origin + request.total_ms * MS);
    return ago >= 0 && ago < SECOND;
  });
  return ended[0] && explainId(ended[0].id, hello);
}

/**
 * The request that the chart's point at `time` has as its maximum, answered since or not.
 * @type {(time: number, frames: Frame[], hello: Hello) => Promise<Account | undefined>}
 */
export async function explainPoint(time, frames, hello) {
  if (!hello.probe) return explainWithoutProbe(time, hello);
  const second = frames.filter((frame) => frame.time > time - SECOND && frame.time <= time);
  const answered = second.flatMap((frame) => frame.replies);
  const waiting = (second.at(-1)?.waiting ?? []).map((planned) => [planned, time - planned]);
  const [planned] = largest([...answered.map(([at, latency]) => [at, latency]), ...waiting], ([, age]) => age) ?? [];
  if (planned === undefined) return undefined;

  const reply = frames.flatMap((frame) => frame.replies).find(([at]) => at === planned);
  if (!reply) {
    const last = /** @type {Frame} */ (frames.findLast((frame) => frame.waiting.includes(planned)));
    return accountOfStall(planned, last.time - planned, hello.probe.path, frames);
  }
  const recorded = reply[2] ? await explainId(reply[2], hello) : undefined;
  // The recorder has only the server's part, which is not always what made the probe slow.
  return recorded && recorded.total > reply[1] / 2 ? recorded : accountOfProbe(reply, hello.probe, frames);
}
