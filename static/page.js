// What the other scripts stand on.

export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

const words = JSON.parse(document.querySelector("#words").textContent);

/** Returns one of the scripts' sentences in the page's language, with its blanks filled. */
export function say(name, values = {}) {
  return words[name].replace(/%\((\w+)\)s/g, (_, blank) => values[blank].toLocaleString("en"));
}

export const headers = JSON.parse(document.body.getAttribute("hx-headers"));
