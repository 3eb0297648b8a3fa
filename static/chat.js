// The chat page: the composer, and replies as they are written.

import { on, showError } from "./app.js";

const composer = document.querySelector("#composer");
const { content: field, files: picker } = composer.elements;
const scroll = document.querySelector("#scroll");
const headers = JSON.parse(document.body.getAttribute("hx-headers"));
const writing = () => document.querySelector("[data-stream]");

// The draft outlives a reload, except in a temporary chat.

const draftKey = `draft:${document.querySelector(".who span").textContent}:${location.pathname}${location.search}`;

function draftChanged() {
  field.style.height = "auto";
  field.style.height = `${field.scrollHeight}px`;
  const keep = field.value && field.value.length <= composer.dataset.limit && !("temporary" in composer.dataset);
  if (keep) sessionStorage.setItem(draftKey, field.value);
  else sessionStorage.removeItem(draftKey);
}

field.value ||= sessionStorage.getItem(draftKey) ?? "";
field.addEventListener("input", draftChanged);
draftChanged();

on("click", "[data-suggest]", (button) => {
  field.value = button.dataset.suggest;
  field.focus();
});

// Attached files

let files = [];

function setFiles(chosen) {
  files = chosen;
  const transfer = new DataTransfer();
  const chips = files.map((file) => {
    transfer.items.add(file);
    const chip = Object.assign(document.createElement("button"), { type: "button", className: "small" });
    chip.textContent = `${file.name} ✕`;
    chip.ariaLabel = `Remove ${file.name}`;
    chip.addEventListener("click", () => setFiles(files.filter((other) => other !== file)));
    return chip;
  });
  picker.files = transfer.files;
  document.querySelector("#files").replaceChildren(...chips);
}

on("click", "[data-attach]", () => picker.click());
picker.addEventListener("change", () => setFiles([...files, ...picker.files]));
picker.addEventListener("cancel", () => setFiles(files));
on("dragover", "main", (_, event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
on("drop", "main", (_, event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  setFiles([...files, ...event.dataTransfer.files]);
});

// Sending

/** The server checks all of this too. Here it saves uploading what would be refused. */
function objection() {
  const { limit, mostFiles, fileSize } = composer.dataset;
  const count = (number) => Number(number).toLocaleString("en");
  const length = field.value.length > limit ? [...field.value].length : 0;
  if (length > limit) return `A message can be at most ${count(limit)} characters, and this has ${count(length)}.`;
  if (files.length > mostFiles) return `A message can have at most ${mostFiles} files.`;
  const large = files.find((file) => file.size > fileSize);
  return large ? `${large.name} is too large: a file can be at most ${fileSize / 1e6} MB.` : "";
}

let sent = "";

composer.addEventListener("htmx:confirm", (event) => {
  const problem = objection();
  if (problem || writing() || !(field.value.trim() || files.length)) event.preventDefault();
  showError(composer, problem);
  sent = field.value;
});
composer.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr } }) => {
  const signedOut = xhr.getResponseHeader("HX-Redirect")?.startsWith("/accounts/");
  if (xhr.status >= 400 || signedOut) return;
  field.value = field.value.replace(sent, ""); // keeps whatever was typed since
  setFiles([]);
  draftChanged();
});

on("click", "[data-toggle-editor]", (button) => {
  const editor = button.closest(".message").querySelector(".editor");
  editor.hidden = !editor.hidden;
  (editor.hidden ? field : editor.elements.content).focus();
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
  if (name === "searches") reply.querySelector("[data-searches]").innerHTML = data.html;
  if (name === "thinking") showThinking(reply.querySelector("[data-reasoning]"), data.text);
  if (name === "done") finish(reply, data.html);
}

function showThinking(block, text) {
  block.hidden = false;
  block.querySelector("p").textContent = text || "This model does not show its reasoning.";
}

/** The server keeps no reasoning, so the page carries it over to the finished reply. */
function finish(reply, html) {
  const block = reply.querySelector("[data-reasoning]");
  htmx.swap(reply, html, { swapStyle: "outerHTML" });
  if (!block.hidden) document.getElementById(reply.id)?.prepend(block);
}

async function follow(reply) {
  while (reply.isConnected) {
    try {
      const response = await fetch(reply.dataset.stream, { method: "POST", headers });
      if (response.redirected || [403, 404].includes(response.status)) return location.reload();
      for await (const [name, data] of events(response)) {
        if (reply.isConnected) keepingPlace(() => apply(reply, name, data));
      }
    } catch {
      apply(reply, "waiting", { text: "The connection was lost. Trying again…" });
    }
    await new Promise((resume) => setTimeout(resume, 1000));
  }
}

function transcriptChanged() {
  scroll.scrollTop = scroll.scrollHeight;
  if (writing()) follow(writing());
}

if (scroll) {
  transcriptChanged();
  const linked = document.getElementById(location.hash.slice(1));
  if (linked) Object.assign(linked, { open: true }).scrollIntoView({ block: "center" });
  document.addEventListener("htmx:afterSwap", (event) => {
    if (event.target.id !== "transcript") return;
    transcriptChanged();
    if (document.activeElement === document.body) field.focus(); // what had it was replaced
  });
}
