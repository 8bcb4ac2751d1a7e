// The connection to the assistant: requests over HTTP, and events and sound over a socket.
import { $, toast } from "./dom.js";

const RETRY_MS = [500, 1000, 2000, 5000];
const DOUBLE_CLICK_MS = 600;
const TAKEN_UP_WITHIN_MS = 10_000;
const ANSWERED_WITHIN_MS = 180_000; // a long answer that is spoken
const READ_WITHIN_MS = 30_000;
const MAX_UNSENT_BYTES = 500_000;
const SILENT = "The assistant did not answer. Check that it is running.";
const listeners = new Map();
let socket;
let failures = 0;
let retry;
let lastAct;

// Storage belongs to this origin alone. A cookie would go to every other server on the host.
const token = () => localStorage.getItem("token") ?? "";
const fromTheLink = new URLSearchParams(location.search).getAll("token").at(-1); // the one that the server checked
if (fromTheLink) {
  localStorage.setItem("token", fromTheLink);
  history.replaceState(null, "", location.pathname + location.hash);
}

const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-"); // randomUUID needs HTTPS

// The tab's name is stored only between pages, or a duplicated tab would have it too.
const tab = sessionStorage.getItem("tab") ?? newId();
sessionStorage.removeItem("tab");
addEventListener("pagehide", () => sessionStorage.setItem("tab", tab));
addEventListener("pageshow", () => sessionStorage.removeItem("tab"));
// A new tab starts in the area that was chosen last, and from then on has its own.
sessionStorage.setItem("area", sessionStorage.getItem("area") ?? localStorage.getItem("area") ?? "");

export const tabArea = () => sessionStorage.getItem("area");

export function moveTo(area) {
  for (const storage of [sessionStorage, localStorage]) storage.setItem("area", area);
  connect();
}

export const link = { room: null }; // the ID of this browser's own room, while it is connected

export const on = (type, listener) => listeners.set(type, [...(listeners.get(type) ?? []), listener]);
export const emit = (type, message) => listeners.get(type)?.forEach((listener) => listener(message));

export async function request(method, path, body, { id, signal } = {}) {
  let response;
  // A file may take long to send.
  if (!(body instanceof Blob)) signal ??= AbortSignal.timeout(method === "GET" ? READ_WITHIN_MS : ANSWERED_WITHIN_MS);
  try {
    const headers = { Authorization: `Bearer ${token()}`, ...(id && { "Idempotency-Key": id }) };
    response = await fetch(`/api/${path}`, { method, headers, signal, body: body instanceof Blob ? body : JSON.stringify(body) });
  } catch {
    throw new Error(SILENT);
  }
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (response.ok) throw new Error(SILENT);
  throw Object.assign(new Error(answer?.error ?? "Something went wrong in the assistant. Try again, or look at its log."), { status: response.status });
}

export const complain = (error) => toast(error.message, true);

/** Turns that have been sent and not answered, by ID. Each is "sent", "taken" up, or "stalled". */
export const unanswered = new Map();

/** A turn to be sent. Words that are typed again may differ in their capitals, spaces or full stop. */
export function newAct(path, body, room = link.room) {
  const gist = path === "say" ? body.text.toLowerCase().replace(/\s+|[.!?。]+$/g, "") : body;
  return { id: newId(), what: JSON.stringify([room, path, gist]), room, path, body, at: performance.now() };
}

/** Takes a turn, once: the same again, in a double click or while it is unanswered, is the same request.
 * Gives nothing if it was refused or is overdue, having said so. What is `typed` again is no double click. */
export async function act(path, body, room = link.room, { typed = false } = {}) {
  if (!room) return toast("Not connected, so nothing was done.", true);
  const next = newAct(path, body, room);
  // Of controls, only the last counts: "on, off, on" must end with on.
  const same = [...(path === "say" ? unanswered.values() : []), lastAct].find((one) => one?.what === next.what);
  if (same && unanswered.has(same.id)) return same.state === "stalled" ? sendAct(same) : same.answer;
  if (same && !typed && performance.now() - same.at < DOUBLE_CLICK_MS) return same.answer;
  return sendAct((lastAct = next));
}

/** It is safe to send one again, since the assistant remembers its ID. */
export function sendAct(one, onrefusal = complain) {
  if (!link.room) return toast("Not connected. Try again in a moment.", true);
  one.attempt?.abort();
  const attempt = (one.attempt = new AbortController());
  one.isInDoubt = false;
  unanswered.set(one.id, one);
  one.answer = new Promise((resolve) => (one.resolve = resolve));
  setState(one, "sent");
  request("POST", `rooms/${one.room}/${one.path}`, one.body, { id: one.id, signal: attempt.signal }).then(
    (turn) => settle(one, turn),
    (error) => {
      if (attempt.signal.aborted) return;
      if (!error.status || error.status === 410) return unanswered.has(one.id) && setState(one, "stalled");
      onrefusal(error);
      settle(one);
      emit("refused", one);
    });
  return one.answer;
}

function setState(one, state) {
  clearTimeout(one.timer);
  one.state = state;
  if (state === "stalled") one.resolve();
  else one.timer = setTimeout(() => setState(one, "stalled"), state === "sent" ? TAKEN_UP_WITHIN_MS : ANSWERED_WITHIN_MS);
  emit("unanswered");
}

export const whyStalled = ({ isInDoubt }) => isInDoubt
  ? "The assistant restarted, and cannot tell whether this was done. Check before you try again."
  : "No answer yet. It may still be done, and trying again will not do it twice.";

/** Stops waiting for it. */
export function settle(one, turn) {
  clearTimeout(one.timer);
  one.resolve(turn);
  if (unanswered.delete(one.id)) emit("unanswered");
}

on("heard", ({ request: id }) => unanswered.has(id) && setState(unanswered.get(id), "taken"));
on("turn", ({ turn }) => unanswered.has(turn.request) && settle(unanswered.get(turn.request), turn));
on("hello", ({ rooms, resumed }) => {
  for (const turn of rooms.flatMap((room) => room.turns)) if (unanswered.has(turn.request)) settle(unanswered.get(turn.request), turn);
  for (const one of unanswered.values()) {
    one.isInDoubt ||= !resumed; // the IDs went with the room
    setState(one, "stalled");
  }
});

export const callTool = (tool, args) => act("call", { tool, args });

export function send(message) {
  if (socket?.readyState !== WebSocket.OPEN) return;
  if (!(message instanceof ArrayBuffer)) socket.send(JSON.stringify(message));
  else if (socket.bufferedAmount < MAX_UNSENT_BYTES) socket.send(message); // speech that comes late must not act
}

export function connect() {
  clearTimeout(retry);
  if (socket) Object.assign(socket, { onclose: null, onmessage: null }).close();
  const query = new URLSearchParams({ area: tabArea(), tab });
  const protocols = ["voiceagent", token()].filter(Boolean);
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/socket?${query}`, protocols);
  socket.binaryType = "arraybuffer";
  socket.onmessage = ({ data }) => {
    if (typeof data !== "string") return emit("sound", data);
    const message = JSON.parse(data);
    if (message.type === "hello") [link.room, failures, $("offline").hidden] = [message.room, 0, true];
    emit(message.type, message);
  };
  socket.onclose = async ({ reason }) => {
    link.room = null;
    emit("offline");
    retry = setTimeout(connect, RETRY_MS[failures++] ?? RETRY_MS.at(-1));
    const refusal = await request("GET", "rooms").then(() => "", (error) => error.status && error.message);
    if (link.room) return;
    Object.assign($("offline"), { hidden: false, textContent: reason || refusal || "Not connected. Trying again…" });
  };
}

/** Gives a function that shows `path`, if the answer differs from the last and no newer one is on its way. */
export function loader(path, show) {
  let latest = 0;
  let shown;
  return async () => {
    const number = ++latest;
    const answer = await request("GET", path()).catch((error) => error.status && complain(error));
    if (!answer || number !== latest || JSON.stringify(answer) === shown) return;
    shown = JSON.stringify(answer);
    show(answer);
  };
}
