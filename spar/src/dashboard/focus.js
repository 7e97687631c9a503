// Tick several concepts to get one `spar focus` line for them all. The page is whole without this.
const rows = [...document.querySelectorAll("details[data-word]")];
const bar = Object.assign(document.createElement("code"), { className: "command focus-bar", hidden: true });
bar.setAttribute("aria-live", "polite");
document.body.append(bar);

for (const row of rows) {
  const tick = Object.assign(document.createElement("input"), { type: "checkbox" });
  tick.setAttribute("aria-label", `Focus on ${row.querySelector("bdi").textContent}`);
  tick.addEventListener("change", () => {
    const words = rows.filter((each) => each.querySelector("input").checked).map((each) => each.dataset.word);
    bar.textContent = `spar focus ${words.join(" ")}`;
    bar.hidden = words.length === 0;
  });
  row.querySelector("summary").append(tick);
}
