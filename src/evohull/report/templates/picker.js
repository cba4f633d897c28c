const byId = (id) => document.getElementById(id);
const [mode, typed, knob, prevalence, size] = ["mode", "value", "stop", "prevalence", "size"].map(byId);
const SLACK = 1e-12;
// The one record of the choice. The controls, the rule and the address all follow it.
let choice;

const isCost = () => choice.by === "cost_fn";
const tidy = (number) => Number(number.toPrecision(10));
const percent = (share) => `${Number((100 * share).toPrecision(3))}%`;
const shown = (value) => (isCost() ? `${tidy(value)}×` : `${tidy(100 * value)}%`);

function figuresOf(name) {
  const [fpr, tpr, caseFpr = fpr, caseTpr = tpr] = data.rules[name].shares;
  const [byWeight, byCase] = data.prevalences;
  const caseShare = choice.prevalence ?? byCase;
  const positive = (caseShare * byWeight) / byCase;
  const share = positive / (positive + ((1 - caseShare) * (1 - byWeight)) / (1 - byCase));
  const flagged = share * tpr + (1 - share) * fpr;
  return {
    max_fpr: fpr,
    min_recall: tpr,
    min_precision: flagged && (share * tpr) / flagged,
    max_alert_rate: caseShare * caseTpr + (1 - caseShare) * caseFpr,
    costAt: (miss) => ((1 - share) * fpr + miss * share * (1 - tpr)) / (1 + miss),
  };
}

function offered() {
  return data.modes[choice.by].rules.filter((name) => data.rules[name].tests <= (choice.tests ?? Infinity));
}

function ruleAt(value) {
  if (isCost()) {
    const cost = (name) => figuresOf(name).costAt(value);
    return offered().reduce((best, name) => (cost(name) < cost(best) - SLACK ? name : best));
  }
  const sign = choice.by.startsWith("max") ? 1 : -1;
  return offered().find((name) => sign * (figuresOf(name)[choice.by] - value) <= SLACK);
}

function nearestStop(value, isWanted = () => true) {
  const distance = (stop) => Math.abs(Math.log(stop / Math.max(value, 1e-9)));
  return data.modes[choice.by].stops.filter(isWanted).sort((a, b) => distance(a) - distance(b))[0];
}

function nearestUsefulStop(value) {
  return nearestStop(value, (stop) => data.rules[ruleAt(stop)]?.trivial === false);
}

function nearestBudget() {
  const figures = offered().map((name) => 1e4 * figuresOf(name)[choice.by]);
  const isCeiling = choice.by.startsWith("max");
  return (isCeiling ? Math.ceil(Math.min(...figures)) : Math.floor(Math.max(...figures))) / 1e4;
}

// The rule to show, the options that give it, and what to say if it is not what was asked for.
function outcome() {
  if (choice.by === "given") return { name: data.given.rule, options: data.given.options, remark: "" };
  let [value, remark] = [choice.value, ""];
  if (!ruleAt(value)) {
    value = nearestBudget();
    remark = `Nothing meets ${shown(choice.value)}. This is for the nearest that can be met, ${shown(value)}.`;
  } else if (data.rules[ruleAt(value)].trivial && nearestUsefulStop(value)) {
    remark = `Here it is best to treat all cases alike. The nearest value that gives a rule is ${shown(nearestUsefulStop(value))}.`;
  }
  const name = ruleAt(value);
  const options = data.byNumber
    ? [`--rule ${name.split("-")[1]}`]
    : [
        `--${choice.by.replaceAll("_", "-")} ${tidy(value)}`,
        choice.prevalence && `--prevalence ${tidy(choice.prevalence)}`,
        choice.tests && `--max-tests ${choice.tests}`,
      ];
  return { name, options: [...options, data.always].filter(Boolean).join(" "), remark };
}

function showRule() {
  const { name, options, remark } = outcome();
  const figures = figuresOf(name);
  byId("command").textContent = `${data.command} ${options}`;
  byId("remark").textContent = remark;
  byId("own-prevalence").hidden = choice.prevalence !== null;
  byId("at-prevalence").textContent = choice.prevalence
    ? `The choice assumes a prevalence of ${tidy(100 * choice.prevalence)}%, where precision${data.byWeight} would be ` +
      `${percent(figures.min_precision)} and ${percent(figures.max_alert_rate)} of cases flagged. ` +
      "The tables are at their own rows' prevalence."
    : "";
  byId("asked").textContent =
    choice.by === "given" ? options : `${mode.selectedOptions[0].text}: ${shown(choice.value)}`;
  for (const article of document.querySelectorAll("article")) {
    article.hidden = article.dataset.rule !== name;
  }
  for (const mark of document.querySelectorAll('[id^="mark-"]')) {
    mark.style.display = mark.id === `mark-${name}` ? "inline" : "none";
  }
}

function showControls(untouched) {
  const stops = data.modes[choice.by]?.stops;
  const set = (control, value) => control === untouched || (control.value = value);
  mode.value = choice.by;
  size.value = choice.tests ?? "";
  set(prevalence, choice.prevalence ? tidy(100 * choice.prevalence) : "");
  for (const control of [typed, knob, prevalence, size]) control.disabled = !stops;
  byId("unit").textContent = isCost() ? "×" : "%";
  set(typed, stops ? tidy(choice.value * (isCost() ? 1 : 100)) : "");
  if (stops) {
    knob.max = stops.length - 1;
    knob.value = stops.indexOf(nearestStop(choice.value));
    knob.setAttribute("aria-valuetext", shown(choice.value));
  }
}

function isSound({ by, value, prevalence, tests }) {
  const isValue = Number.isFinite(value) && value >= 0 && (by === "cost_fn" || value <= 1);
  return (
    [...mode.options].some((option) => option.value === by) &&
    (by === "given" || isValue) &&
    (prevalence === null || (prevalence > 0 && prevalence < 1)) &&
    [...size.options].some((option) => option.value === String(tests ?? ""))
  );
}

function change(changes, control) {
  const wanted = { ...choice, ...changes };
  control?.setAttribute("aria-invalid", !isSound(wanted));
  if (!isSound(wanted)) {
    byId("remark").textContent = "That value cannot be used, so this is still the last choice.";
    return;
  }
  choice = wanted;
  showControls(control);
  showRule();
  const known = Object.entries(choice).filter(([, value]) => value !== null);
  history.replaceState(null, "", `#${new URLSearchParams(known)}`);
}

function changeMode() {
  if (mode.value === "given") return change(data.opening);
  choice = { ...choice, by: mode.value };
  const start = data.modes[choice.by].start;
  change({ value: nearestUsefulStop(start) ?? start });
}

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const [value, prevalence, tests] = ["value", "prevalence", "tests"].map((name) =>
    given.get(name) ? Number(given.get(name)) : null,
  );
  const asked = { by: given.get("by"), value, prevalence, tests };
  choice = isSound(asked) ? asked : data.opening;
  showControls();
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

mode.addEventListener("change", changeMode);
size.addEventListener("change", () => change({ tests: Number(size.value) || null }));
knob.addEventListener("input", () => change({ value: data.modes[choice.by].stops[knob.value] }));
typed.addEventListener("input", () => change({ value: tidy(typed.valueAsNumber / (isCost() ? 1 : 100)) }, typed));
prevalence.addEventListener("input", () =>
  change({ prevalence: prevalence.value ? tidy(prevalence.valueAsNumber / 100) : null }, prevalence),
);
for (const control of [typed, prevalence]) {
  // What was left half typed gives way to the choice in force.
  control.addEventListener("blur", () => (control.removeAttribute("aria-invalid"), showControls(), showRule()));
}
for (const button of document.querySelectorAll("article button")) {
  button.addEventListener("click", () => copySql(button));
}
// After Back, a browser puts old values in the controls just before pageshow.
for (const event of ["pageshow", "hashchange"]) addEventListener(event, readAddress);
document.body.classList.add("scripted");
readAddress();
