#include "dlavp/platform/data/label_table.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>

#include "dlavp/platform/data/image_index.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

bool holds_data(const CsvRow& row) {
    return std::ranges::any_of(row.cells,
                               [](const std::string& cell) { return parse_number(cell) || is_image_name(cell); });
}

/// Cuts the rows of a list such as "my cat.png 7" or "7 my cat.png" in two, so that a name keeps its own spaces.
void split_at_spaces(std::vector<CsvRow>& rows) {
    constexpr const char* spaces = " \t";
    if (rows.empty() || rows.back().cells.size() != 1) return;
    const std::string last = rows.back().cells.front();
    if (last.find_first_of(spaces) == std::string::npos) return;
    const bool class_last = parse_number(last.substr(last.find_last_of(spaces) + 1)).has_value();
    for (CsvRow& row : rows) {
        const std::string line = join(row.cells, ",");
        const std::size_t cut = class_last ? line.find_last_of(spaces) : line.find_first_of(spaces);
        if (cut == std::string::npos) continue;
        row.cells = {std::string(trim(line.substr(0, cut))), std::string(trim(line.substr(cut)))};
    }
}

}  // namespace

std::optional<std::int64_t> as_class(std::optional<double> value) {
    if (!value || *value < 0 || *value > 1e7 || *value != std::floor(*value)) return std::nullopt;
    return static_cast<std::int64_t>(*value);
}

LabelTable::LabelTable(const std::string& path) : path_(path), rows_(read_csv(path)) {
    split_at_spaces(rows_);
    // Titles and the header come before the first row that has a number or names an image.
    const auto first = std::ranges::find_if(rows_, holds_data);
    if (first == rows_.end()) refuse(path, "no row has a class; classes are whole numbers from 0");
    if (first != rows_.begin()) header_ = (first - 1)->cells;
    rows_.erase(rows_.begin(), first);
    class_column_ = find_class_column();
}

std::string LabelTable::place(const CsvRow& row) const { return fmt::format("{}:{}", path_, row.line); }

std::vector<std::string> LabelTable::column(std::size_t index) const {
    std::vector<std::string> cells;
    cells.reserve(rows_.size());
    for (const CsvRow& row : rows_) cells.push_back(index < row.cells.size() ? row.cells[index] : "");
    return cells;
}

std::size_t LabelTable::find_class_column() const {
    const std::vector<std::string>& cells = rows_.front().cells;
    std::vector<std::size_t> numeric;
    for (std::size_t i = 0; i < cells.size(); ++i) {
        if (!parse_number(cells[i])) continue;
        const std::string title = i < header_.size() ? lower_case(header_[i]) : "none";
        if (title == "class" || title == "label" || title == "target") return i;
        // pandas gives its index no title.
        const bool numbers_rows = cells.size() > 1 && (title == "id" || title == "index" || title.empty());
        if (!numbers_rows) numeric.push_back(i);
    }
    if (numeric.empty()) refuse(place(rows_.front()), "this row has no class; classes are whole numbers from 0");
    if (numeric.size() > 1) {
        refuse(place(rows_.front()), "several columns hold numbers; add a header that names one 'class'");
    }
    return numeric.front();
}

std::int64_t LabelTable::class_of(const CsvRow& row) const {
    const std::string cell = class_column_ < row.cells.size() ? row.cells[class_column_] : "";
    const auto label = as_class(parse_number(cell));
    if (!label) refuse(place(row), "'{}' is no class; classes are whole numbers from 0", cell);
    return *label;
}

std::optional<Labels> LabelTable::by_name(const Samples& samples) const {
    const std::string folder = std::filesystem::absolute(std::filesystem::path(".") / samples.folder());
    std::vector<std::vector<std::size_t>> best;
    // Of columns that name as many images, one of text wins over one that may just number the rows.
    std::pair<std::ptrdiff_t, bool> best_fit{0, true};
    for (std::size_t i = 0; i < rows_.front().cells.size() && !samples.image_names().empty(); ++i) {
        if (i == class_column_) continue;
        const ImageIndex index(column(i));
        std::vector<std::vector<std::size_t>> rows_of;
        for (const std::string& image : samples.image_names()) rows_of.push_back(index.find(folder, image));
        const std::pair fit{std::ranges::count_if(rows_of, [](const auto& rows) { return !rows.empty(); }),
                            !parse_number(rows_.front().cells[i])};
        if (fit <= best_fit || fit.first == 0) continue;
        best_fit = fit;
        best = std::move(rows_of);
    }
    if (best.empty()) return std::nullopt;
    return pair_with_images(best, samples);
}

Labels LabelTable::pair_with_images(const std::vector<std::vector<std::size_t>>& rows_of,
                                    const Samples& samples) const {
    Labels labels;
    std::map<std::size_t, std::string> image_of_row;
    for (const std::string& image : samples.image_names()) {
        const std::vector<std::size_t>& rows = rows_of[labels.size()];
        if (rows.empty()) refuse(path_, "no row names the image '{}'; add one or remove the image", image);
        labels.push_back(class_of(rows_[rows.front()]));
        for (const std::size_t row : rows) {
            if (class_of(rows_[row]) != labels.back()) {
                refuse(place(rows_[row]), "'{}' already has the class {}, from line {}; remove one of the rows", image,
                       labels.back(), rows_[rows.front()].line);
            }
        }
        if (const auto [other, is_new] = image_of_row.emplace(rows.front(), image); !is_new) {
            refuse(place(rows_[rows.front()]),
                   "this row fits both '{}' and '{}'; give each a row with its folder and extension", other->second,
                   image);
        }
    }
    return labels;
}

/// A column whose cells all differ identifies the samples, so it must not contradict the order of the rows.
void LabelTable::check_row_order(std::size_t index, const Samples& samples) const {
    const std::vector<std::string> cells = column(index);
    const bool distinct = std::set(cells.begin(), cells.end()).size() == cells.size();
    if (!samples.image_names().empty() &&
        (is_image_name(cells.front()) || (distinct && !parse_number(cells.front())))) {
        refuse(place(rows_.front()),
               "'{}' names none of the images, such as '{}'; correct the names, or remove their column", cells.front(),
               samples.image_names().front());
    }
    Labels numbers;
    for (const std::string& cell : cells) numbers.push_back(as_class(parse_number(cell)).value_or(-1));
    const auto [least, most] = std::ranges::minmax(numbers);
    const auto unsorted = std::ranges::is_sorted_until(numbers);
    if (distinct && (least == 0 || least == 1) && most - least + 1 == std::ssize(numbers) &&
        unsorted != numbers.end()) {
        refuse(place(rows_[static_cast<std::size_t>(unsorted - numbers.begin())]),
               "column {} numbers the rows in another order than the file's; sort the rows by it, or remove it if the "
               "samples are in the file's order",
               index + 1);
    }
}

Labels LabelTable::by_row(const Samples& samples) const {
    Labels labels;
    for (const CsvRow& row : rows_) labels.push_back(class_of(row));
    if (labels.size() + 1 == samples.count() && !header_.empty()) {
        refuse(place(rows_.front()),
               "one label is missing, and the row before this one, '{}', is no class; add the label, or correct that "
               "row if it is no header",
               join(header_, ","));
    }
    for (std::size_t i = 0; i < rows_.front().cells.size(); ++i) {
        if (i != class_column_) check_row_order(i, samples);
    }
    return labels;
}

}  // namespace dlavp::platform
