// Menus that fade the specifications of a curve that did not make the chosen choices.
for (const figure of document.querySelectorAll("[data-curve]")) {
  const { box: [left, right, top, bottom], estimates, clear, choices } = JSON.parse(figure.dataset.curve);
  const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
  const form = add(figure, "form", { className: "filter" });
  const picture = figure.querySelector(".picture");
  const every = [...estimates.keys()];
  const menus = [];

  function menu(name, options) {
    const select = add(add(form, "label", { textContent: `${name} ` }), "select");
    const all = [["any", every], ...options];
    for (const [text] of all) add(select, "option", { textContent: text });
    menus.push(() => new Set(all[select.selectedIndex][1]));
  }

  for (const [axis, options] of choices) {
    if (axis !== "Control") menu(axis, options);
    else for (const [name, at] of options) menu(name, [["in", at], ["out", every.filter((i) => !at.includes(i))]]);
  }
  const status = add(form, "output");

  function update() {
    const chosen = menus.map((places) => places());
    const kept = every.filter((i) => chosen.every((places) => places.has(i)));
    const step = (right - left) / every.length;
    picture.querySelectorAll(".veil").forEach((veil) => veil.remove());
    [...kept, every.length].forEach((end, place) => {
      const start = place ? kept[place - 1] + 1 : 0;
      if (end > start) add(picture, "span", { className: "veil" }).style.cssText =
        `left:${left + start * step}%;width:${(end - start) * step}%;top:${top}%;height:${bottom - top}%`;
    });
    status.textContent = `${kept.length} of the ${every.length} specifications drawn` + (kept.length
      ? `: estimates from ${estimates[kept[0]]} to ${estimates[kept.at(-1)]}; the interval excludes zero for ${kept.filter((i) => clear[i]).length}.`
      : ".");
  }

  form.addEventListener("change", update);
  update();
}
