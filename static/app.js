// What every page has: dialogs, toasts, errors, copying and the sidebar.

const dialog = document.querySelector("#dialog");

export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

// Toasts and errors

function fade(toast) {
  setTimeout(() => toast.remove(), 3000 + 40 * toast.textContent.length);
}

function toast(text) {
  const element = Object.assign(document.createElement("p"), { className: "toast", textContent: text });
  document.querySelector("#toasts").replaceChildren(element);
  fade(element);
}

/** Shows the text in the element's form, which keeps what was typed; or else as a toast. */
export function showError(element, text) {
  const place = (element.closest("form") ?? element.closest("dialog"))?.querySelector("[data-error]");
  if (place) {
    place.textContent = text;
    place.hidden = !text;
    if (text) place.scrollIntoView({ block: "nearest" });
  } else if (text) {
    dialog.close(); // it would cover the toast
    toast(text);
  }
}

document.querySelectorAll(".toast").forEach(fade);
document.addEventListener("changed", ({ detail: { news } }) => news && toast(news));
document.addEventListener("htmx:beforeRequest", (event) => showError(event.detail.elt, ""));
document.addEventListener("htmx:responseError", ({ detail: { elt, xhr } }) => {
  const ours = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  showError(elt, ours ? xhr.responseText : `The server answered with error ${xhr.status}. Try again.`);
});
document.addEventListener("htmx:sendError", ({ detail: { elt } }) => {
  if (!elt.matches("[data-polls]")) showError(elt, "The server cannot be reached. Check that it is running, and try again.");
});

// Dialogs and forms

document.addEventListener("htmx:afterSwap", ({ detail: { target } }) => {
  if (target === dialog && !dialog.open) dialog.showModal();
});
document.addEventListener("htmx:afterRequest", ({ detail: { elt, successful } }) => {
  if (successful && elt.matches("[data-closes]")) dialog.close();
  if (successful && elt.matches("[data-reset]")) {
    for (const field of elt.querySelectorAll("input:not([type=checkbox]), textarea")) field.value = "";
  }
});
on("htmx:xhr:progress", "form:has([data-upload])", (form, { detail: { loaded, total } }) => {
  Object.assign(form.querySelector("[data-upload]"), { max: total, value: loaded, hidden: loaded >= total });
});

dialog.addEventListener("mousedown", (event) => event.target === dialog && dialog.close());
on("click", "[data-close]", () => dialog.close());
dialog.addEventListener("close", () => {
  const stale = dialog.querySelector("[data-changes-chat]") && document.querySelector("#transcript");
  dialog.replaceChildren(); // which stops its polling
  if (stale && !stale.querySelector("[data-stream]")) {
    const selectOOB = "#chats,#chat-title"; // A title may have held what was forgotten.
    htmx.ajax("GET", location.href, { target: "#transcript", select: "#transcript > *", selectOOB });
  }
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

// Copying

async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // There is no clipboard API over plain HTTP, which is how a home network reaches this site.
  document.addEventListener("copy", (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  }, { once: true });
  document.execCommand("copy");
}

on("click", "[data-copy]", async (button) => {
  await copy(button.closest("[data-copy-scope]").querySelector("[data-copy-text]")?.textContent ?? "");
  toast("Copied.");
});

// Unsent drafts leave with their writer. A session that merely runs out keeps them.
on("submit", "[data-clears-drafts]", () => sessionStorage.clear());

// The sidebar

function setSidebar(open) {
  document.querySelector("#sidebar")?.classList.toggle("open", open);
  document.querySelector(".menu-button")?.setAttribute("aria-expanded", open);
  if (open) document.querySelector("#sidebar a").focus();
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) if (menu !== except) menu.open = false;
}

on("click", "[data-toggle-sidebar]", () => setSidebar(!document.querySelector("#sidebar.open")));
document.addEventListener("click", (event) => closeMenus(event.target.closest("summary")?.parentElement));
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  closeMenus();
  setSidebar(false);
});

const zone = encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone);
document.cookie = `memoryhub_zone=${zone}; path=/; max-age=31536000; samesite=lax`;
