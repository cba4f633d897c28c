const byId = (id) => document.getElementById(id);
const [mode, knob, size] = ["mode", "stop", "size"].map(byId);

function showRule() {
  const slider = sliders[mode.selectedIndex];
  const stop = slider.stops[knob.value];
  const place = stop.rules[size.selectedIndex];
  const limit = size.value ? ` --max-tests ${size.value}` : "";
  byId("value").textContent = stop.label;
  knob.setAttribute("aria-valuetext", stop.label);
  byId("command").textContent = `evohull export MODEL ${slider.option} ${stop.value}${limit}`;
  byId("no-rule").hidden = place !== null;
  for (const article of document.querySelectorAll("article")) {
    article.hidden = article.id !== `rule-${place}`;
  }
  for (const mark of document.querySelectorAll('[id^="mark-"]')) {
    mark.classList.toggle("chosen", mark.id === `mark-${place}`);
  }
}

function showMode() {
  const slider = sliders[mode.selectedIndex];
  knob.max = slider.stops.length - 1;
  knob.value = slider.start;
  showRule();
}

async function copySql(button) {
  const sql = button.closest("article").querySelector(".sql");
  try {
    await navigator.clipboard.writeText(sql.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(sql);
    button.textContent = "Press Ctrl-C";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

mode.addEventListener("change", showMode);
size.addEventListener("change", showRule);
knob.addEventListener("input", showRule);
for (const button of document.querySelectorAll("article button")) {
  button.addEventListener("click", () => copySql(button));
}
showMode();
