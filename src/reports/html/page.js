// Draws the heat map, its filters and the details of a cell.
"use strict";
// Everything from the report goes in through textContent, so it stays text.
const report = JSON.parse(document.getElementById("data").textContent);
const MARKS = {
  skipped: "–",
  unverified: "?",
  pass: "✓",
  known: "~",
  fixed: "✗",
  fail: "✗",
  error: "✗",
  timeout: "✗",
  crash: "✗",
};
const SEVERITY = Object.keys(MARKS);
const ROWS_AT_ONCE = 400;
const byId = id => document.getElementById(id);

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(
    Object.assign(document.createElement(tag), { textContent: text, className }),
  );
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const cellOf = ({ target, denormal, isel, opt_level, wave, mattr }) =>
  [target, denormal, isel, opt_level >= 0 && `O${opt_level}`, wave && `wave${wave}`, mattr].filter(Boolean);
const tableOf = result => result.suite ?? (result.function ? result.file : "RUN lines");
const columnOf = result =>
  result.function
    ? cellOf(result).join("\n").replace("preserve-sign", "flush")
    : `#${result.run_line ?? 1}`;
const rowOf = result =>
  !result.function
    ? result.file
    : result.file.endsWith(".mlir")
      ? `${result.function}, ${result.shape}`
      : result.function;
// Under --strict and in a diff, a result may fail the run whatever its status is.
const lookOf = result => (result.blocking && MARKS[result.status] !== "✗" ? "fail" : result.status);
const rankOf = result => SEVERITY.indexOf(lookOf(result));
const worstOf = results => results.reduce((a, b) => (rankOf(b) > rankOf(a) ? b : a));

function labelOf(results) {
  const worst = worstOf(results);
  const forms = [...groupBy(results.find(result => result.forms)?.forms ?? [], form => form)];
  const text = forms
    .map(([form, all]) => (all.length > 1 ? `${all.length}×${form}` : form))
    .join("+");
  const unverified =
    worst.status === "pass" && results.some(result => result.status === "unverified") ? "?" : "";
  const label = text || (!worst.function && worst.target) || worst.status;
  return `${MARKS[lookOf(worst)]}${unverified} ${label}`;
}

function addSection(title, text, marked = []) {
  if (!text) return;
  add(byId("details"), "h3", title);
  const pre = add(byId("details"), "pre");
  for (const line of text.trimEnd().split("\n")) {
    add(pre, marked.some(instruction => line.includes(instruction)) ? "mark" : "span", line + "\n");
  }
}

function showDetails(results) {
  const details = byId("details");
  details.replaceChildren();
  add(details, "h2", `${rowOf(results[0])} in ${cellOf(results[0]).join("/")}`);
  const first = field => results.find(result => result[field])?.[field];
  for (const result of results) {
    const was =
      (result.previous ? ` (was ${result.previous})` : "") +
      (result.change === "forms" ? ", multiply-add forms changed" : "");
    addSection(
      `${result.check}: ${MARKS[lookOf(result)]} ${result.status}${was}`,
      result.message ?? "as expected",
    );
  }
  addSection("Source", report.listings?.[first("source")]);
  addSection("Attributes rewritten for this cell", first("rewritten")?.join("\n"));
  addSection("Rule", first("rule"));
  addSection("Assembly", report.listings?.[first("assembly")], first("instructions"));
  addSection("Diff", first("diff"));
  const witness = first("witness");
  addSection(
    "Witness",
    witness &&
      `inputs   ${witness.inputs.join(", ")}\ngot      ${witness.got}\n` +
        `allowed  ${witness.allowed.join(", ")}`,
  );
  addSection("Trace", first("trace")?.join("\n"));
  addSection("Ran", first("ran"));
  addSection("Command", first("command"));
}

function addRow(body, name, results, columns) {
  const row = add(body, "tr");
  add(row, "th", name);
  const cells = groupBy(results, columnOf);
  for (const column of columns) {
    const cell = add(row, "td");
    if (!cells.has(column)) continue;
    const button = add(
      cell,
      "button",
      labelOf(cells.get(column)),
      lookOf(worstOf(cells.get(column))),
    );
    button.title = worstOf(cells.get(column)).status;
    button.onclick = () => {
      document.querySelector(".chosen")?.classList.remove("chosen");
      button.classList.add("chosen");
      showDetails(cells.get(column));
    };
  }
}

function drawTable(name, results) {
  const status = byId("status").value;
  const rows = [...groupBy(results, rowOf)].filter(
    ([, row]) => !status || row.some(result => result.status === status),
  );
  if (rows.length === 0) return;
  add(byId("map"), "h2", name);
  const table = add(byId("map"), "table");
  const columns = [...new Set(results.map(columnOf))];
  const head = add(add(table, "thead"), "tr");
  for (const column of ["", ...columns]) add(head, "th", column);
  const body = add(table, "tbody");
  const more = add(byId("map"), "button");
  more.onclick = () => {
    for (const [rowName, row] of rows.splice(0, ROWS_AT_ONCE)) addRow(body, rowName, row, columns);
    Object.assign(more, {
      textContent: `Show more (${rows.length} rows left)`,
      hidden: rows.length === 0,
    });
  };
  more.onclick();
}

function draw() {
  const search = byId("search").value.toLowerCase();
  const isChosen = (result, field) => !byId(field).value || result[field] === byId(field).value;
  const isShown = result =>
    isChosen(result, "check") &&
    isChosen(result, "target") &&
    `${tableOf(result)} ${rowOf(result)}`.toLowerCase().includes(search);
  byId("map").replaceChildren();
  for (const [name, results] of groupBy(report.results.filter(isShown), tableOf))
    drawTable(name, results);
  if (!byId("map").hasChildNodes()) add(byId("map"), "p", "Nothing matches these filters.");
}

byId("toolchain").textContent = [report.baseline, report.toolchain]
  .filter(toolchain => toolchain?.version)
  .map(toolchain => `llc ${toolchain.version}`)
  .join(" → ");
byId("reason").textContent = report.reason ?? "";
for (const field of ["status", "check", "target"]) {
  for (const value of new Set(report.results.map(result => result[field]).filter(Boolean)))
    add(byId(field), "option", value);
}
for (const [status, results] of groupBy(report.results, result => result.status)) {
  add(byId("totals"), "span", `${MARKS[status]} ${results.length} ${status}`, status);
}
add(byId("totals"), "span", `${report.decided} of ${report.results.length} got a verdict`);
byId("filters").oninput = draw;
byId("filters").onsubmit = event => event.preventDefault();
draw();
document.querySelector("td .fail, td .crash, td .error, td .timeout, td .known")?.click();
