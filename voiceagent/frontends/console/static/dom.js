// Builds the page. Strings only ever become text nodes, so nobody's words can become markup.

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

/** Replaces the children, and leaves the keyboard's focus on the control in the same place. */
export function refill(parent, children) {
  const controls = () => [...parent.querySelectorAll("button, input, select")];
  const at = controls().indexOf(document.activeElement);
  parent.replaceChildren(...children.filter(Boolean));
  if (at >= 0) (controls()[at] ?? controls().at(-1))?.focus({ preventScroll: true });
}

export function toast(text, isBad = false) {
  const line = h(isBad ? "p.bad" : "p", null, text);
  $("toasts").replaceChildren(...[...$("toasts").children].filter((old) => old.matches(".bad")).slice(-2), line);
  setTimeout(() => line.remove(), isBad ? 8000 : 3500);
}

/** A form in a dialog. It stays open, with the reason, if `submit` fails. */
export function ask(title, fields, verb, submit, { danger = false } = {}) {
  const problem = h("p.bad", { role: "alert", hidden: true });
  async function onsubmit(event) {
    event.preventDefault();
    try {
      await submit(Object.fromEntries(new FormData(event.target)));
      dialog.close();
    } catch (error) {
      Object.assign(problem, { hidden: false, textContent: error.message });
    }
  }
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const buttons = h("div.buttons", null, cancel, h(danger ? "button.danger" : "button.primary", null, verb));
  const form = h("form", { onsubmit }, h("h2", null, title), fields, problem, buttons);
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
}
