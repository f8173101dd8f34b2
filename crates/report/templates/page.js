"use strict";
const collator = new Intl.Collator(undefined, { numeric: true });

function compare(a, b) {
  if (a.dataset.key && b.dataset.key) return a.dataset.key - b.dataset.key;
  return collator.compare(a.textContent, b.textContent);
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = direction > 0 ? "ascending" : "descending";
  const cells = Array.from(body.rows, (row) => row.cells[heading.cellIndex]);
  // Empty cells go last in either direction.
  cells.sort((a, b) => !a.textContent - !b.textContent || direction * compare(a, b));
  body.replaceChildren(...cells.map((cell) => cell.parentElement));
}

for (const button of document.querySelectorAll(".sortable th button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}

addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
