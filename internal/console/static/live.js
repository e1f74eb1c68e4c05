import { morph } from "./morph.js";
import { request } from "./request.js";

const interval = 4000;

/** Fetches the page again while it is in view: at each event of its stream, or else every few seconds. */
export function keepLive() {
  const main = document.querySelector("main");
  if (!main) return;
  /** @type {EventSource | undefined} */
  let stream;
  let fetching = false;
  let due = false;

  const refresh = async () => {
    due = true;
    if (fetching || document.hidden) return;
    fetching = true;
    while (due) {
      due = false;
      await load(main, main.dataset.then ?? location.href);
    }
    fetching = false;
    listen();
  };
  // A browser has few connections to one server, so a hidden tab gives its own back.
  const listen = () => {
    const url = document.hidden ? undefined : main.dataset.events;
    if (!url || stream?.readyState === EventSource.CLOSED) {
      stream?.close();
      stream = undefined;
    }
    if (url && !stream) {
      stream = new EventSource(url);
      stream.onmessage = refresh;
    }
  };
  const changes = () => "live" in main.dataset || "events" in main.dataset;

  setInterval(() => changes() && refresh(), interval);
  document.addEventListener("visibilitychange", () => {
    listen();
    if (changes() || main.dataset.then) refresh();
  });
  for (const log of main.querySelectorAll("[data-tail]")) log.scrollTop = log.scrollHeight;
  listen();
  if (main.dataset.then) refresh();
}

/**
 * @param {HTMLElement} main
 * @param {string} url
 */
async function load(main, url) {
  const { page, status, url: reached } = await request(url);
  const fresh = page?.querySelector("main");
  if (reached && new URL(reached).pathname === "/login") return location.reload();
  // A page that was waiting, or whose subject is gone, says why. After any other failure it keeps what it has.
  const usable = fresh && (status === 200 || status === 404 || main.dataset.then);
  document.getElementById("lost")?.toggleAttribute("hidden", Boolean(usable));
  if (!usable || main.querySelector(".held") || main.querySelector("[data-tail]")?.contains(selected())) return;

  const tails = [...main.querySelectorAll("[data-tail]")].filter((log) => log.scrollHeight - log.scrollTop - log.clientHeight < 8);
  morph(main, fresh);
  for (const log of tails) log.scrollTop = log.scrollHeight;
}

/** @returns {Node | null} where a selection begins, if any text is selected. */
function selected() {
  const selection = getSelection();
  return selection && !selection.isCollapsed ? selection.anchorNode : null;
}
