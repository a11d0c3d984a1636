// Text reaches the page only as text nodes and attributes, so no name is ever read as markup.

/**
 * @template {HTMLElement} T
 * @param {string} id @param {new () => T} kind
 */
export function byId(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no ${kind.name} called ${id}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Tells `seek` how far across `area` a press or a drag is. @param {HTMLElement} area @param {(share: number) => void} seek */
export function scrubOn(area, seek) {
  const scrub = (/** @type {PointerEvent} */ event) => {
    const { left, width } = area.getBoundingClientRect();
    if (event.buttons === 1) seek((event.clientX - left) / width);
  };
  area.addEventListener("pointerdown", scrub);
  area.addEventListener("pointermove", scrub);
}

/** Shows an error over the view, or hides it. @param {string | null} text */
export function showProblem(text) {
  const panel = byId("problem", HTMLElement);
  panel.hidden = text === null;
  if (panel.textContent !== (text ?? "")) panel.textContent = text;
}

/** To so many significant digits, without needless zeros. @param {number} value */
export function formatNumber(value, digits = 4) {
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e7))
    return value.toExponential(Math.min(digits, 3) - 1);
  return String(Number(value.toPrecision(digits)));
}

/** @param {number} metres */
export function formatLength(metres) {
  if (metres >= 1000) return `${formatNumber(metres / 1000, 3)} km`;
  if (metres >= 1) return `${formatNumber(metres, 3)} m`;
  return metres >= 0.01
    ? `${formatNumber(metres * 100, 3)} cm`
    : `${formatNumber(metres * 1000, 3)} mm`;
}

/** @param {number} radians */
export function formatAngle(radians) {
  return `${formatNumber((radians * 180) / Math.PI, 3)}°`;
}
