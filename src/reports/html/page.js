// Draws the failures, the heat map, its filters and the details of a cell.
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
const FAILURES_OF_A_CAUSE = 12;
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
const columnOf = result => (result.function ? cellOf(result).join("/") : `#${result.run_line ?? 1}`);
const rowOf = result =>
  !result.function
    ? result.file
    : result.file.endsWith(".mlir")
      ? `${result.function}, ${result.shape}`
      : result.demangled
        ? `${result.demangled}:${result.line ?? result.function}`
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
  const isOpen = result => result.status === "unverified" || result.gaps;
  const unverified = worst.status === "pass" && results.some(isOpen) ? "?" : "";
  const label = text || (!worst.function && worst.target) || worst.status;
  return `${MARKS[lookOf(worst)]}${unverified} ${label}`;
}

function addSection(parent, title, text, isMarked = () => false) {
  if (!text) return;
  add(parent, "h3", title);
  const pre = add(parent, "pre");
  for (const line of text.trimEnd().split("\n")) {
    add(pre, isMarked(line) ? "mark" : "span", line + "\n");
  }
}

// Old and new, with the lines marked that the other lacks.
function addListings(parent, previous, current) {
  const sides = add(parent, "div", "", "sides");
  const linesOf = text => new Set(text.split("\n"));
  for (const [title, text, other] of [["Before", previous, current], ["After", current, previous]]) {
    const others = linesOf(other);
    addSection(add(sides, "section"), title, text, line => !others.has(line));
  }
}

const costsOf = resources =>
  Object.entries(resources ?? {})
    .map(([name, [was, is]]) => `${name.padEnd(10)} ${was === is ? is : `${was} → ${is}`}`)
    .join("\n");

const headlineOf = ({ kind, file, line, message }) =>
  `${kind}${line ? ` at ${file ?? "line"}:${line}` : ""}: ${message}`;
const faultOf = fault => [headlineOf(fault), fault.hint, fault.command].filter(Boolean).join("\n");

// The verdicts and the witness, the source, and the assembly stand side by side.
function showDetails(button, results) {
  document.querySelector(".chosen")?.classList.remove("chosen");
  button.classList.add("chosen");
  const details = byId("details");
  details.replaceChildren();
  add(details, "h2", `${rowOf(results[0])} in ${cellOf(results[0]).join("/")}`);
  const [verdicts, source, assembly] = [0, 1, 2].map(() => add(details, "section"));
  const first = field => results.find(result => result[field])?.[field];
  for (const result of results.toSorted((a, b) => rankOf(b) - rankOf(a))) {
    const was =
      (result.previous ? ` (was ${result.previous})` : "") +
      (result.change === "forms" ? ", multiply-add forms changed" : "");
    const title = `${result.check}: ${MARKS[lookOf(result)]} ${result.status}${was}`;
    addSection(verdicts, title, result.message ?? "as expected");
  }
  const witness = first("witness");
  addSection(
    verdicts,
    "Witness",
    witness &&
      `inputs   ${witness.inputs.join(", ")}\ngot      ${witness.got}\n` +
        `allowed  ${witness.allowed.join(", ")}`,
  );
  addSection(verdicts, "Faults of the kernel", first("faults")?.map(faultOf).join("\n\n"));
  addSection(verdicts, "Command", first("command"));
  addSection(source, "Source", report.listings?.[first("source")]);
  addSection(source, "Attributes rewritten for this cell", first("rewritten")?.join("\n"));
  addSection(source, "Rule", first("rule"));
  addSection(source, "Ran", first("ran"));
  addSection(source, "Resources", costsOf(first("resources")));
  const [previous, current] = ["previous_assembly", "assembly"].map(it => report.listings?.[first(it)]);
  const isOfForm = line => first("instructions")?.some(instruction => line.includes(instruction));
  if (previous && current) addListings(details, previous, current);
  else addSection(assembly, "Assembly", current, isOfForm);
  addSection(assembly, "Diff", first("diff"));
  addSection(assembly, "Trace", first("trace")?.join("\n"));
}

const placeOf = result => [tableOf(result), rowOf(result), columnOf(result)].join("\n");
const resultsAt = groupBy(report.results, placeOf);
const causeOf = result =>
  result.cause ?? (result.message ?? result.status).split("\n")[0].slice(0, 160);

// Wrong values come first, and then the causes with the most results.
function drawFailures(results) {
  const failures = results.filter(result => MARKS[lookOf(result)] === "✗");
  if (failures.length === 0) return;
  add(byId("map"), "h2", "Failures, by cause");
  const weightOf = ([, group]) => group.length + (group[0].cause ? failures.length : 0);
  const doubtOf = ([, group]) =>
    Math.min(...new Set(group.map(result => ({ assumed: 1, disputed: 2 })[result.certainty] ?? 0)));
  const causes = [...groupBy(failures, causeOf)]
    .sort((a, b) => doubtOf(a) - doubtOf(b) || weightOf(b) - weightOf(a));
  drawGroups(causes, "cause");
}

function drawGaps(results) {
  const passes = results.filter(result => result.gaps);
  if (passes.length === 0) return;
  add(byId("map"), "h2", "Passed, with gaps");
  const gapsOf = ({ file, gaps: [first, ...others] }) =>
    `${file}, line ${first.line}: ${first.message}` +
    (others.length > 0 ? `, and ${others.length} more` : "");
  drawGroups([...groupBy(passes, gapsOf)], "cause gaps");
}

// A failure shows its own.
function drawFaults(results) {
  const faulty = results.filter(result => result.faults && MARKS[lookOf(result)] !== "✗");
  if (faulty.length === 0) return;
  add(byId("map"), "h2", "Kernels at fault in some launches");
  add(byId("map"), "p", "These launches were drawn, and a host may never make them, so they fail nothing.");
  drawGroups([...groupBy(faulty, result => headlineOf(result.faults[0]))], "cause gaps");
}

function drawGroups(groups, className) {
  for (const [index, [title, group]] of groups.slice(0, ROWS_AT_ONCE).entries()) {
    const entry = Object.assign(add(byId("map"), "details", "", className), { open: index < 3 });
    add(entry, "summary", `${title} (${group.length})`);
    for (const result of group.slice(0, FAILURES_OF_A_CAUSE)) {
      const button = add(entry, "button", `${rowOf(result)} ${columnOf(result)}`);
      button.onclick = () => showDetails(button, resultsAt.get(placeOf(result)));
    }
    const rest = group.length - FAILURES_OF_A_CAUSE;
    if (rest > 0) add(entry, "span", `and ${rest} more below`);
  }
}

// One row of headings for each part of the columns' names. Equal neighbours are joined.
function addHeadings(head, columns) {
  const parts = columns.map(column => column.split("/"));
  for (let depth = 0; parts.some(column => column.length > depth); depth++) {
    const row = add(head, "tr");
    add(row, "th");
    const upTo = index => parts[index]?.slice(0, depth + 1).join();
    parts.forEach((column, index) => {
      if (upTo(index) === upTo(index - 1)) row.lastChild.colSpan += 1;
      else add(row, "th", column[depth]);
    });
  }
}

function addRow(body, name, results, columns) {
  const row = add(body, "tr");
  add(row, "th", name).title = name;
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
    button.title = `${worstOf(cells.get(column)).status}: ${button.textContent}`;
    button.onclick = () => showDetails(button, cells.get(column));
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
  table.style.setProperty("--columns", columns.length);
  addHeadings(add(table, "thead"), columns);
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
  const shown = report.results.filter(isShown);
  drawFailures(shown.filter(result => isChosen(result, "status")));
  drawGaps(shown.filter(result => isChosen(result, "status")));
  drawFaults(shown.filter(result => isChosen(result, "status")));
  for (const [name, results] of groupBy(shown, tableOf)) drawTable(name, results);
  if (!byId("map").hasChildNodes()) add(byId("map"), "p", "Nothing matches these filters.");
}

byId("toolchain").textContent = [report.baseline, report.toolchain]
  .filter(toolchain => toolchain?.version)
  .map(toolchain => ["llc", toolchain.version, ...(toolchain.llc_args ?? [])].join(" "))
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
document.querySelector(".cause button, td .known")?.click();
