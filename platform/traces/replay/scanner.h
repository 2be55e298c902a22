#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "dlavp/models/nvdla/arch/config.h"
#include "dlavp/models/nvdla/arch/operation/common.h"

namespace dlavp::platform {

/// Splits the text of a trace or a data file into words, numbers and signs. Whatever it does not find, it refuses with
/// the file, line and column.
class Scanner {
public:
    /// `comment` starts a comment that lasts to the end of the line.
    Scanner(std::string_view text, std::string path, std::string_view comment)
        : text_(text), path_(std::move(path)), comment_(comment) {}

    bool at_end();
    bool at_line_end();
    void skip_line();
    /// The next character that is not blank, or 0 at the end.
    char peek();
    bool accept(char sign);
    void expect(char sign);

    /// Letters, digits, underscores and dots.
    std::string_view word(const char* what);
    /// Anything up to the next blank on this line.
    std::string_view token(const char* what);
    std::string_view quoted(const char* what);
    /// Decimal, or hexadecimal after 0x.
    std::uint64_t number(const char* what, std::uint64_t most = UINT64_MAX);
    std::uint32_t number32(const char* what) { return static_cast<std::uint32_t>(number(what, UINT32_MAX)); }

    std::uint32_t line() const { return line_; }
    /// Points at the start of what was read last.
    [[noreturn]] void fail(const std::string& problem) const;

private:
    void skip_blanks(bool across_lines);
    [[noreturn]] void fail_expecting(const std::string& what) const;

    std::string_view text_;
    std::string path_;
    std::string_view comment_;
    std::size_t next_ = 0;
    std::size_t mark_ = 0;
    std::size_t line_start_ = 0;
    std::uint32_t line_ = 1;
};

/// The size of either memory that a trace sees: all that the configuration can address.
constexpr std::uint64_t trace_memory_size(const arch::Config& config) {
    return config.address_bits < 64 ? std::uint64_t{1} << config.address_bits : UINT64_MAX;
}

}  // namespace dlavp::platform
