// A row's spectrum above its class's reference, with the peaks that mattered.
function drawMirror(row, width) {
  const own = row.querySelector("template");
  if (!own) return make("small", "", "This page has no spectrum for it.");
  const list = row.closest(".worklist");
  const { axis, levels, target } = list.dataset;
  const reference = list.querySelector(`[data-reference="${own.dataset.class}"]`).dataset;
  const name = target ? `${reference.className} (${target})` : reference.className;
  const peaks = Array.from(own.content.cloneNode(true).children);

  // The plot ends soon after the last peak that is marked, or a sixth as tall as the tallest.
  const lastTall = (trace) => Array.from(trace).findLastIndex((letter) => levels.indexOf(letter) >= levels.length / 6);
  const last = Math.max(lastTall(own.dataset.trace), lastTall(reference.trace), ...peaks.map((peak) => peak.dataset.place));
  const all = own.dataset.trace.length;
  const places = reference.trace ? Math.min(all, Math.ceil(1.15 * Math.max(last, all / 4))) : all;
  const from = Number(list.dataset.from);
  const to = from + ((list.dataset.to - from) * places) / all;

  const [top, reach, margin] = [30, 100, 8];
  const [middle, bottom] = [top + reach, top + (reference.trace ? 2 : 1) * reach];
  const across = (share) => margin + share * (width - 2 * margin);
  const x = (place) => across((place + 0.5) / places);
  const height = (letter) => (reach * levels.indexOf(letter)) / (levels.length - 1);
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const add = (tag, attributes, text = "") => {
    const element = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    element.textContent = text;
  };
  const sticks = (trace, sign, stroke) => {
    const d = Array.from(trace.slice(0, places), (letter, place) => (height(letter) ? `M${x(place)} ${middle}v${sign * height(letter)}` : ""));
    add("path", { class: sign < 0 ? "measured" : "reference", d: d.join(""), stroke, "stroke-width": Math.max(1.2, width / places) });
  };
  svg.setAttribute("viewBox", `0 0 ${width} ${bottom + 34}`);
  svg.setAttribute("role", "img");
  svg.setAttribute("aria-label", reference.trace ? `The spectrum, above the reference of ${name}` : "The spectrum");

  const rough = ((to - from) * 60) / width;
  const step = [1, 2, 5, 10].map((it) => it * 10 ** Math.floor(Math.log10(Math.max(1, rough)))).find((it) => it >= rough);
  for (let tick = Math.ceil(from / step) * step; tick <= to; tick += step) {
    const at = across((tick - from) / (to - from));
    add("path", { d: `M${at} ${top}V${bottom + 3}`, stroke: "#e8ebee" });
    add("text", { x: Math.min(Math.max(at, 20), width - 20), y: bottom + 16, "text-anchor": "middle" }, tick);
  }
  add("text", { x: width / 2, y: bottom + 30, "text-anchor": "middle" }, axis);
  add("path", { d: `M${margin} ${middle}H${width - margin}`, stroke: "#969ea6" });
  sticks(own.dataset.trace, -1, "#1d2730");
  if (reference.trace) {
    sticks(reference.trace, 1, "#4f8f7b");
    add("text", { x: width - margin, y: top + 12, "text-anchor": "end" }, "Measured");
    add("text", { x: width - margin, y: bottom - 6, "text-anchor": "end" }, "Reference");
  }

  // Numbers are pushed apart to the right, and then back from the edge.
  const marks = peaks.map((peak, rank) => ({ rank, style: peak.className, place: Number(peak.dataset.place) }));
  marks.sort((a, b) => a.place - b.place);
  marks.forEach((mark, index) => (mark.x = Math.max(x(mark.place), (marks[index - 1]?.x ?? -margin) + 14)));
  marks.reduceRight((limit, mark) => (mark.x = Math.min(mark.x, limit)) - 14, width - margin);
  for (const mark of marks) {
    const [foot, y] = [x(mark.place), middle - height(own.dataset.trace[mark.place])];
    add("path", { class: mark.style, d: `M${foot} ${y}V${top - 3}L${mark.x} 15`, fill: "none", "stroke-dasharray": "2 3" });
    add("circle", { class: mark.style, cx: foot, cy: y, r: 3, fill: "#fff", "stroke-width": 2 });
    add("text", { class: "rank", x: mark.x, y: 12, "text-anchor": "middle" }, mark.rank + 1);
  }

  const caption = [
    "pooled" in own.dataset ? "The mean of the pooled spectra." : "",
    reference.trace ? `Below the line: the usual peaks of ${name}.` : `The model has no reference for ${name}.`,
    peaks.length ? "Numbered: the peaks that counted most for or against it. They are associations, not mechanisms." : "For the peaks that mattered, run ferulic explain.",
    "doubtful" in own.dataset ? "That class is only the likeliest: do not report it." : "",
  ];
  return make("figure", "mirror", svg, make("ol", "", ...peaks), make("figcaption", "", caption.join(" ")));
}
