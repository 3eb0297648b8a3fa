// Editing a message. What is typed outlives a new transcript, and a reload unless the chat is temporary.

import { on } from "./page.js";

const composer = document.querySelector("#composer");
const key = `edits:${document.querySelector(".who").dataset.user}:${location.pathname}`;
const edits = JSON.parse(sessionStorage.getItem(key) ?? "{}"); // by the message's id

function note(message, edit) {
  edits[message.id] = edit;
  if (!("temporary" in composer.dataset)) sessionStorage.setItem(key, JSON.stringify(edits));
}

export function toggleEditor(message) {
  const editor = message.querySelector(".editor");
  const text = editor.elements.content;
  editor.hidden = !editor.hidden;
  text.value ||= message.querySelector("[data-copy-text]")?.textContent ?? "";
  if (editor.hidden) note(message, undefined);
  (editor.hidden ? message.querySelector(".actions [data-toggle-editor]") : text).focus();
}

export function restoreEditors() {
  for (const [id, edit] of Object.entries(edits)) {
    const editor = document.getElementById(id)?.querySelector(".editor[hidden]");
    if (!edit || !editor) continue;
    editor.hidden = false;
    editor.elements.content.value = edit.text;
    for (const box of editor.querySelectorAll("[name=file_ids]")) box.checked = !edit.dropped.includes(box.value);
  }
}

on("click", "[data-toggle-editor]", (button) => toggleEditor(button.closest(".message")));
on("keydown", ".editor", (editor, event) => {
  if (event.key === "Escape" && !event.isComposing) toggleEditor(editor.closest(".message"));
});
on("input", ".editor", (editor) => {
  const dropped = [...editor.querySelectorAll("[name=file_ids]:not(:checked)")].map((box) => box.value);
  note(editor.closest(".message"), { text: editor.elements.content.value, dropped });
});
on("htmx:beforeOnLoad", ".editor", (editor, { detail: { xhr } }) => {
  if (xhr.status < 400 && !xhr.getResponseHeader("HX-Redirect")?.startsWith("/accounts/")) {
    note(editor.closest(".message"), undefined);
  }
});
