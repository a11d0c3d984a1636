// `--watch` needs no server. It keeps a small script beside the page, which tells the latest build
// and any error. A page on disk may not fetch a file, but it may run one.

import { element, showProblem } from "./dom.js";
/** @import { Saved } from "./viewer.js" */

const POLL_MILLISECONDS = 250;

/** @typedef {{ build: string, error: string | null }} Status */
/** @typedef {{ saved?: Saved, wanted?: string }} Carried */

/** What the page left for itself before it reloaded. @returns {Carried} */
export function carried() {
  return history.state ?? {};
}

/**
 * Follows the builds.
 * @param {string} script @param {string} build @param {() => Saved | undefined} save
 */
export function watch(script, build, save) {
  addEventListener("jointwise", (event) => {
    /** @type {Status} */
    const status = /** @type {CustomEvent} */ (event).detail;
    showProblem(status.error);
    // A script that another page left would never match, however often this one reloaded.
    if (status.build === build || status.build === carried().wanted) return;
    history.replaceState({ saved: save() ?? carried().saved, wanted: status.build }, "");
    location.reload();
  });
  const poll = () => {
    const tag = element("script", { src: `${script}?${Date.now()}` });
    /** @param {number} wait */
    const again = (wait) => () => {
      tag.remove();
      setTimeout(poll, wait);
    };
    tag.addEventListener("load", again(POLL_MILLISECONDS));
    // The script may be away only while it is being replaced or synced.
    tag.addEventListener("error", again(4 * POLL_MILLISECONDS));
    document.head.append(tag);
  };
  poll();
}
