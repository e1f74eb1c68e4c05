/** A press that travels fewer pixels is a click. */
const leastDrag = 6;

/** Lets a host be carried to another rack, by the mouse or the keyboard. Putting it down only asks for a plan. */
export function moveHosts() {
  const room = document.getElementById("room");
  const form = document.getElementById("move");
  const status = document.getElementById("holding");
  if (!room || !(form instanceof HTMLFormElement) || !status) return;
  const hand = new Hand(room, form, status);
  room.addEventListener("pointerdown", (event) => drag(hand, event));
  room.addEventListener("keydown", (event) => press(hand, event));
  room.addEventListener("focusout", () => hand.release());
}

/** What is held, and over which rack. */
class Hand {
  /** @type {HTMLElement | null} */
  host = null;
  /** @type {HTMLElement | null} */
  rack = null;

  /**
   * @param {HTMLElement} room
   * @param {HTMLFormElement} form
   * @param {HTMLElement} status
   */
  constructor(room, form, status) {
    this.room = room;
    this.form = form;
    this.status = status;
  }

  /**
   * @param {HTMLElement} host
   * @param {HTMLElement | null} rack
   */
  hold(host, rack) {
    this.release();
    [this.host, this.rack] = [host, rack];
    host.classList.add("held");
    rack?.classList.add("target");
    const names = { HOST: host.dataset.host, RACK: rack?.dataset.name ?? rack?.dataset.rack ?? "…" };
    this.status.textContent = (this.room.dataset.held ?? "").replace(/HOST|RACK/g, (mark) => (mark === "HOST" ? names.HOST : names.RACK) ?? "");
  }

  release() {
    if (!this.host) return;
    this.host.classList.remove("held");
    this.rack?.classList.remove("target");
    [this.host, this.rack, this.status.textContent] = [null, null, ""];
  }

  putDown() {
    const { host, rack } = this;
    this.release();
    if (!(host instanceof HTMLAnchorElement) || !rack || rack.contains(host)) return;
    if (!rack.dataset.rack) return location.assign(host.href); // a new rack needs a name
    for (const input of this.form.querySelectorAll("input")) {
      if (input.name === "hosts") input.value = host.dataset.host ?? "";
      if (input.name === "rack") input.value = rack.dataset.rack;
    }
    this.status.textContent = this.room.dataset.planning ?? "";
    this.form.requestSubmit();
  }
}

/**
 * @param {EventTarget | null} within
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
function around(within, selector) {
  const found = within instanceof Element ? within.closest(selector) : null;
  return found instanceof HTMLElement ? found : null;
}

/**
 * A finger scrolls instead, and its tap opens the form.
 * @param {Hand} hand
 * @param {PointerEvent} start
 */
function drag(hand, start) {
  const host = around(start.target, ".host");
  if (!host || start.button !== 0 || start.pointerType === "touch") return;
  const ghost = /** @type {HTMLElement} */ (host.cloneNode(true));
  const ended = new AbortController();
  const { signal } = ended;
  ghost.removeAttribute("id");
  ghost.classList.add("ghost");
  ghost.style.width = `${host.offsetWidth}px`;
  signal.onabort = () => ghost.remove();

  addEventListener("pointermove", (event) => {
    if (!ghost.isConnected && Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) < leastDrag) return;
    document.body.append(ghost);
    [ghost.style.left, ghost.style.top] = [`${event.clientX - 12}px`, `${event.clientY - 12}px`];
    hand.hold(host, around(document.elementFromPoint(event.clientX, event.clientY), ".rack"));
  }, { signal });
  addEventListener("pointerup", () => {
    if (ghost.isConnected) host.addEventListener("click", (click) => click.preventDefault(), { signal: AbortSignal.timeout(100) });
    ended.abort();
    hand.putDown();
  }, { signal });
  const giveUp = () => {
    ended.abort();
    hand.release();
  };
  addEventListener("pointercancel", giveUp, { signal });
  addEventListener("keydown", (event) => event.key === "Escape" && giveUp(), { signal });
}

/**
 * @param {Hand} hand
 * @param {KeyboardEvent} event
 */
function press(hand, event) {
  const [host, own] = [around(event.target, ".host"), around(event.target, ".rack")];
  if (!host || !own || event.altKey || event.ctrlKey || event.metaKey) return;
  const racks = [...hand.room.querySelectorAll("section")];
  const across = { ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? 0;
  const along = { ArrowUp: -1, ArrowDown: 1 }[event.key] ?? 0;
  if (hand.rack && (across || along)) {
    hand.hold(host, racks[racks.indexOf(hand.rack) + across + along] ?? hand.rack);
    hand.rack.scrollIntoView({ block: "nearest" });
  } else if (across || along) {
    const row = [...own.querySelectorAll(".host")].indexOf(host) + along;
    const hosts = [...(racks[racks.indexOf(own) + across]?.querySelectorAll(".host") ?? [])];
    const next = hosts[Math.min(row, hosts.length - 1)];
    if (next instanceof HTMLElement) next.focus();
  } else if (hand.host && (event.key === "Enter" || event.key === " ")) hand.putDown();
  else if (event.key === " ") hand.hold(host, own);
  else if (event.key === "Escape") hand.release();
  else return;
  event.preventDefault();
}
