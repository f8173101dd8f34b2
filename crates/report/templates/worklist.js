function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function button(text, label, onclick) {
  return Object.assign(make("button", "", text), { type: "button", ariaLabel: label, onclick });
}

// Makes one of several buttons their only stop for the Tab key.
function makeStop(buttons, chosen) {
  for (const own of buttons) if (own.tabIndex === 0) own.tabIndex = -1;
  if (chosen) chosen.tabIndex = 0;
}

// Adds what a row has no room for.
function addDetails(place, row) {
  place.append(make("small", "", `Id: ${row.dataset.id}`));
  const width = place.lastChild.clientWidth;
  if (row.closest("[data-axis]")) place.append(drawMirror(row, Math.min(Math.max(width, 240), 800)));
}

// One row's cells, each under its column's name.
function card(row) {
  const cells = Array.from(row.cells).slice(1).filter((cell) => cell.textContent && !cell.matches(".spot"));
  const copies = cells.map((cell) => {
    const copy = make("div", cell.className, ...cell.cloneNode(true).childNodes);
    copy.dataset.name = cell.dataset.name;
    return copy;
  });
  const drugs = (is) => copies.filter((copy) => copy.matches(".drug") === is);
  return make("div", "", make("div", "card", ...drugs(false)), make("div", "drugs", ...drugs(true)));
}

function startPlate(plate, viewer, rows) {
  const spots = Array.from(plate.querySelectorAll("button"));
  const rowsOf = new Map(spots.map((spot) => [spot.value, []]));
  for (const row of rows) for (const name of row.dataset.spots.split(" ")) rowsOf.get(name).push(row);
  const [title, replicates, body] = [make("h4", ""), make("div", "steps"), make("div", "")];
  let chosen;

  function show(row) {
    const own = rowsOf.get(chosen.value);
    for (const other of rows) other.ariaCurrent = other === row ? "true" : null;
    for (const [index, tab] of replicates.querySelectorAll("button").entries()) tab.ariaPressed = own[index] === row;
    title.textContent = row ? `${chosen.value} · ${row.cells[0].firstChild.textContent}` : chosen.ariaLabel;
    body.replaceChildren(row ? card(row) : "This page has no room for its row. The table that the command wrote has it.");
    if (row) addDetails(body, row);
  }

  function choose(spot) {
    if (chosen) chosen.ariaCurrent = null;
    [chosen, spot.ariaCurrent] = [spot, "true"];
    makeStop(spots, spot);
    const own = rowsOf.get(spot.value);
    const tab = (row, index) => {
      const advice = row.querySelector(".badge").textContent;
      return button(`${index + 1} ${advice[0]}`, `Answer ${index + 1}: ${advice.slice(2)}`, () => show(row));
    };
    replicates.replaceChildren(...(own.length > 1 ? [`${own.length} answers on this spot:`, ...own.slice(0, 12).map(tab)] : []));
    show(own.find((row) => row.dataset.do === spot.className.split(" ")[0]));
  }

  // The next spot in plate order that the filter shows.
  function step(by) {
    const shown = spots.filter((spot) => spot === chosen || !spot.matches(".dim"));
    choose(shown.at((shown.indexOf(chosen) + by) % shown.length));
  }

  // The nearest spot in a row above or below.
  function climb(by) {
    const [row, column] = [(spot) => spot.closest("tr").rowIndex, (spot) => spot.parentElement.cellIndex];
    const distance = (spot) => 100 * by * (row(spot) - row(chosen)) + Math.abs(column(spot) - column(chosen));
    const beyond = spots.filter((spot) => by * (row(spot) - row(chosen)) > 0 && !spot.matches(".dim"));
    choose(beyond.sort((a, b) => distance(a) - distance(b))[0] ?? chosen);
  }

  const moves = {
    ArrowLeft: () => step(-1),
    ArrowRight: () => step(1),
    ArrowUp: () => climb(-1),
    ArrowDown: () => climb(1),
    Home: () => choose(spots[0]),
    End: () => choose(spots.at(-1)),
  };
  plate.addEventListener("keydown", (event) => {
    if (!moves[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    moves[event.key]();
    chosen.focus();
  });
  for (const spot of spots) {
    spot.onclick = () => {
      choose(spot);
      // Where the viewer lies below the plate, it may be out of sight.
      if (title.getBoundingClientRect().top > innerHeight - 150) title.scrollIntoView({ block: "center" });
    };
    spot.title = [spot.ariaLabel, ...new Set(rowsOf.get(spot.value).slice(0, 3).map((row) => row.cells[0].textContent))].join("\n");
  }
  body.ariaLive = "polite";
  const steps = [button("←", "Previous spot", () => step(-1)), button("→", "Next spot", () => step(1))];
  viewer.append(make("div", "steps", title, ...steps), replicates, body);
  viewer.hidden = false;
  choose(spots.find((spot) => !spot.matches(".report")) ?? spots[0]);
  return (isShown) => {
    for (const spot of spots) spot.classList.toggle("dim", !isShown(spot, rowsOf.get(spot.value)));
  };
}

// Each row's name opens its details below it. The up and down arrows move between names.
function startList(table, rows) {
  const names = rows.map((row) => {
    const name = button(row.cells[0].firstChild ?? "", null, () => toggle(row, name));
    row.cells[0].prepend(Object.assign(name, { ariaExpanded: "false", tabIndex: -1 }));
    return name;
  });
  const close = () => {
    table.querySelector(".opened")?.remove();
    table.querySelector('[aria-expanded="true"]')?.setAttribute("aria-expanded", "false");
  };
  function toggle(row, name) {
    const wasOpen = name.ariaExpanded === "true";
    close();
    makeStop(names, name);
    if (wasOpen) return;
    const cell = Object.assign(make("td", ""), { colSpan: row.cells.length });
    row.after(make("tr", "opened", cell));
    addDetails(cell, row);
    name.ariaExpanded = "true";
  }
  const shown = () => Array.from(table.querySelectorAll("tr[data-id]:not([hidden]) button"));
  table.tHead.addEventListener("click", close, { capture: true });
  table.tBodies[0].addEventListener("keydown", (event) => {
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const all = by ? shown() : [];
    const next = all[all.indexOf(event.target) + by];
    if (!next) return;
    event.preventDefault();
    makeStop(names, next);
    next.focus();
  });
  makeStop(names, names[0]);
  return () => {
    close();
    makeStop(names, shown()[0]);
    table.hidden = rows.every((row) => row.hidden);
  };
}

for (const list of document.querySelectorAll(".worklist")) {
  const [filter, rows, refreshers] = [list.querySelector(".filter"), list.querySelectorAll("tr[data-id]"), []];
  const [find, action] = filter.querySelectorAll("input, select");
  const rowsBy = (table) => Array.from(table.closest(".sheet").querySelectorAll("tr[data-id]"));
  for (const table of list.querySelectorAll(".list")) refreshers.push(startList(table, rowsBy(table)));
  // Each plate measures its viewer. Lists come first, so that they are laid out only once.
  for (const plate of list.querySelectorAll(".plate")) {
    refreshers.push(startPlate(plate, plate.closest(".bench").querySelector(".viewer"), rowsBy(plate)));
  }
  filter.hidden = false;
  filter.addEventListener("input", () => {
    const words = find.value.trim().toLowerCase();
    const has = (cell) => !cell.matches(".number") && cell.textContent.toLowerCase().includes(words);
    for (const row of rows) row.hidden = !(row.dataset.do.startsWith(action.value) && Array.from(row.cells).some(has));
    // A spot whose row is not listed is known by its action alone.
    const isShown = (spot, own) => own.some((row) => !row.hidden) || (!words && spot.className.startsWith(action.value));
    for (const refresh of refreshers) refresh(isShown);
    for (const sheet of list.querySelectorAll(".sheet")) sheet.hidden = !sheet.querySelector(".plate button:not(.dim), tr[data-id]:not([hidden])");
    const count = Array.from(rows).filter((row) => !row.hidden).length;
    filter.querySelector("p").textContent = words || action.value ? `Showing ${count} of ${rows.length} rows` : "";
  });
}
