// Tick several concepts to get one `spar focus` line for them all. The page is whole without this.
/* global document */
const ticks = [...document.querySelectorAll("details[data-word]")].map((row) => {
  const tick = Object.assign(document.createElement("input"), { type: "checkbox" });
  tick.value = row.getAttribute("data-word") ?? "";
  tick.setAttribute("aria-label", `Focus on ${row.querySelector("bdi")?.textContent}`);
  row.querySelector("summary")?.append(tick);
  return tick;
});

const bar = Object.assign(document.createElement("code"), { className: "command focus-bar", hidden: true });
bar.setAttribute("aria-live", "polite");
document.body.append(bar);

document.addEventListener("change", () => {
  const words = ticks.filter((tick) => tick.checked).map((tick) => tick.value);
  bar.textContent = `spar focus ${words.join(" ")}`;
  bar.hidden = words.length === 0;
});
