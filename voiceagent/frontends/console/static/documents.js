// The documents page.
import { $, ask, capitalised, counted, h, icon, iconButton, refill, toast } from "./dom.js";
import { loader, request } from "./link.js";

let maxBytes = Infinity;

function row({ location, name, passages, problem, reading, uploaded }) {
  const status = reading ? "Being read…" : counted(passages, "passage");
  const fate = uploaded ? "It will be erased, with the copy that was uploaded." : "It will no longer be searched. The original is not touched.";
  const remove = () => request("DELETE", `documents?${new URLSearchParams({ location })}`).then(load);
  return h("li", null,
    h("span.badge", null, icon(problem ? "alert" : "document")),
    h("div.grow", null,
      h("p.title", null, name),
      problem && !passages ? null : h("p.muted", null, uploaded ? status : `${status} · ${location}`),
      problem ? h("p.muted.bad", null, capitalised(problem)) : null),
    iconButton("delete", `Remove ${name}`, () => ask(`Remove ${name}?`, h("p", null, fate), "Remove", remove, { danger: true })));
}

export const load = loader(() => "documents", ({ documents, max_bytes, suffixes }) => {
  maxBytes = max_bytes;
  // An iPhone turns its photos into JPEG only if HEIC is not asked for.
  $("files").accept = suffixes.filter((suffix) => !suffix.startsWith(".hei")).join();
  $("drop-limits").textContent = `PDF, Word, Excel, EPUB, Markdown, HTML, CSV, text or photos, up to ${maxBytes / 1e6} MB each (10 MB for Markdown and HTML)`;
  refill($("document-list"), documents.length ? documents.map(row) : [h("li.empty", null, "Add a manual or a recipe, and then ask about it.")]);
});

async function upload(files) {
  for (const file of files) {
    try {
      if (file.size > maxBytes) throw new Error(`It is over ${maxBytes / 1e6} MB. Add it with “voiceagent docs add”.`);
      await request("PUT", `documents/${encodeURIComponent(file.name)}`, file);
    } catch (error) {
      toast(`${file.name} was not added. ${error.message}`, true);
    }
    await load();
  }
}

$("files").onchange = ({ target }) => {
  upload([...target.files]);
  target.value = "";
};
// On the whole window, or a near miss would open the file in place of the console.
ondragover = ondragleave = ondrop = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  $("drop").classList.toggle("over", event.type === "dragover");
  if (event.type !== "drop") return;
  location.hash = "documents";
  upload([...event.dataTransfer.files]);
};
