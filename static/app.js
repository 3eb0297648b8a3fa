// What every page has: toasts, errors, dialogs, copying, menus and shortcuts.

import { on, say } from "./page.js";
import { isEdited } from "./forms.js";
import "./reminders.js";

const dialog = document.querySelector("#dialog");

// Toasts and errors

function fade(toast) {
  setTimeout(() => toast.remove(), 3000 + 40 * toast.textContent.length);
}

export function toast(text) {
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

/** Returns the server's reason for a refusal, unless the answer is some proxy's page. */
export function reasonOf(status, type, text) {
  return type?.startsWith("text/plain") ? text : say("serverError", { status });
}

document.querySelectorAll(".toast").forEach(fade);
document.addEventListener("changed", ({ detail: { news } }) => news && toast(news));
document.addEventListener("htmx:beforeRequest", ({ detail: { elt } }) => {
  if (!elt.matches("[data-polls]")) showError(elt, "");
});
document.addEventListener("htmx:responseError", ({ detail: { elt, xhr } }) => {
  showError(elt, reasonOf(xhr.status, xhr.getResponseHeader("Content-Type"), xhr.responseText));
});
document.addEventListener("htmx:sendError", ({ detail: { elt } }) => {
  if (!elt.matches("[data-polls]")) showError(elt, say("unreachable"));
});

// Dialogs

document.addEventListener("htmx:afterSwap", ({ detail: { target } }) => {
  if (target !== dialog) return;
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("[data-selected]")?.select();
});
document.addEventListener("htmx:afterRequest", ({ detail: { elt, successful } }) => {
  if (successful && elt.matches("[data-closes]")) dialog.close();
});

dialog.addEventListener("mousedown", (event) => {
  const hasEdits = [...dialog.querySelectorAll("input, textarea, select")].some(isEdited);
  if (event.target === dialog && !hasEdits) dialog.close();
});
on("click", "[data-close]", () => dialog.close());
dialog.addEventListener("close", () => {
  const stale = dialog.querySelector("[data-changes-chat]") && document.querySelector("#transcript");
  dialog.replaceChildren(); // which stops its polling
  if (stale && !stale.querySelector("[data-stream]")) {
    const selectOOB = "#chats,#chat-title"; // A title may have held what was forgotten.
    htmx.ajax("GET", location.href, { target: "#transcript", select: "#transcript > *", selectOOB });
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
  toast(say("copied"));
});

// Unsent drafts leave with their writer. A session that merely runs out keeps them.
on("submit", "[data-clears-drafts]", () => sessionStorage.clear());

// The sidebar and menus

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
document.querySelector(".project-links [aria-current]")?.scrollIntoView({ block: "nearest" });

let opener = null;

document.addEventListener("htmx:afterSwap", ({ target: menu, detail: { requestConfig } }) => {
  if (menu.id !== "menu") return;
  const button = requestConfig.elt.getBoundingClientRect();
  opener = requestConfig.elt;
  opener.focus(); // The menu, and any dialog that it opens, gives the focus back to it.
  menu.showPopover();
  const left = Math.min(button.left, innerWidth - menu.offsetWidth - 8);
  const fitsBelow = button.bottom + menu.offsetHeight < innerHeight;
  menu.style.left = `${left}px`;
  menu.style.top = `${fitsBelow ? button.bottom + 4 : Math.max(button.top - menu.offsetHeight - 4, 4)}px`;
  menu.querySelector(".nav-link").focus();
});
on("click", "#menu .nav-link", (item) => {
  item.closest("#menu").hidePopover();
  opener.focus();
});
on("keydown", ".menu-items", (menu, event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const items = [...menu.querySelectorAll(".nav-link")];
  items.at((items.indexOf(document.activeElement) + step) % items.length).focus();
});

document.addEventListener("chatChanged", ({ detail: { id, title } }) => {
  const heading = document.querySelector(`#chat-title[data-chat="${id}"]`);
  if (!heading) return;
  heading.textContent = title;
  document.title = `${title} · MemoryHub`;
});

// Shortcuts. Each presses or focuses the element that bears its name.

const SHORTCUTS = {
  "Ctrl Shift o": "new-chat",
  "Ctrl k": "search",
  "Ctrl u": "attach",
  "Ctrl /": "help",
  "Ctrl Shift /": "help",
  "Ctrl Shift backspace": "delete",
  "Shift escape": "write",
};

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    closeMenus();
    setSidebar(false);
  }
  // On a Mac, Ctrl with a letter edits text.
  const command = navigator.platform.startsWith("Mac") ? event.metaKey : event.ctrlKey;
  const keys = [command && "Ctrl", event.altKey && "Alt", event.shiftKey && "Shift", event.key?.toLowerCase()];
  const element = document.querySelector(`[data-shortcut="${SHORTCUTS[keys.filter(Boolean).join(" ")]}"]`);
  if (!element || dialog.open) return;
  event.preventDefault();
  if (!element.matches("input, textarea")) return element.click();
  if (!element.checkVisibility()) setSidebar(true);
  element.focus();
});

const zone = encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone);
document.cookie = `memoryhub_zone=${zone}; path=/; max-age=31536000; samesite=lax`;
