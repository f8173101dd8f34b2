// Appended to a page. It uses the page as a reader would, and logs what it finds.
addEventListener("load", () => {
  const log = (name, value) => console.log(`probe ${name}=${value};`);
  const heading = Array.from(document.querySelectorAll("h2")).find((it) => it.textContent === "Worklist");
  const table = heading.parentElement.querySelector(".sortable");
  const column = (name) => Array.from(table.querySelectorAll(`td[data-name="${name}"]`), (cell) => cell.textContent);
  const click = (name) => Array.from(table.querySelectorAll("button")).find((it) => it.textContent === name).click();
  const order = () => {
    const texts = column("Probability");
    const numbers = texts.filter(Boolean).map((text) => parseFloat(text.replace(">", "")));
    const steps = numbers.slice(1).map((number, index) => number - numbers[index]);
    if (texts.slice(0, numbers.length).includes("")) return "mixed";
    if (steps.every((step) => step >= 0)) return "rising";
    return steps.every((step) => step <= 0) ? "falling" : "mixed";
  };
  // A panel's worklist has other columns, as has one with laboratory numbers.
  if (column("Spectrum").length > 0) {
    const orders = [order()];
    for (let clicks = 0; clicks < 2; clicks++) {
      click("Probability");
      orders.push(order());
    }
    log("orders", orders);
    click("Spectrum");
    log("first", column("Spectrum")[0]);
    log("rows", column("Spectrum").length);
  }

  const tooWide = document.querySelectorAll("html, .scroll");
  log("too_wide", Array.from(tooWide).filter((it) => it.scrollWidth > it.clientWidth + 1).length);
  const isCut = (text) => {
    const [own, frame] = [text, text.ownerSVGElement].map((it) => it.getBoundingClientRect());
    return own.left < frame.left - 1 || own.right > frame.right + 1 || own.top < frame.top - 1 || own.bottom > frame.bottom + 1;
  };
  log("cut_labels", Array.from(document.querySelectorAll("svg text")).filter(isCut).length);
  log("requests", performance.getEntriesByType("resource").length);
});
