// The chat page: the composer, and replies as they are written.

import { showError } from "./app.js";
import { restoreEditors, toggleEditor } from "./editor.js";
import { attachedIds, hasFiles, isUploading, removeChips, restoreChips } from "./files.js";
import { headers, on, say } from "./page.js";

const composer = document.querySelector("#composer");
const field = composer.elements.content;
const scroll = document.querySelector("#scroll");
const writing = () => document.querySelector("[data-stream]");

// The draft outlives a reload, except in a temporary chat.

const keyAt = (address) => `draft:${document.querySelector(".who").dataset.user}:${address}`;
const ownKey = keyAt(location.pathname + location.search);
let draftKey = ownKey;

function draftChanged() {
  field.style.height = "auto";
  field.style.height = `${field.scrollHeight}px`;
  const mayKeep = draftKey !== ownKey || !("temporary" in composer.dataset);
  const keep = field.value && field.value.length <= composer.dataset.limit && mayKeep;
  if (keep) sessionStorage.setItem(draftKey, field.value);
  else sessionStorage.removeItem(draftKey);
}

function filesChanged() {
  if (isUploading()) return;
  if (attachedIds().length) sessionStorage.setItem(`${draftKey}:files`, attachedIds().join(" "));
  else sessionStorage.removeItem(`${draftKey}:files`);
}

/** A new chat's first message leads to another page, which takes over what is typed meanwhile. */
function handDraftTo(address) {
  sessionStorage.removeItem(draftKey);
  sessionStorage.removeItem(`${draftKey}:files`);
  draftKey = keyAt(address);
}

addEventListener("pageshow", () => (draftKey = ownKey));

// Keys can reach the box before this script runs, and a browser may have restored it by itself.
const draft = sessionStorage.getItem(draftKey) ?? "";
if (!field.value.startsWith(draft)) field.value = draft + field.value;
field.addEventListener("input", draftChanged);
draftChanged();
restoreChips(sessionStorage.getItem(`${draftKey}:files`)?.split(" ") ?? []);
new MutationObserver(filesChanged).observe(document.querySelector("#files"), { childList: true });

on("click", "[data-suggest]", (button) => {
  field.value = button.dataset.suggest;
  field.focus();
});

// Sending. During a reply, the server queues a message. For its files it waits here, in its box.

const queued = composer.querySelector("[data-queued]");

let waitingText = ""; // What is typed after it stays in the box.
let isReleased = false;

function setQueued(reason) {
  waitingText = reason ? field.value : waitingText;
  queued.textContent = reason;
  queued.hidden = !reason;
}

function sendIfQueued() {
  if (queued.hidden || reasonToWait()) return;
  isReleased = field.value.startsWith(waitingText);
  if (isReleased) composer.requestSubmit();
  else setQueued(""); // It is being rewritten.
}

/** The server checks this too. Here it saves uploading what would be refused. */
function objection() {
  const limit = Number(composer.dataset.limit);
  const length = field.value.length > limit ? [...field.value].length : 0;
  return length > limit ? say("messageTooLong", { limit, length }) : "";
}

// Regenerating and editing each bring a reply, which a message sent just then would stop.
const BRINGS_A_REPLY = "[hx-post][hx-target='#transcript']:not(#composer)";

document.addEventListener("htmx:afterRequest", ({ detail: { requestConfig } }) => {
  if (requestConfig?.elt.matches(BRINGS_A_REPLY)) sendIfQueued();
});

function reasonToWait() {
  if (document.querySelector(`${BRINGS_A_REPLY}.htmx-request`)) return say("queuedForReply");
  return isUploading() ? say("queuedForFiles") : "";
}

let sent = { text: "", files: [] };

composer.addEventListener("htmx:confirm", (event) => {
  if (event.target !== composer) return;
  const problem = objection();
  const isSendable = !problem && (field.value.trim() || hasFiles());
  showError(composer, problem);
  setQueued(isSendable ? reasonToWait() : "");
  if (!isSendable || !queued.hidden) event.preventDefault();
});
composer.addEventListener("htmx:configRequest", ({ target, detail: { formData } }) => {
  if (target !== composer) return;
  sent = { text: isReleased ? waitingText : field.value, files: attachedIds() };
  isReleased = false;
  formData.set("content", sent.text);
  if (writing()) formData.set("waits", "1");
});
composer.addEventListener("htmx:beforeOnLoad", ({ target, detail: { xhr } }) => {
  const next = xhr.getResponseHeader("HX-Redirect");
  if (target !== composer || xhr.status >= 400 || next?.startsWith("/accounts/")) return;
  if (composer.elements.with_memory) composer.elements.with_memory.checked = false; // It holds for one message.
  if (next) handDraftTo(next);
  field.value = field.value.replace(sent.text, ""); // keeps whatever was typed since
  removeChips(sent.files);
  filesChanged();
  draftChanged();
});
composer.addEventListener("uploaded", ({ detail: { isWhole } }) => (isWhole ? sendIfQueued() : setQueued("")));

// Editing

field.addEventListener("keydown", (event) => {
  const last = [...document.querySelectorAll(".question")].at(-1);
  if (event.key !== "ArrowUp" || event.isComposing || field.value || !last) return;
  event.preventDefault();
  toggleEditor(last);
});
on("click", "[data-stop]", () => {
  fetch(writing().dataset.stopUrl, { method: "POST", headers });
  field.focus();
});

// Saving to memory. Pressing the button clears the selection, so it is read just before.

let selected = "";

on("pointerdown", "[data-saves-selection]", (button) => {
  const selection = getSelection();
  selected = button.closest(".message").contains(selection.anchorNode) ? selection.toString().trim() : "";
});
document.addEventListener("htmx:afterSwap", ({ target }) => {
  const text = target.querySelector?.("[data-takes-selection]");
  if (!text) return;
  text.value = selected || text.value;
  selected = "";
});

// Replies

/** Makes a change, and stays at the bottom unless the reader has scrolled away from it. */
function keepingPlace(change) {
  const atBottom = scroll.scrollHeight - scroll.scrollTop - scroll.clientHeight < 80;
  change();
  if (atBottom) scroll.scrollTop = scroll.scrollHeight;
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const blocks = (unread + chunk.value).split("\n\n");
    unread = blocks.pop();
    for (const block of blocks) {
      const [, name, data] = block.match(/^event: (\w+)\ndata: (.*)$/s) ?? [];
      if (name) yield [name, JSON.parse(data)];
    }
  }
}

function apply(reply, name, data) {
  reply.querySelector("[data-waiting]").textContent = name === "waiting" ? data.text : "";
  if (name === "text") reply.querySelector("[data-text]").innerHTML = data.html;
  if (name === "searches") htmx.swap(reply.querySelector("[data-searches]"), data.html, { swapStyle: "innerHTML" });
  if (name === "thinking") showThinking(reply.querySelector("[data-reasoning]"), data.text);
  if (name === "done") finish(reply, data.html);
}

function showThinking(block, text) {
  block.hidden = false;
  block.querySelector("p").textContent = text || say("hiddenReasoning");
}

/** The server keeps no reasoning, so the page carries it over to the finished reply. */
function finish(reply, html) {
  const block = reply.querySelector("[data-reasoning]");
  htmx.swap(reply, html, { swapStyle: "outerHTML" });
  if (!block.hidden) document.getElementById(reply.id)?.prepend(block);
  advanceQueue();
}

/** Shows the turn that waited behind a reply, and sends it if the server has not. */
function advanceQueue() {
  const queue = document.querySelector("#queue");
  const first = queue.querySelector("[data-queued-message]");
  if (!first || "refused" in first.dataset || writing()) return;
  htmx.ajax("POST", queue.dataset.url, { source: queue, target: "#transcript" });
}

document.addEventListener("htmx:beforeSwap", ({ detail: { requestConfig, xhr } }) => {
  const message = xhr.status === 200 && requestConfig.elt.closest("[data-takes-back]")?.closest("article");
  if (!message) return;
  field.value = [message.querySelector(".bubble")?.textContent, field.value].filter(Boolean).join("\n\n");
  restoreChips(message.dataset.files.split(" ").filter(Boolean));
  draftChanged();
  field.focus();
});

async function follow(reply) {
  while (reply.isConnected) {
    try {
      const response = await fetch(reply.dataset.stream, { method: "POST", headers });
      if (response.redirected || [403, 404].includes(response.status)) return location.reload();
      for await (const [name, data] of events(response)) {
        if (reply.isConnected) keepingPlace(() => apply(reply, name, data));
      }
    } catch {
      apply(reply, "waiting", { text: say("connectionLost") });
    }
    await new Promise((resume) => setTimeout(resume, 1000));
  }
}

function transcriptChanged() {
  scroll.scrollTop = scroll.scrollHeight;
  restoreEditors();
  if (writing()) follow(writing());
}

if (scroll) {
  transcriptChanged();
  advanceQueue();
  const linked = document.getElementById(location.hash.slice(1));
  if (linked) Object.assign(linked, { open: true }).scrollIntoView({ block: "center" });
  document.addEventListener("htmx:afterSwap", (event) => {
    if (event.target.id === "queue" && event.detail.requestConfig?.elt === composer) {
      scroll.scrollTop = scroll.scrollHeight;
      if (event.detail.xhr.getResponseHeader("HX-Retarget") === "#queue") advanceQueue();
    }
    if (!["transcript", "last-turn"].includes(event.target.id)) return;
    transcriptChanged();
    if (document.activeElement === document.body) field.focus(); // what had it was replaced
  });
}
