// What the charts and the timeline share: sharp canvases, and the theme's colours.
import { make } from './dom.js';

/** @type {Map<string, string>} */
const colours = new Map();

/**
 * A colour of theme.css, as it is in the theme now.
 * @param {string} tone
 */
export function colour(tone) {
  let value = colours.get(tone);
  if (!value) {
    const sample = document.body.appendChild(make('i', { className: 'swatch', tone }));
    value = getComputedStyle(sample).backgroundColor;
    sample.remove();
    colours.set(tone, value);
  }
  return value;
}

export const forgetColours = () => colours.clear();

const routeTones = new Map([['', 'grey'], ['/echo', 'blue'], ['/cpu', 'amber'], ['/block', 'violet']]);
const spareTones = ['green', 'pink', 'cyan', 'olive', 'violet', 'amber', 'blue'];
let spareTonesTaken = 0;

/** @param {string} route */
export function toneOfRoute(route) {
  if (route.startsWith('(')) return 'grey'; // the server's own goroutines
  const tone = routeTones.get(route) ?? spareTones[spareTonesTaken++ % spareTones.length];
  routeTones.set(route, tone);
  return tone;
}

/** @typedef {CanvasRenderingContext2D} Pen */

/**
 * Clears the canvas, and returns a pen that works in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function startDrawing(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {Pen} */ (canvas.getContext('2d'));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `10.5px ${getComputedStyle(canvas).fontFamily}`;
  pen.textBaseline = 'middle';
  pen.lineJoin = 'round';
  return { pen, width, height };
}

/** @type {(pen: Pen, tone: string, x: number, y: number, width: number, height: number) => void} */
export function box(pen, tone, x, y, width, height) {
  pen.fillStyle = colour(tone);
  pen.fillRect(x, y, width, height);
}

/**
 * @param {Pen} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {CanvasTextAlign} align
 */
export function write(pen, text, x, y, align = 'left', tone = 'muted') {
  pen.fillStyle = colour(tone);
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

/**
 * Draws inside a rectangle only.
 * @type {(pen: Pen, area: [number, number, number, number], draw: () => void) => void}
 */
export function within(pen, area, draw) {
  pen.save();
  pen.beginPath();
  pen.rect(...area);
  pen.clip();
  draw();
  pen.restore();
}
