#include "dlavp/support/table.h"

#include <csv.h>
#include <fmt/core.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <cctype>

#include "dlavp/support/text.h"

namespace dlavp {
namespace {

std::size_t display_width(const std::string& text) { return utf8::distance(text.begin(), text.end()); }

std::string csv_cell(std::string cell) {
    // A spreadsheet would run these as formulas.
    if (trim(cell).find_first_of("=+-@") == 0 && !parse_number(cell)) cell.insert(0, "'");
    if (cell.find_first_of(",;\"\n\r\t") == std::string::npos) return cell;
    std::string quoted(2 * cell.size() + 2, '\0');
    quoted.resize(csv_write(quoted.data(), quoted.size(), cell.data(), cell.size()));
    return quoted;
}

}  // namespace

std::string printable(std::string_view text) {
    std::string valid;
    utf8::replace_invalid(text.begin(), text.end(), std::back_inserter(valid));
    std::ranges::replace_if(
        valid, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, ' ');
    return valid;
}

std::string escape_markup(std::string_view text) {
    std::string escaped;
    for (const char letter : printable(text)) {
        const bool special = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
        escaped += special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
    }
    return escaped;
}

std::string escape_markdown(std::string_view text) {
    std::string escaped;
    for (const char letter : printable(text)) {
        if (std::string_view("\\`*[]|#~!").find(letter) != std::string_view::npos) escaped += '\\';
        escaped += letter == '<' ? "&lt;" : letter == '&' ? "&amp;" : std::string(1, letter);
    }
    return escaped;
}

void Table::add(std::vector<std::string> row) {
    row.resize(rows_.front().size());
    rows_.push_back(std::move(row));
}

bool Table::holds_numbers(std::size_t column) const {
    return std::all_of(rows_.begin() + 1, rows_.end(), [&](const std::vector<std::string>& row) {
        return row[column].empty() || row[column].find_first_of("0123456789+-") == 0;
    });
}

std::string Table::text() const {
    std::vector<std::string> lines(rows_.size());
    for (std::size_t column = 0; column < rows_.front().size(); ++column) {
        std::size_t width = 0;
        for (const auto& row : rows_) width = std::max(width, display_width(printable(row[column])));
        const bool right = holds_numbers(column);
        for (std::size_t i = 0; i < rows_.size(); ++i) {
            const std::string cell = printable(rows_[i][column]);
            const std::string gap(width - display_width(cell), ' ');
            lines[i] += (right ? gap + cell : cell + gap) + "  ";
        }
    }
    for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
    return join(lines, "\n") + "\n";
}

std::string Table::markdown() const {
    std::string text;
    for (const auto& row : rows_) {
        for (const std::string& cell : row) text += "| " + escape_markdown(cell) + " ";
        text += "|\n";
        if (&row != &rows_.front()) continue;
        for (std::size_t column = 0; column < row.size(); ++column) text += holds_numbers(column) ? "|--:" : "|---";
        text += "|\n";
    }
    return text;
}

std::string Table::csv() const {
    std::string text;
    for (std::vector<std::string> row : rows_) {
        std::ranges::transform(row, row.begin(), csv_cell);
        text += join(row, ",") + "\n";
    }
    return text;
}

std::string Table::html() const {
    std::vector<const char*> classes;
    for (std::size_t i = 0; i < rows_.front().size(); ++i) classes.push_back(holds_numbers(i) ? " class=n" : "");
    std::string text = "<table>\n";
    for (const auto& row : rows_) {
        text += "<tr>";
        for (std::size_t i = 0; i < row.size(); ++i) {
            text += fmt::format("<{0}{1}>{2}</{0}>", &row == &rows_.front() ? "th" : "td", classes[i],
                                escape_markup(row[i]));
        }
        text += "</tr>\n";
    }
    return text + "</table>\n";
}

}  // namespace dlavp
