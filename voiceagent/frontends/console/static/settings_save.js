// Saves a change of the settings: asks for the PIN if that is needed, and follows the restart to its end.
import { ask, h, iconButton, toast } from "./dom.js";
import { connect, emit, link, request } from "./link.js";

const POLL_MS = 500;
const WAIT_MS = 30 * 60_000; // a new language may bring large downloads

const notice = h("div.restart", { id: "restart", role: "status", hidden: true });
document.querySelector("main").prepend(notice);

function tell(kind, text) {
  const close = kind !== "waiting" && iconButton("close", "Dismiss", () => (notice.hidden = true));
  Object.assign(notice, { className: `restart ${kind}`, hidden: false });
  notice.replaceChildren(h("span", null, text), close || "");
}

/** Gives the answer, or nothing if the PIN was wanted and not given. */
export async function write(edit) {
  const send = (pin) => request("PATCH", "settings", { ...edit, pin });
  try {
    return await send("");
  } catch (error) {
    if (error.status === 409) emit("outdated", error); // with the old version, no later try could succeed
    if (error.status !== 403) throw error;
    const box = h("input", { name: "pin", type: "password", inputmode: "numeric", autocomplete: "off", required: true });
    let answer;
    ask(error.message, h("label", null, "Present PIN", box), "Confirm", async ({ pin }) => {
      box.value = "";
      box.focus();
      answer = await send(pin);
    });
    box.focus();
    return new Promise((resolve) => box.closest("dialog").addEventListener("close", () => resolve(answer)));
  }
}

/** Whether the settings that `launch` wrote have started. */
export async function follow(launch, waiting = "Restarting with the new settings. A new voice or language is downloaded first…") {
  tell("waiting", waiting);
  for (const end = Date.now() + WAIT_MS; Date.now() < end; ) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    const status = await request("GET", "settings/status").catch(() => null);
    if (!status?.settled || status.launch === launch) continue;
    if (!link.room) connect();
    if (status.problem) tell("failed", `The new settings could not start, so the old ones are back. ${status.problem}`);
    else notice.hidden = true;
    if (!status.problem) toast("Saved. It has restarted, and is connected again.");
    emit("settings", status);
    return !status.problem;
  }
  tell("failed", "It has not come back. Look at its terminal or its log.");
  return false;
}

/** Whether the edit is now in force. */
export async function save(edit) {
  const answer = await write(edit);
  if (answer && !answer.restarting) toast("Nothing was changed.");
  return Boolean(answer) && (!answer.restarting || follow(answer.launch));
}
