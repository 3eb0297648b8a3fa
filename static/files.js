// Files for a message or a project: by button, drag and paste. Each is uploaded as it is added.

import { reasonOf, showError, toast } from "./app.js";
import { headers, on, say } from "./page.js";

const composer = document.querySelector("#composer");
const picker = document.querySelector("#picker");
const chips = document.querySelector("#files");

export const hasFiles = () => chips.children.length > 0;
export const isUploading = () => chips.querySelector("[data-uploading]") !== null;
export const attachedIds = () => [...chips.querySelectorAll("[name=file_ids]")].map((field) => field.value);

/** Shows files that were uploaded before. One that has since been sent or deleted is passed over. */
export async function restoreChips(ids) {
  for (const id of ids) {
    const chip = waitingChip("");
    const response = await fetch(composer.dataset.chipUrl.replace(/[0-]{36}/, id)).catch(() => null);
    const isThere = response?.ok && !response.redirected && !document.getElementById(`file-${id}`);
    if (isThere) htmx.swap(chip, await response.text(), { swapStyle: "outerHTML" });
    else chip.remove();
  }
  if (ids.length) composer.dispatchEvent(new CustomEvent("uploaded", { detail: { isWhole: true } }));
}

function waitingChip(name) {
  const chip = Object.assign(document.createElement("span"), { className: "chip thinking", textContent: name });
  chip.dataset.uploading = "";
  return chips.appendChild(chip);
}

export function removeChips(ids) {
  for (const id of ids) document.getElementById(`file-${id}`)?.remove();
}

/** Returns the file's chip as HTML, or throws an error that says what to do. */
async function upload(file, project = "") {
  const limit = composer.dataset.fileSize;
  if (file.size > limit) throw new Error(say("fileTooLarge", { name: file.name, size: limit / 1e6 }));
  const body = new FormData();
  body.append("file", file);
  body.append("project", project);
  const request = { method: "POST", body, headers: { ...headers, "HX-Request": "true" } };
  const response = await fetch(composer.dataset.uploadUrl, request).catch(() => {
    throw new Error(say("uploadFailed", { name: file.name }));
  });
  if (response.headers.has("HX-Redirect")) location.reload(); // The session has run out.
  const text = await response.text();
  if (!response.ok) throw new Error(reasonOf(response.status, response.headers.get("Content-Type"), text));
  return text;
}

async function attach(files) {
  const count = composer.dataset.mostFiles;
  if (chips.children.length + files.length > count) return showError(composer, say("tooManyFiles", { count }));
  showError(composer, "");
  const problems = [];
  await Promise.all(files.map(async (file) => {
    const chip = waitingChip(file.name);
    try {
      htmx.swap(chip, await upload(file), { swapStyle: "outerHTML" });
    } catch (error) {
      chip.remove();
      problems.push(error.message);
    }
  }));
  if (problems.length) showError(composer, problems.join(" "));
  composer.dispatchEvent(new CustomEvent("uploaded", { detail: { isWhole: !problems.length } }));
}

async function addToProject(files, project) {
  const problems = [];
  for (const file of files) {
    toast(say("uploading", { name: file.name }));
    await upload(file, project).catch((error) => problems.push(error.message));
  }
  htmx.trigger(document.body, "changed", { news: problems.join(" ") || say("added") });
}

function add(files, element) {
  const project = element?.closest("[data-project-files]")?.dataset.projectFiles;
  return project ? addToProject(files, project) : attach(files);
}

addEventListener("beforeunload", (event) => isUploading() && event.preventDefault());

let pickingFor = null;

on("click", "[data-attach], [data-add-project-files]", (button) => {
  pickingFor = button;
  picker.click();
});
picker.addEventListener("change", () => {
  add([...picker.files], pickingFor);
  picker.value = "";
  pickingFor = null;
});
on("dragover", "body", (_, event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
on("drop", "body", (_, event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  add([...event.dataTransfer.files], event.target);
});
on("paste", "#composer", (_, event) => {
  // Word and Excel copy a picture of the selection beside its text. Then the text is what is meant.
  const { files, types } = event.clipboardData;
  if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
  event.preventDefault();
  attach([...files]);
});
