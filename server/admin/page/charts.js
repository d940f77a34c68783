// The five charts over time.
import { Chart, linearScale, logScale } from './chart.js';
import { byId } from './dom.js';
import { MS, brief, compact, count, duration } from './format.js';
import { THREAD_GROUPS } from './history.js';

/** @param {Record<string, string>} tones */
const seriesOf = (tones) => Object.entries(tones).map(([key, tone]) => ({ key, name: key, tone }));

/** @param {number} value */
const perSecond = (value) => `${compact(value)}/s`;

/** @param {(time: number) => void} onPickLatency */
export const makeCharts = (onPickLatency) => [
  new Chart(byId('latency'), {
    series: seriesOf({ p50: 'cyan', p99: 'blue', max: 'pink' }),
    scale: logScale({ least: 10, most: 100 * MS }),
    reading: duration,
    tick: duration,
    changes: true,
    onPick: onPickLatency,
  }),
  new Chart(byId('requests'), {
    series: [{ key: 'requests', name: 'answered a second', tone: 'blue' }, { key: 'probes', name: 'probes', tone: 'grey' }],
    scale: linearScale,
    reading: count,
    tick: perSecond,
    stacked: true,
  }),
  new Chart(byId('rates'), {
    series: seriesOf({ preemptions: 'amber', handoffs: 'violet', steals: 'green', parks: 'blue' }),
    scale: logScale({ least: 1, most: 1000, zero: true }),
    reading: brief,
    tick: perSecond,
  }),
  new Chart(byId('goroutines'), {
    series: seriesOf({ running: 'green', runnable: 'amber', blocked: 'violet', waiting: 'grey' }),
    scale: logScale({ least: 1, most: 100, zero: true }),
    reading: brief,
    tick: compact,
  }),
  new Chart(byId('threads'), {
    series: THREAD_GROUPS.map(({ name, tone }) => ({ key: `${name}Threads`, name, tone })),
    scale: linearScale,
    reading: count,
    tick: compact,
    stacked: true,
  }),
];
