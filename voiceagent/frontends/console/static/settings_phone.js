// Brings a phone in: opens the console to the network, on request, and shows its address as a QR code.
import { h } from "./dom.js";
import { request } from "./link.js";
import { action, form } from "./settings_form.js";
import { note } from "./settings_parts.js";
import { follow, write } from "./settings_save.js";

const LOCAL = ["127.0.0.1", "localhost", "::1"];

export const isOpen = ({ values }) => values["console.tls"] && !LOCAL.includes(values["console.host"]);

function code({ address, qr }) {
  const canvas = h("canvas.qr", { width: qr.length, height: qr.length, role: "img", "aria-label": "QR code of the address below" });
  const pen = canvas.getContext("2d");
  qr.forEach((row, y) => [...row].forEach((module, x) => {
    pen.fillStyle = module === "1" ? "#000" : "#fff";
    pen.fillRect(x, y, 1, 1);
  }));
  const advice = "Scan this with a phone on the same network. Its browser warns once about the certificate, which this machine made: choose to go on.";
  return [canvas, note(advice), h("p.address", null, address), note("Whoever has this address can control your home and read its memories.")];
}

export function phoneForm(view) {
  const shown = h("div.phone");
  const address = () => request("GET", "settings/phone");
  if (isOpen(view)) {
    const show = action("Show the QR code", async () => shown.replaceChildren(...code(await address())));
    return form(view, [note("The console is open to your network, over HTTPS."), shown], { verb: "", more: show });
  }
  const open = action("Let phones in", async () => {
    const phone = await address();
    const values = LOCAL.includes(view.values["console.host"]) ? { "console.host": "0.0.0.0" } : {};
    if (!view.values["console.tls"]) values["console.tls"] = true;
    const answer = await write({ values, version: view.version });
    if (!answer) return;
    if (view.values["console.tls"]) return follow(answer.launch);
    // With HTTPS it is another origin, which this page may not ask. Only a change that is taken back is heard of here.
    const here = h("a", { href: `https://${location.host}/${new URL(phone.address).search}#settings` }, "Open the console over HTTPS");
    shown.replaceChildren(h("p", null, "In a few seconds it is ready for phones, and this tab’s address stops working. ", here, "."), ...code(phone));
    open.hidden = true;
    here.focus();
    follow(answer.launch, "The console is moving to HTTPS. Use the link under Phone in Settings.");
  });
  const why = "A phone needs the console to listen on your home network, and to use HTTPS for its microphone. Only those who have the address with its token get in.";
  return form(view, [note(why), shown], { verb: "", more: open });
}
