import { byId, element } from "./dom.js";
import { css, Ink } from "./sketch.js";
/** @import { Take } from "./take.js" */

/** @typedef {"bones" | "axes" | "trails" | "goals" | "limits" | "shapes" | "contacts" | "inertia"} Overlay */

/** @type {{ name: Overlay, text: string, key: string, applies: (take: Take) => boolean }[]} */
export const OVERLAYS = [
  { name: "bones", text: "Bones", key: "b", applies: () => true },
  { name: "axes", text: "Axes", key: "a", applies: () => true },
  { name: "trails", text: "Trails", key: "t", applies: () => true },
  { name: "goals", text: "IK", key: "k", applies: (take) => take.goals.rows > 0 },
  {
    name: "limits",
    text: "Limits",
    key: "l",
    applies: (take) => take.data.goals.limits.length > 0,
  },
  {
    name: "shapes",
    text: "Shapes",
    key: "s",
    applies: (take) => take.outlines.length + take.joints.rows > 0,
  },
  { name: "contacts", text: "Contacts", key: "c", applies: (take) => take.contacts.rows > 0 },
  {
    name: "inertia",
    text: "Inertia",
    key: "i",
    applies: (take) => take.data.bodies.list.some((body) => body.ellipsoid),
  },
];

/** @type {[Overlay, string, import("./sketch.js").Color, ((take: Take) => boolean)?][]} */
const LEGEND = [
  ["goals", "reached", Ink.reached],
  ["goals", "missed", Ink.missed],
  ["goals", "pole", Ink.pole],
  ["shapes", "sensor", Ink.sensor, (take) => take.data.bodies.list.some((body) => body.is_sensor)],
  ["shapes", "joint", Ink.joint, (take) => take.joints.rows > 0],
  ["inertia", "angular velocity", Ink.velocity],
  ["inertia", "angular momentum", Ink.momentum],
];

/** What helps most without hiding the motion: targets, bodies that no mesh shows, and the spin of a few in flight. @param {Take} take */
export function usualOverlays(take) {
  /** @type {Overlay[]} */
  const usual = ["goals"];
  if (take.contacts.rows === 0 && take.bodies.rows <= 6) usual.push("inertia");
  if (take.data.bodies.list.some((body) => body.is_unseen && body.outline !== null))
    usual.push("shapes");
  return new Set(usual);
}

/** The switches for the overlays that have something to show, and their legend. */
export class OverlayBar {
  /** @param {Take} take @param {(name: Overlay) => void} toggle */
  constructor(take, toggle) {
    const offered = OVERLAYS.filter(({ applies }) => applies(take));
    this.buttons = offered.map(({ name, text, key }) => {
      const button = element("button", { title: `${text} (${key.toUpperCase()})` }, text);
      button.addEventListener("click", () => toggle(name));
      return { name, button };
    });
    this.legend = LEGEND.filter(
      ([overlay, , , applies]) =>
        offered.some(({ name }) => name === overlay) && (applies?.(take) ?? true),
    ).map(([name, text, paint]) => {
      const entry = element("span", {}, text);
      entry.style.setProperty("--ink", css(paint));
      return { name, entry };
    });
    byId("overlays", HTMLElement).replaceChildren(...this.buttons.map(({ button }) => button));
    byId("legend", HTMLElement).replaceChildren(...this.legend.map(({ entry }) => entry));
  }

  /** @param {Set<Overlay>} overlays */
  update(overlays) {
    for (const { name, button } of this.buttons)
      button.setAttribute("aria-pressed", String(overlays.has(name)));
    for (const { name, entry } of this.legend) entry.hidden = !overlays.has(name);
  }
}
