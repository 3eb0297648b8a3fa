// Shows what is due on every page, and has this browser notified of it.

import { headers, on, say } from "./page.js";

const EVERY = 20_000; // milliseconds

const due = document.querySelector("#due");
let shown = null;

/** Leaves the list alone unless it has changed, so that it keeps the focus and is read out once. */
async function refresh() {
  if (document.hidden) return;
  const response = await fetch(due.dataset.url, { redirect: "error" }).catch(() => null);
  const html = response?.ok ? await response.text() : shown;
  if (html === shown) return;
  due.innerHTML = shown = html;
  htmx.process(due);
}

if (due) {
  setInterval(refresh, EVERY);
  document.addEventListener("visibilitychange", refresh);
  document.addEventListener("changed", refresh);
}

async function subscription() {
  const [registration] = (await navigator.serviceWorker?.getRegistrations()) ?? [];
  return registration?.pushManager?.getSubscription();
}

const user = document.querySelector("[data-user]")?.dataset.user;
const box = document.querySelector("[data-notifies]");

async function tell(fields) {
  const response = await fetch(box.dataset.url, { method: "POST", headers, body: new URLSearchParams(fields) });
  if (!response.ok) throw new Error(await response.text());
}

async function subscribe() {
  if ((await Notification.requestPermission()) !== "granted") throw new Error("refused");
  const registration = await navigator.serviceWorker.register(box.dataset.worker);
  while (!registration.active) await new Promise((resolve) => setTimeout(resolve, 50));
  const made = await registration.pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: box.dataset.key });
  await tell({ endpoint: made.endpoint, ...made.toJSON().keys });
  localStorage.setItem("notified", user);
}

async function unsubscribe() {
  const made = await subscription();
  if (made && box) await tell({ endpoint: made.endpoint });
  await made?.unsubscribe();
  localStorage.removeItem("notified");
}

// Someone else has signed in here.
const tidied = user && (localStorage.getItem("notified") ?? user) !== user ? unsubscribe() : Promise.resolve();

if (box && "PushManager" in window && navigator.serviceWorker) {
  tidied.then(subscription).then((made) => {
    Object.assign(box, { checked: Boolean(made), disabled: false });
    if (made) return tell({ endpoint: made.endpoint, ...made.toJSON().keys }); // as after a new password
  });
  box.addEventListener("change", () =>
    (box.checked ? subscribe() : unsubscribe()).catch(() => {
      box.checked = !box.checked;
      box.dispatchEvent(new CustomEvent("changed", { bubbles: true, detail: { news: say("noNotifications") } }));
    }),
  );
}

// Whoever uses this browser next must not be shown them.
on("submit", "[data-clears-drafts]", (form, event) => {
  event.preventDefault();
  unsubscribe().finally(() => form.submit());
});
