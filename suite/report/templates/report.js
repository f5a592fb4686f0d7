"use strict";

const ROWS_WORTH_FILTERING = 2;
const naturalOrder = new Intl.Collator("en", { numeric: true, sensitivity: "base" });

// A cell without a value has no key, and goes last in either direction.
function sortKey(cell, isNumeric) {
  if (!isNumeric) return cell.textContent.replace(/(\d),(?=\d{3})/g, "$1").trim() || undefined;
  const number = cell.dataset.number;
  return number === "inf" ? Number.MAX_VALUE : number && Number(number);
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const isNumeric = heading.classList.contains("numeric");
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const keyed = Array.from(body.rows, (row) => [sortKey(row.cells[heading.cellIndex], isNumeric), row]);
  keyed.sort(([a], [b]) => {
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    return sign * (isNumeric ? a - b : naturalOrder.compare(a, b));
  });
  for (const [, row] of keyed) body.append(row);
}

function addSorting(table) {
  for (const heading of table.tHead.rows[0].cells) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sortBy(heading));
    heading.append(button);
  }
}

// A row stays if it holds every word that was typed.
function addFilter(table, toolbar) {
  const rows = Array.from(table.tBodies[0].rows);
  const texts = rows.map((row) => Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase());
  const count = document.createElement("output");
  const input = Object.assign(document.createElement("input"), { type: "search", placeholder: "Filter rows" });
  input.setAttribute("aria-label", `Filter: ${toolbar.textContent.trim()}`);
  const filter = () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    rows.forEach((row, index) => (row.hidden = !words.every((word) => texts[index].includes(word))));
    const shown = words.length ? `${rows.filter((row) => !row.hidden).length} of ` : "";
    count.value = `${shown}${rows.length} rows`;
  };
  input.addEventListener("input", filter);
  filter();
  toolbar.append(count, input);
}

for (const block of document.querySelectorAll(".table")) {
  const table = block.querySelector("table");
  addSorting(table);
  if (table.tBodies[0].rows.length >= ROWS_WORTH_FILTERING) addFilter(table, block.querySelector(".toolbar"));
}
