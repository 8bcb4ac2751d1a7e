// Builds the page. Strings only ever become text nodes, so nobody's words can become markup.
import { nameOf, noteHeir } from "./taps.js";

export const NOTICED_MS = 1000; // what answers sooner needs no word
export const WAITING = "Waiting for the assistant…";

export const $ = (id) => document.getElementById(id);

/** h("button.quiet", { onclick }, "Text"). Children that are false, null or empty are left out. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element[name] = value;
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("aria-hidden", "true");
  use.setAttribute("href", `#i-${name}`);
  svg.append(use);
  return svg;
}

export const iconButton = (name, label, onclick) =>
  h("button.icon.quiet", { type: "button", "aria-label": label, title: label, onclick }, icon(name));

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const inWords = (name) => capitalised(String(name).replaceAll("_", " "));
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

const controlsIn = (parent) => [...parent.querySelectorAll("a[href], button, input, select, textarea, summary")];

/** Notes where the keyboard's focus is. Gives a function that puts it back, if it has been lost: on that control, on
 * one of the same name or `data-key`, on the nearest, or else on the page. */
function keepFocus(parent) {
  const had = document.activeElement;
  const at = controlsIn(parent).indexOf(had);
  return () => {
    if (at < 0 || (document.activeElement !== document.body && document.activeElement.checkVisibility())) return;
    const nearest = controlsIn(parent)
      .map((control, index) => ({ control, distance: Math.abs(index - at) }))
      .filter(({ control }) => !control.disabled && control.checkVisibility())
      .sort((one, other) => one.distance - other.distance)
      .map(({ control }) => control);
    const same = nearest.find((one) => one === had) ?? nearest.find((one) => nameOf(one) === nameOf(had));
    const next = same ?? nearest[0] ?? document.querySelector("main > section:not([hidden])");
    if (!same) noteHeir(next);
    next.focus({ preventScroll: true });
  };
}

/** Replaces the children, and keeps the keyboard's focus. */
export function refill(parent, children) {
  const restoreFocus = keepFocus(parent);
  parent.replaceChildren(...children.filter(Boolean));
  restoreFocus();
}

export function toast(text, isBad = false) {
  const line = h(isBad ? "p.bad" : "p", null, text);
  $("toasts").replaceChildren(...[...$("toasts").children].filter((old) => old.matches(".bad")).slice(-2), line);
  setTimeout(() => line.remove(), isBad ? 8000 : 3500);
}

/** Gives what `work` comes to. If that is slow, `status` says so meanwhile. */
export async function patiently(status, work) {
  const timer = setTimeout(() => (status.textContent = WAITING), NOTICED_MS);
  try {
    return await work;
  } finally {
    clearTimeout(timer);
    if (status.textContent === WAITING) status.textContent = "";
  }
}

/** A form in a dialog. It stays open, with the reason, if `submit` fails. */
export function ask(title, fields, verb, submit, { danger = false } = {}) {
  const problem = h("p.bad", { role: "alert", hidden: true });
  const status = h("p.muted.progress", { "aria-live": "polite" });
  const restoreFocus = keepFocus(document.querySelector("main")); // what opened it may be drawn afresh meanwhile
  let isSubmitting = false;
  async function onsubmit(event) {
    event.preventDefault();
    if (isSubmitting) return;
    isSubmitting = true;
    problem.hidden = true;
    try {
      await patiently(status, submit(Object.fromEntries(new FormData(event.target))));
      dialog.close();
    } catch (error) {
      Object.assign(problem, { hidden: false, textContent: error.message });
      if (!dialog.open && !error.isSaid) toast(error.message, true);
    }
    isSubmitting = false;
  }
  function onclose() {
    dialog.remove();
    restoreFocus();
  }
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const buttons = h("div.buttons", null, cancel, h(danger ? "button.danger" : "button.primary", null, verb));
  const form = h("form", { onsubmit }, h("h2", null, title), fields, status, problem, buttons);
  const dialog = h("dialog", { "aria-label": title, onclose }, form);
  document.body.append(dialog);
  dialog.showModal();
}
