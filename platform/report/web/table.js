
// This table sorts, filters and shows one page at a time, so that its length costs nothing.
// A column has a `name`, a `value(row)` to sort by, and perhaps a `format(value)` for numbers.
class Table {
  static pageRows = 20;

  constructor(parent, columns, { pick, searched = () => "", extras = [] } = {}) {
    Object.assign(this, { columns, pick, searched, rows: [], page: 0, sorted: null, descending: false, chosen: null });
    this.filter = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter" });
    this.filter.oninput = () => this.arrange();
    this.count = element("span");
    this.previous = button("Previous", () => this.turnTo(this.page - 1));
    this.next = button("Next", () => this.turnTo(this.page + 1));
    this.headings = columns.map(column =>
      element("th", { className: column.format ? "n" : "" }, button(column.name, () => this.sortBy(column))));
    this.body = element("tbody");
    const table = element("table", {}, element("thead", {}, element("tr", {}, ...this.headings)), this.body);
    parent.append(controls(this.filter, ...extras, this.previous, this.next, this.count),
      element("div", { className: "scrolls" }, table));
  }

  show(rows) {
    this.rows = rows;
    this.arrange();
  }

  // Marks a row, and turns to its page. A filter that hides it is cleared.
  choose(row) {
    this.chosen = row;
    if (this.rows.includes(row) && !this.shown.includes(row)) {
      this.filter.value = "";
      this.arrange();
    }
    this.turnTo(Math.max(0, Math.floor(this.shown.indexOf(row) / Table.pageRows)));
  }

  sortBy(column) {
    this.descending = this.sorted === column ? !this.descending : Boolean(column.format);
    this.sorted = column;
    this.headings.forEach((heading, i) => {
      heading.ariaSort = this.columns[i] !== column ? null : this.descending ? "descending" : "ascending";
    });
    this.arrange();
  }

  arrange() {
    const wanted = this.filter.value.trim().toLowerCase();
    const text = row => [this.searched(row), ...this.columns.map(column => column.value(row))].join("\n");
    this.shown = this.rows.filter(row => !wanted || text(row).toLowerCase().includes(wanted));
    if (this.sorted) {
      const { value, format } = this.sorted;
      const collator = new Intl.Collator("en", { numeric: true });
      const order = format
        ? (a, b) => (value(a) ?? -Number.MAX_VALUE) - (value(b) ?? -Number.MAX_VALUE)
        : (a, b) => collator.compare(value(a) ?? "", value(b) ?? "");
      this.shown.sort(this.descending ? (a, b) => order(b, a) : order);
    }
    this.turnTo(0);
  }

  turnTo(page) {
    this.page = page;
    const first = page * Table.pageRows;
    const rows = this.shown.slice(first, first + Table.pageRows);
    this.body.replaceChildren(...rows.map(row => this.line(row)));
    this.previous.disabled = page === 0;
    this.next.disabled = first + rows.length >= this.shown.length;
    this.previous.hidden = this.next.hidden = this.shown.length <= Table.pageRows;
    this.count.textContent =
      rows.length === 0 ? "no rows" : `${number(first + 1)} to ${number(first + rows.length)} of ${number(this.shown.length)}`;
  }

  line(row) {
    const cells = this.columns.map(({ value, format }) => {
      const content = value(row) ?? "";
      if (format) return element("td", { className: "n" }, content === "" ? "" : format(content));
      return element("td", { title: content }, abridged(String(content)));
    });
    const made = element("tr", { className: row === this.chosen ? "chosen" : "" }, ...cells);
    if (this.pick) {
      made.tabIndex = 0;
      made.onclick = () => this.pick(row);
      made.onkeydown = event => {
        if (event.key === "Enter") this.pick(row);
      };
    }
    return made;
  }
}
