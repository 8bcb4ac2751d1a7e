// A slider that a scroll cannot move, and whose last value is the one that counts.
import { h } from "./dom.js";

const RUN_MS = 250; // arrow keys come in runs
const SLOP_PX = 10;
const THUMB_PX = 16;

/** `send` takes a value, one at a time. `onbusy` is told whether it is in use, and so must not be drawn afresh. */
export function slider(attributes, { onmove, send, onbusy }) {
  let press; // while a pointer is down
  let wanted; // chosen, and not yet sent
  let waiting;
  let isSending = false;
  let wasDrag = false;
  const report = () => onbusy(Boolean(press) || isSending || wanted !== undefined);

  async function flush() {
    waiting = undefined;
    if (isSending) return;
    isSending = true;
    while (wanted !== undefined && !waiting) {
      const value = wanted;
      wanted = undefined;
      await send(value);
    }
    isSending = false;
    report();
  }

  function choose() {
    wanted = input.valueAsNumber;
    clearTimeout(waiting);
    waiting = setTimeout(flush, RUN_MS);
    report();
  }

  function moveTo(x) {
    const { left, width } = input.getBoundingClientRect();
    input.value = attributes.min + ((x - left - THUMB_PX / 2) / (width - THUMB_PX)) * (attributes.max - attributes.min);
    onmove(input.value);
  }

  // A native slider jumps to a finger before it is known to be scrolling. So on a touch screen the style sheet keeps
  // pointers off the input, and they land on the rail around it.
  function onpointerdown(down) {
    if (input.disabled || !down.isPrimary || down.button) return;
    const before = input.value;
    press = down;
    wasDrag = false;
    report();
    const over = new AbortController();
    const listen = (type, listener) => addEventListener(type, (event) => event.pointerId === down.pointerId && listener(event), { signal: over.signal });
    function end() {
      over.abort();
      setTimeout(() => { // after the click or the change that follows
        if (press === down) press = undefined;
        report();
      });
    }
    listen("pointermove", ({ clientX, clientY }) => {
      const [across, along] = [Math.abs(clientX - down.clientX), Math.abs(clientY - down.clientY)];
      wasDrag ||= down.target !== input && across > SLOP_PX && across > 2 * along;
      if (wasDrag) moveTo(clientX);
    });
    listen("pointerup", () => {
      if (wasDrag) choose();
      end();
    });
    listen("pointercancel", () => {
      if (wasDrag) onmove((input.value = before));
      end();
    });
  }

  function onclick({ target, clientX }) {
    if (target === input || input.disabled || wasDrag) return;
    moveTo(clientX);
    choose();
  }

  const input = h("input", { type: "range", ...attributes, oninput: () => onmove(input.value), onchange: choose });
  return h("div.rail", { onpointerdown, onclick }, input);
}
