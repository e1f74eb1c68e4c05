const lineHeight = 20;

/** Numbers the lines beside the editor, marks those that have mistakes, and goes to one that is clicked. */
export function numberLines() {
  const text = document.querySelector(".editor textarea");
  const gutter = document.querySelector(".gutter");
  if (!(text instanceof HTMLTextAreaElement) || !gutter) return;
  const links = [...document.querySelectorAll("a")].filter((link) => link.dataset.line);
  const wrong = new Set(links.map((link) => Number(link.dataset.line)));
  const numbers = gutter.appendChild(document.createElement("div"));
  let count = 0;

  // Only those in view, since a file can have many thousands.
  const draw = () => {
    const first = Math.floor(text.scrollTop / lineHeight);
    const length = Math.min(count - first, Math.ceil(text.clientHeight / lineHeight) + 1);
    numbers.style.translate = `0 ${first * lineHeight - text.scrollTop}px`;
    numbers.replaceChildren(...Array.from({ length }, (_, index) => {
      const number = document.createElement("span");
      number.textContent = String(first + index + 1);
      number.classList.toggle("wrong", wrong.has(first + index + 1));
      return number;
    }));
  };
  const recount = () => {
    const lines = text.value.split("\n").length;
    if (count && lines !== count) wrong.clear(); // they have moved
    count = lines;
    draw();
  };
  text.addEventListener("input", recount);
  text.addEventListener("scroll", draw);
  new ResizeObserver(draw).observe(text);
  recount();

  /** @param {number} line */
  const reveal = (line) => {
    text.scrollTop = (line - 4) * lineHeight;
  };
  for (const link of links) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const [lines, line] = [text.value.split("\n"), Number(link.dataset.line)];
      const start = lines.slice(0, line - 1).reduce((sum, before) => sum + before.length + 1, 0);
      text.focus();
      text.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
      reveal(line);
    });
  }
  if (wrong.size) reveal(Math.min(...wrong));
}
