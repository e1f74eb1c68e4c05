import { morph } from "./morph.js";
import { request } from "./request.js";

/** Sends a form once, however often it is clicked, and shows that it is on its way. */
export function guardForms() {
  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (!(form instanceof HTMLFormElement) || "repeatable" in form.dataset || event.submitter?.hasAttribute("data-repeatable")) return;
    const question = event.submitter?.dataset.sure;
    if (form.hasAttribute("aria-busy") || (question && !confirm(question))) event.preventDefault();
    else form.setAttribute("aria-busy", "true");
  }, true);
  // The visitor has come back, or has given up waiting.
  const release = () => {
    for (const form of document.querySelectorAll("form[aria-busy]:not([data-upload])")) form.removeAttribute("aria-busy");
  };
  addEventListener("pageshow", release);
  addEventListener("keydown", (event) => event.key === "Escape" && release());
  document.querySelector("[data-back]")?.addEventListener("click", () => history.back());
}

export function offerCopy() {
  for (const button of document.querySelectorAll("button")) {
    const source = document.getElementById(button.dataset.copy ?? "");
    if (!source) continue;
    button.addEventListener("click", async () => {
      // If the browser refuses, the text is at least ready to be copied by hand.
      getSelection()?.selectAllChildren(source);
      await navigator.clipboard?.writeText(source.textContent ?? "").then(() => {
        button.textContent = button.dataset.copied ?? "";
      }, () => {});
    });
  }
}

/** Sends an archive with a bar that shows how far it has come. */
export function showUploads() {
  const form = document.querySelector("form[data-upload]");
  const [bar, words, main] = [form?.querySelector("progress"), form?.querySelector("output"), document.querySelector("main")];
  if (!(form instanceof HTMLFormElement) || !bar || !words || !main) return;
  form.addEventListener("submit", async (event) => {
    if (event.defaultPrevented) return;
    event.preventDefault();
    bar.hidden = false;
    const { page, status, url } = await request(form.action, new FormData(form), (sent, total) => {
      bar.value = sent / total;
      words.value = sent < total ? `${Math.floor(100 * bar.value)}%` : (form.dataset.reading ?? "");
    });
    form.removeAttribute("aria-busy");
    const fresh = page?.querySelector("main");
    if (status === 200) location.assign(url);
    else if (fresh) morph(main, fresh);
    else [bar.hidden, words.value] = [true, form.dataset.broken ?? ""];
  });
}
