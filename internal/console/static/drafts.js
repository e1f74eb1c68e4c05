/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */
/** @typedef {{base: string, values: Record<string, string>}} Draft */

/**
 * Keeps what is typed into a form in the tab's own storage, so that it outlasts a server that is down,
 * a login that has expired, a reload, and the way back from a plan.
 */
export function keepDrafts() {
  const form = document.querySelector("form[data-draft]");
  const base = form?.querySelector("input[name=base]");
  if (!(form instanceof HTMLFormElement) || !(base instanceof HTMLInputElement)) return;
  const query = new URLSearchParams(location.search);
  const key = keyOf(new URL(location.href));
  /** @type {Field[]} */
  const fields = [...form.querySelectorAll("textarea"), ...form.querySelectorAll("select"), ...form.querySelectorAll("input")]
    .filter((field) => field.type !== "hidden");
  const served = new Map(fields.map((field) => [field, read(field)]));
  const refused = document.getElementById("problem") !== null;

  if (query.has("done") && !refused) {
    sessionStorage.removeItem(key);
    query.delete("done"); // or a reload would forget the next draft too
    history.replaceState(null, "", `${location.pathname}?${query}`);
  }
  /** @type {Draft} */
  const draft = JSON.parse(sessionStorage.getItem(key) ?? "null") ?? { base: base.value, values: {} };
  const lost = fields.filter((field) => (draft.values[field.name] ?? read(field)) !== read(field));
  // A refused form has come back whole, and a note alone is left over from a change that went through.
  if (refused || lost.every((field) => field.name === "note")) {
    if (!refused) draft.values = {};
    draft.base = base.value;
  } else {
    for (const field of lost) write(field, draft.values[field.name] ?? "");
    base.value = draft.base; // so that the server notices what was saved meanwhile
    form.querySelector("[data-restored]")?.removeAttribute("hidden");
  }

  const store = () => sessionStorage.setItem(key, JSON.stringify(draft));
  store();
  form.addEventListener("input", ({ target }) => {
    const field = fields.find((one) => one === target);
    if (!field) return;
    draft.values[field.name] = read(field);
    if (!refused && read(field) === served.get(field)) delete draft.values[field.name];
    store();
  });
  form.querySelector("[data-discard]")?.addEventListener("click", () => {
    sessionStorage.removeItem(key);
    location.replace(location.pathname + location.search);
  });
}

/**
 * @param {Field} field
 * @returns {string}
 */
function read(field) {
  return field instanceof HTMLInputElement && field.type === "checkbox" ? String(field.checked) : field.value;
}

/**
 * @param {Field} field
 * @param {string} text as read gives it.
 */
function write(field, text) {
  if (field instanceof HTMLInputElement && field.type === "checkbox") field.checked = text === "true";
  else field.value = text;
}

/** Forgets the draft that an operation's plan was made from. Its page names that form. */
export function forgetAppliedDraft() {
  const form = new URLSearchParams(location.search).get("from");
  if (!form || !location.pathname.startsWith("/operations/") || history.state?.seen) return;
  sessionStorage.removeItem(keyOf(new URL(form, location.href)));
  history.replaceState({ seen: true }, ""); // so that coming back here spares the next draft
}

/**
 * @param {URL} page
 * @returns {string}
 */
function keyOf(page) {
  return JSON.stringify([page.pathname, page.searchParams.get("name"), page.searchParams.get("group")]);
}
