// Drops the second half of a double tap if another control has come under the finger: the next row, a dialog's
// button, or what a dialog or a menu had covered. Likewise for a key, if the focus has been handed to another control.
export const SETTLE_MS = 500;
const NEAR_PX = { mouse: 5, finger: 30 };
let pointer = "finger";
let last; // the latest tap that counted
let heir;

/** This control has taken the focus from one that has gone. */
export const noteHeir = (control) => (heir = { control, at: performance.now() });

/** The same for a control that has been drawn afresh. */
export const nameOf = (control) => `${control.tagName} ${control.dataset.key ?? control.getAttribute("aria-label") ?? control.textContent}`;

// One that only unfolds something can do no harm.
function nameAt(target) {
  const control = target.closest("a, button:not([aria-expanded]), .rail");
  return control && nameOf(control);
}

function isStray({ target, detail, timeStamp, clientX, clientY }) {
  if (!nameAt(target)) return false;
  if (!detail) return target === heir?.control && timeStamp - heir.at < SETTLE_MS; // by keyboard
  if (!last || timeStamp - last.timeStamp > SETTLE_MS || nameAt(target) === last.name) return false;
  return Math.hypot(clientX - last.clientX, clientY - last.clientY) < NEAR_PX[pointer];
}

function guard(event) {
  const { type, target, detail, timeStamp, clientX, clientY } = event;
  if (isStray(event)) {
    event.preventDefault();
    event.stopPropagation();
  } else if (type === "click" && detail) last = { name: nameAt(target), timeStamp, clientX, clientY };
}

for (const type of ["mousedown", "click"]) addEventListener(type, guard, true); // a slider moves at the first
addEventListener("pointerdown", ({ pointerType }) => (pointer = pointerType === "mouse" ? "mouse" : "finger"), true);
addEventListener("input", ({ target }) => target.type === "range" || (last = undefined), true); // typing came between
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.target.matches("button") && event.preventDefault(), true);
