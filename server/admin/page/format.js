// Numbers as people read them. Every time on this page is in microseconds.

export const MS = 1000;
export const SECOND = 1000 * MS;

const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

/** @param {number} number */
export const count = (number) => whole.format(number);

/** @param {number} number */
export const compact = (number) => short.format(number).replace('K', 'k');

/** @param {number} number */
export const brief = (number) => (number < 10_000 ? count(number) : compact(number));

/**
 * @param {number} number
 * @param {string} noun
 */
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

/**
 * @param {number} time
 * @param {number} digits
 */
export function duration(time, digits = 3) {
  const rounded = Number(time.toPrecision(digits));
  if (rounded < MS) return `${Math.round(rounded)} µs`;
  return rounded < SECOND ? `${rounded / MS} ms` : `${rounded / SECOND} s`;
}

/**
 * The smallest of 1, 2, 5, 10, 20 and so on that is at least `number`.
 * @param {number} number
 */
export function roundUp(number) {
  const decade = 10 ** Math.floor(Math.log10(number));
  return decade * ([1, 2, 5].find((factor) => factor * decade >= number) ?? 10);
}
