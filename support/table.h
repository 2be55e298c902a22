#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dlavp {

/// Rows of text under a header, for a terminal, Markdown, CSV or HTML. In each, the cells stay text.
class Table {
public:
    explicit Table(std::vector<std::string> header) : rows_{std::move(header)} {}

    void add(std::vector<std::string> row);
    bool empty() const { return rows_.size() == 1; }

    std::string text() const;
    std::string markdown() const;
    std::string csv() const;
    std::string html() const;

private:
    bool holds_numbers(std::size_t column) const;

    std::vector<std::vector<std::string>> rows_;
};

/// For HTML and XML, in content and in attributes.
std::string escape_markup(std::string_view text);
std::string escape_markdown(std::string_view text);
/// With control characters and invalid UTF-8 replaced.
std::string printable(std::string_view text);

}  // namespace dlavp
