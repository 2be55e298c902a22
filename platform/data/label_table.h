#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dlavp/platform/data/samples.h"
#include "dlavp/support/csv.h"

namespace dlavp::platform {

using Labels = std::vector<std::int64_t>;

/// Returns the value if it is a whole number that can be a class.
std::optional<std::int64_t> as_class(std::optional<double> value);

/// A text file with a class in each row, and perhaps the name of its image.
class LabelTable {
public:
    explicit LabelTable(const std::string& path);

    /// Returns the classes of the images, or nothing if no column names any of them.
    std::optional<Labels> by_name(const Samples& samples) const;
    /// Returns the classes in the order of the rows. Throws InputError if another column casts doubt on that order.
    Labels by_row(const Samples& samples) const;

private:
    std::string place(const CsvRow& row) const;
    std::vector<std::string> column(std::size_t index) const;
    std::size_t find_class_column() const;
    std::int64_t class_of(const CsvRow& row) const;
    Labels pair_with_images(const std::vector<std::vector<std::size_t>>& rows_of, const Samples& samples) const;
    void check_row_order(std::size_t index, const Samples& samples) const;

    std::string path_;
    std::vector<CsvRow> rows_;
    std::vector<std::string> header_;
    std::size_t class_column_ = 0;
};

}  // namespace dlavp::platform
