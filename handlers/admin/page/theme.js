// Light or dark: as the system has it, until the user says otherwise.
import { forgetColours } from './canvas.js';
import { byId, setText } from './dom.js';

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
  system.onchange = apply;
  byId('theme').onclick = () => {
    dataset.theme = isDark() ? 'light' : 'dark';
    apply();
  };
  apply();
}
