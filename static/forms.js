// Forms: nothing is sent twice, nothing typed is lost, and nothing refused stays shown as chosen.

import { on } from "./page.js";

const isTick = (field) => field.matches("[type=checkbox], [type=radio]");

function defaultOf(field) {
  if (!field.options) return field.defaultValue;
  return ([...field.options].find((option) => option.defaultSelected) ?? field.options[0])?.value;
}

export function isEdited(field) {
  if (isTick(field)) return field.checked !== field.defaultChecked;
  return field.type !== "file" && field.value !== defaultOf(field);
}

// Nothing is sent twice.

let isLeaving = false;

addEventListener("pageshow", () => (isLeaving = false));
document.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr } }) => {
  isLeaving ||= xhr.getResponseHeader("HX-Redirect") !== null;
});
document.addEventListener("htmx:confirm", (event) => {
  const { elt, verb } = event.detail;
  const isOnItsWay = elt.matches(".htmx-request:not([hx-sync], select)");
  if (verb === "post" && (isLeaving || isOnItsWay)) event.preventDefault();
});
document.addEventListener("click", (event) => {
  // The first click may have been answered already, and another button be under the pointer.
  const sends = "button[hx-post]:not([data-repeats]), form button:not([type=button])";
  if (event.detail > 1 && event.target.closest(sends)) {
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });

// A choice that is saved as it is made goes back if it is refused.

document.addEventListener("htmx:afterRequest", ({ detail: { elt, successful, requestConfig } }) => {
  if (successful && elt.matches("[data-reset]")) {
    for (const field of elt.querySelectorAll("input:not([type=checkbox]), textarea")) field.value = "";
  }
  if (requestConfig?.triggeringEvent?.type !== "change") return;
  const choices = elt.matches("form") ? elt.querySelectorAll("select, [type=checkbox], [type=radio]") : [elt];
  for (const field of choices) {
    if (successful) {
      field.defaultChecked = field.checked;
      for (const option of field.options ?? []) option.defaultSelected = option.selected;
    } else if (isTick(field)) {
      field.checked = field.defaultChecked;
    } else {
      field.value = defaultOf(field);
    }
  }
});

// A part of the page that fetches itself again keeps its ticks, and what was typed in it.

function keyOf(field) {
  const form = field.form?.getAttribute("hx-post") ?? field.form?.id;
  return [form, field.name, isTick(field) ? field.value : ""].join(" ");
}

let edits = new Map();

document.addEventListener("htmx:beforeSwap", ({ detail: { target, requestConfig } }) => {
  if (!requestConfig.elt.matches("[data-refreshes]")) return;
  const edited = [...target.querySelectorAll("[name]:is(input, textarea, select)")].filter(isEdited);
  edits = new Map(edited.map((field) => [keyOf(field), field]));
});
document.addEventListener("htmx:afterSwap", () => {
  if (!edits.size) return;
  for (const field of document.querySelectorAll("[name]:is(input, textarea, select)")) {
    const old = edits.get(keyOf(field));
    if (old && !old.isConnected) Object.assign(field, { value: old.value, checked: old.checked });
  }
  edits = new Map();
});

on("htmx:xhr:progress", "form:has([data-upload])", (form, { detail: { loaded, total } }) => {
  Object.assign(form.querySelector("[data-upload]"), { max: total, value: loaded, hidden: loaded >= total });
});

on("keydown", "[data-enter-sends]", (field, event) => {
  // Enter also confirms a word in Chinese and Japanese input, and is the only new line on a phone.
  const composing = event.isComposing || event.keyCode === 229;
  if (event.key !== "Enter" || event.shiftKey || composing || matchMedia("(pointer: coarse)").matches) return;
  event.preventDefault();
  field.form.requestSubmit();
});

on("change", "#filters [name=space]", (filter) => {
  document.querySelector("#save-in").value = filter.value || "personal";
});
on("change", "[data-select-all]", (all) => {
  for (const box of document.querySelectorAll("[name=ids][form=selection]")) {
    // A loose match of a search is ticked only by hand.
    box.checked = all.checked && !("loose" in box.dataset);
  }
});
