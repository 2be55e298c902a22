#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dlavp {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// The finite number that the whole of `text` spells, whatever the locale.
std::optional<double> parse_number(std::string_view text);

/// As "1,234,567".
std::string with_commas(std::uint64_t number);

/// Groups the digits of a whole or large number, and rounds any other to five.
std::string readable_number(double number);

/// As "1.5 MiB".
std::string size_text(std::uint64_t bytes);

/// The candidate that `word` is most likely a misspelling of, if any is close.
std::optional<std::string> closest(std::string_view word, const std::vector<std::string>& candidates);

/// The way out of a misspelling: "did you mean 'x'?" if a candidate is close, else "expected one of: a, b, c".
std::string suggest(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace dlavp
