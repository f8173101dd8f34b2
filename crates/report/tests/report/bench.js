// Appended to a page with plates. It works through the first as a technician would, and logs what it finds.
addEventListener("load", () => {
  const log = (name, value) => console.log(`probe ${name}=${value};`);
  const [sheet, find] = [document.querySelector(".sheet"), document.querySelector(".filter select")];
  const one = (selector) => sheet.querySelector(selector);
  const all = (selector) => Array.from(sheet.querySelectorAll(selector));
  const title = () => one(".viewer h4").textContent;
  const press = (key) => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  log("opens", title());

  one('.plate [value="B2"]').click();
  log("chosen", title());
  log("row", one(".list [aria-current]").dataset.spots);
  // Where the sticks stand. A simulated spectrum is its own reference.
  const feet = (style) => one(`.viewer path.${style}`).getAttribute("d").match(/M[\d.]+/g);
  const boxes = ["measured", "reference"].map((style) => one(`.viewer path.${style}`).getBBox());
  log("mirrored", `${feet("measured")}` === `${feet("reference")}` && boxes[0].y + boxes[0].height === boxes[1].y);
  log("marked", all(".viewer circle").filter((it) => feet("measured").includes(`M${it.getAttribute("cx")}`)).length);

  one('.plate [value="B2"]').focus();
  const visited = ["ArrowRight", "ArrowDown", "ArrowLeft", "ArrowUp", "Home", "ArrowUp"].map((key) => {
    press(key);
    return title().startsWith(`${document.activeElement.value} `) ? document.activeElement.value : "lost";
  });
  log("keys", visited);
  log("stops", all(".plate button, td button").filter((it) => it.tabIndex === 0).length);

  one(".list td button").focus();
  press("ArrowDown");
  document.activeElement.click();
  log("opened", one(".opened:has(svg)").previousElementSibling.dataset.spots);
  log("fits", document.documentElement.scrollWidth <= document.documentElement.clientWidth);

  const choose = (value) => Object.assign(find, { value }).dispatchEvent(new Event("input", { bubbles: true }));
  choose("again");
  const shown = all("tr[data-id]").filter((it) => it.offsetHeight > 0).map((it) => it.dataset.spots);
  log("again", shown.slice(0, 3));
  log("lit", `${shown}` === `${all(".plate button:not(.dim)").map((it) => it.value)}`);
  choose("");
});
