#include "dlavp/platform/data/labels.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <optional>

#include "dlavp/support/csv.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

using Labels = std::vector<std::int64_t>;

std::optional<std::int64_t> as_class(std::optional<double> value) {
    if (!value || *value < 0 || *value > 1e7 || *value != std::floor(*value)) return std::nullopt;
    return static_cast<std::int64_t>(*value);
}

Labels array_labels(const std::string& path) {
    const ArrayFile array(path);
    Labels labels;
    for (std::size_t i = 0; i < array.count(); ++i) {
        const std::vector<float> row = array.sample(i).values;
        const auto largest = std::ranges::max_element(row);
        if (row.size() > 1 && (*largest != 1 || std::ranges::count(row, 0.0F) + 1 != std::ssize(row))) {
            refuse(path, "row {} has {} values and is not one-hot; give one class for each sample", i, row.size());
        }
        const auto label = row.size() > 1 ? largest - row.begin() : as_class(row[0]);
        if (!label) refuse(path, "label {} is {}; classes are whole numbers from 0", i, row[0]);
        labels.push_back(*label);
    }
    return labels;
}

/// Subfolders named by numbers are those classes. Other names are numbered in order, as torchvision does.
Labels folder_labels(const std::string& path, const Samples& samples) {
    std::map<std::string, std::int64_t> classes;
    for (const std::string& name : samples.image_names()) {
        if (name.find('/') == std::string::npos)
            refuse(path, "'{}' is in no class's subfolder; move it into one", name);
        classes[name.substr(0, name.find('/'))] = 0;
    }
    const bool numbered = std::ranges::all_of(classes, [](const auto& c) { return !!as_class(parse_number(c.first)); });
    std::int64_t next = 0;
    for (auto& [name, label] : classes) label = numbered ? *as_class(parse_number(name)) : next++;
    Labels labels;
    for (const std::string& name : samples.image_names()) labels.push_back(classes[name.substr(0, name.find('/'))]);
    return labels;
}

class LabelTable {
public:
    explicit LabelTable(const std::string& path) : path_(path), rows_(read_csv(path)) {
        // Titles and the header come before the first row that has a number or names an image.
        const auto first = std::ranges::find_if(rows_, is_data);
        if (first == rows_.end()) refuse(path, "no row has a class; classes are whole numbers from 0");
        if (first != rows_.begin()) header_ = (first - 1)->cells;
        rows_.erase(rows_.begin(), first);
        class_column_ = find_class_column();
    }

    Labels labels_for(const Samples& samples) const {
        const std::vector<std::string>& cells = rows_.front().cells;
        const auto name = std::ranges::find_if(cells, is_image_name);
        if (name != cells.end() && !samples.image_names().empty()) {
            return by_name(static_cast<std::size_t>(name - cells.begin()), samples.image_names());
        }
        Labels labels;
        for (const CsvRow& row : rows_) labels.push_back(class_of(row));
        if (labels.size() + 1 == samples.count() && !header_.empty()) {
            refuse(place(rows_.front()),
                   "one label is missing, and the row before this one, '{}', is no class; add the "
                   "label, or correct that row if it is no header",
                   join(header_, ","));
        }
        return labels;
    }

private:
    static bool is_data(const CsvRow& row) {
        return std::ranges::any_of(row.cells,
                                   [](const std::string& cell) { return parse_number(cell) || is_image_name(cell); });
    }

    std::string place(const CsvRow& row) const { return fmt::format("{}:{}", path_, row.line); }

    std::size_t find_class_column() const {
        const std::vector<std::string>& cells = rows_.front().cells;
        std::vector<std::size_t> numeric;
        for (std::size_t i = 0; i < cells.size(); ++i) {
            if (!parse_number(cells[i])) continue;
            const std::string title = i < header_.size() ? lower_case(header_[i]) : "";
            if (title == "class" || title == "label" || title == "target") return i;
            numeric.push_back(i);
        }
        if (numeric.empty()) refuse(place(rows_.front()), "this row has no class; classes are whole numbers from 0");
        if (numeric.size() > 1) {
            refuse(place(rows_.front()), "several columns hold numbers; add a header that names one 'class'");
        }
        return numeric.front();
    }

    std::int64_t class_of(const CsvRow& row) const {
        const std::string cell = class_column_ < row.cells.size() ? row.cells[class_column_] : "";
        const auto label = as_class(parse_number(cell));
        if (!label) refuse(place(row), "'{}' is no class; classes are whole numbers from 0", cell);
        return *label;
    }

    Labels by_name(std::size_t column, const std::vector<std::string>& images) const {
        std::map<std::string, std::int64_t> classes;
        for (const CsvRow& row : rows_) {
            std::string name = column < row.cells.size() ? row.cells[column] : "";
            std::ranges::replace(name, '\\', '/');
            const auto entry = classes.emplace(std::filesystem::path(name).lexically_normal(), class_of(row)).first;
            if (entry->second != class_of(row))
                refuse(place(row), "'{}' already has the class {}", name, entry->second);
        }
        Labels labels;
        for (const std::string& image : images) {
            auto entry = classes.find(image);
            if (entry == classes.end()) entry = classes.find(std::filesystem::path(image).filename());
            if (entry == classes.end())
                refuse(path_, "no row names the image '{}'; add one or remove the image", image);
            labels.push_back(entry->second);
        }
        return labels;
    }

    std::string path_;
    std::vector<CsvRow> rows_;
    std::vector<std::string> header_;
    std::size_t class_column_ = 0;
};

}  // namespace

std::vector<std::int64_t> read_labels(const std::string& path, const Samples& samples) {
    const std::string extension = lower_case(std::filesystem::path(path).extension().string());
    const bool text = extension == ".csv" || extension == ".tsv" || extension == ".txt";
    std::error_code ignored;  // reading the file reports it
    Labels labels = std::filesystem::is_directory(path, ignored) ? folder_labels(path, samples)
                    : text                                       ? LabelTable(path).labels_for(samples)
                                                                 : array_labels(path);
    if (labels.size() != samples.count()) {
        refuse(path, "there are {} labels for the {} samples of {}; give one for each", labels.size(), samples.count(),
               samples.path());
    }
    return labels;
}

}  // namespace dlavp::platform
