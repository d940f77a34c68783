// Light or dark: as the system has it, until the user says otherwise.
import { forgetColours } from './canvas.js';
import { byId, setText } from './dom.js';

/**
 * Returns the user's choice from an earlier visit, after storing a new one if there is one.
 * @param {string} [choice]
 */
function remember(choice) {
  try {
    if (choice) localStorage.setItem('theme', choice);
    return localStorage.getItem('theme') ?? '';
  } catch {
    return choice ?? ''; // the browser forbids storage
  }
}

/** @param {() => void} redraw */
export function followTheme(redraw) {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const { dataset } = document.documentElement;
  const isDark = () => (dataset.theme ? dataset.theme === 'dark' : system.matches);
  const apply = () => {
    setText(byId('theme'), isDark() ? 'Light' : 'Dark');
    forgetColours();
    redraw();
  };
  dataset.theme = remember();
  system.onchange = apply;
  byId('theme').onclick = () => {
    dataset.theme = remember(isDark() ? 'light' : 'dark');
    apply();
  };
  apply();
}
