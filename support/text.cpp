#include "dlavp/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>
#include <utility>

namespace dlavp {
namespace {

/// Gives up, with `too_far` or more, once the distance cannot be less.
std::size_t edit_distance(std::string_view from, std::string_view to, std::size_t too_far) {
    if (from.size() >= to.size() + too_far || to.size() >= from.size() + too_far) return too_far;
    for (; !from.empty() && to.starts_with(from.front()); to.remove_prefix(1)) from.remove_prefix(1);
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        std::size_t least = row[0];
        for (std::size_t i = 1; i < row.size(); ++i) {
            const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
            diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
            least = std::min(least, row[i]);
        }
        if (least >= too_far) return too_far;
    }
    return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lower_case(std::string_view text) {
    std::string lowered(text);
    for (char& letter : lowered) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return lowered;
}

std::vector<std::string> split(std::string_view text, char separator) {
    std::vector<std::string> parts(1);
    for (const char letter : text) {
        if (letter == separator) {
            parts.emplace_back();
        } else {
            parts.back() += letter;
        }
    }
    return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    std::string text;
    for (const std::string& part : parts) {
        if (&part != parts.data()) text += separator;
        text += part;
    }
    return text;
}

std::optional<double> parse_number(std::string_view text) {
    if (text.starts_with('+')) text.remove_prefix(1);
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
    return value;
}

std::string with_commas(std::uint64_t number) {
    return number < 1000 ? std::to_string(number) : fmt::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

std::string readable_number(double number) {
    const bool whole = std::abs(number) >= 1e4 || number == std::floor(number);
    if (!whole || std::abs(number) > 1e18) return fmt::format("{:.5g}", number);
    return (number < 0 ? "-" : "") + with_commas(std::llround(std::abs(number)));
}

std::string size_text(std::uint64_t bytes) {
    constexpr std::array units{"KiB", "MiB", "GiB", "TiB"};
    if (bytes < 1024) return fmt::format("{} B", bytes);
    double value = static_cast<double>(bytes) / 1024;
    std::size_t unit = 0;
    for (; value >= 1024 && unit + 1 < units.size(); ++unit) value /= 1024;
    return fmt::format("{:.1f} {}", value, units[unit]);
}

std::optional<std::string> closest(std::string_view word, const std::vector<std::string>& candidates) {
    const std::string wanted = lower_case(word.substr(0, 100));
    std::optional<std::string> nearest;
    std::size_t least = std::max<std::size_t>(2, wanted.size() / 3) + 1;
    for (const std::string& candidate : candidates) {
        const std::size_t distance = edit_distance(wanted, lower_case(candidate), least);
        if (distance >= least) continue;
        least = distance;
        nearest = candidate;
    }
    return nearest;
}

std::string suggest(std::string_view word, const std::vector<std::string>& candidates) {
    constexpr std::size_t longest_list = 24;
    if (const auto nearest = closest(word, candidates)) return fmt::format("did you mean '{}'?", *nearest);
    std::vector<std::string> shown = candidates;
    if (shown.size() > longest_list) {
        shown.resize(longest_list);
        shown.emplace_back("...");
    }
    return "expected one of: " + join(shown, ", ");
}

}  // namespace dlavp
