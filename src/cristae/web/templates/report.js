const { columns, rows, detailed, names } = JSON.parse(document.getElementById("data").textContent);
const PAGE = 20;
const HEADINGS = {
  id: "Id", length: "Length", prediction: "Prediction", p_mitochondrial: "Mitochondrial",
  p_outer_membrane: "Outer", p_intermembrane_space: "IMS", p_inner_membrane: "Inner", p_matrix: "Matrix",
  plausible: "Plausible", p_presequence: "Presequence", cleavage_site: "Site", notes: "Notes",
};
const SHORT = { outer_membrane: "outer", intermembrane_space: "IMS", inner_membrane: "inner", matrix: "matrix" };
const byId = (id) => document.getElementById(id);
const cell = (row, column) => rows[row][columns.indexOf(column)];
const isNumber = (column) => /^(p_|length|cleavage)/.test(column);
let order = rows.map((_, row) => row), matching = order, page = 0;

function display(column, text) {
  if (column.startsWith("p_")) return text && Number(text).toFixed(2);
  if (column === "prediction") return names[text];
  if (column === "plausible") return text.split(";").map((place) => SHORT[place]).join(", ");
  return text.replace(/^'(?=[-=+@])/, ""); // the apostrophe is for spreadsheets
}

function draw() {
  const body = byId("proteins").tBodies[0];
  body.replaceChildren();
  for (const row of matching.slice(page * PAGE, (page + 1) * PAGE)) {
    const line = body.insertRow();
    for (const column of columns) {
      let holder = line.insertCell();
      if (column === "id" && detailed.includes(row)) {
        holder = holder.appendChild(Object.assign(document.createElement("a"), { href: `#protein-${row}` }));
      }
      holder.textContent = display(column, cell(row, column));
    }
  }
  const last = Math.min((page + 1) * PAGE, matching.length);
  byId("shown").textContent = last ? `${page * PAGE + 1}–${last} of ${matching.length}` : "No rows match";
  byId("previous").disabled = page === 0;
  byId("next").disabled = last === matching.length;
  byId("previous").hidden = byId("next").hidden = matching.length <= PAGE;
}

function filter() {
  const words = byId("search").value.trim().toLowerCase(), place = byId("place").value;
  matching = order.filter((row) => (!place || cell(row, "prediction") === place)
    && `${cell(row, "id")} ${cell(row, "notes")}`.toLowerCase().includes(words));
  page = 0;
  draw();
}

function sortBy(column, heading) {
  const descending = heading.ariaSort ? heading.ariaSort === "ascending" : isNumber(column);
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = descending ? "descending" : "ascending";
  const compare = isNumber(column) ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  order.sort((first, second) => {
    const a = cell(first, column), b = cell(second, column);
    return (a === "") - (b === "") || (descending ? compare(b, a) : compare(a, b)); // blanks last
  });
  filter();
}

function save(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

const headings = byId("proteins").tHead.insertRow();
for (const column of columns) {
  const heading = headings.appendChild(document.createElement("th"));
  heading.append(Object.assign(document.createElement("button"), {
    textContent: HEADINGS[column], onclick: () => sortBy(column, heading),
  }));
}
byId("search").oninput = byId("place").onchange = filter;
byId("previous").onclick = () => { page -= 1; draw(); };
byId("next").onclick = () => { page += 1; draw(); };
byId("download").onclick = () => {
  const quoted = (text) => (text.includes('"') ? `"${text.replaceAll('"', '""')}"` : text);
  const lines = [columns, ...matching.map((row) => rows[row])].map((cells) => cells.map(quoted).join("\t") + "\n");
  save("predictions.tsv", "text/tab-separated-values", lines.join(""));
};
for (const button of document.querySelectorAll("[data-svg]")) {
  button.onclick = () => save(`${button.dataset.svg}.svg`, "image/svg+xml",
    new XMLSerializer().serializeToString(button.parentNode.querySelector("svg")));
}
draw();
