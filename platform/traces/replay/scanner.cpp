#include "dlavp/platform/traces/replay/scanner.h"

#include <algorithm>
#include <charconv>

#include "dlavp/support/error.h"

namespace dlavp::platform {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f'; }

bool is_in_word(char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '.';
}

}  // namespace

void Scanner::skip_blanks(bool across_lines) {
    while (next_ < text_.size()) {
        const char c = text_[next_];
        if (c == comment_[0] && text_.substr(next_).starts_with(comment_)) {
            skip_line();
            continue;
        }
        if (!is_blank(c) || (c == '\n' && !across_lines)) break;
        ++next_;
        if (c != '\n') continue;
        ++line_;
        line_start_ = next_;
    }
    mark_ = next_;
}

void Scanner::skip_line() { next_ = std::min(text_.find('\n', next_), text_.size()); }

bool Scanner::at_end() {
    skip_blanks(true);
    return next_ == text_.size();
}

bool Scanner::at_line_end() {
    skip_blanks(false);
    return next_ == text_.size() || text_[next_] == '\n';
}

char Scanner::peek() { return at_end() ? '\0' : text_[next_]; }

bool Scanner::accept(char sign) {
    if (peek() != sign) return false;
    ++next_;
    return true;
}

void Scanner::expect(char sign) {
    if (!accept(sign)) fail_expecting(fmt::format("'{}'", sign));
}

std::string_view Scanner::word(const char* what) {
    skip_blanks(true);
    while (next_ < text_.size() && is_in_word(text_[next_])) ++next_;
    if (next_ == mark_) fail_expecting(what);
    return text_.substr(mark_, next_ - mark_);
}

std::string_view Scanner::token(const char* what) {
    if (at_line_end()) fail_expecting(what);
    while (next_ < text_.size() && !is_blank(text_[next_]) && text_[next_] != comment_[0]) ++next_;
    return text_.substr(mark_, next_ - mark_);
}

std::string_view Scanner::quoted(const char* what) {
    if (!accept('"')) fail_expecting(fmt::format("{} in double quotes", what));
    const std::size_t end = text_.find_first_of("\"\n", next_);
    if (end == std::string_view::npos || text_[end] != '"') fail("this quote is not closed");
    next_ = end + 1;
    return text_.substr(mark_ + 1, end - mark_ - 1);
}

std::uint64_t Scanner::number(const char* what, std::uint64_t most) {
    std::string_view digits = word(what);
    const bool hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
    if (hexadecimal) digits.remove_prefix(2);
    std::uint64_t value = 0;
    const char* const end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data(), end, value, hexadecimal ? 16 : 10);
    if (stop != end || error == std::errc::invalid_argument) {
        fail_expecting(fmt::format("{}, as a decimal or 0x hexadecimal number", what));
    }
    if (error != std::errc{} || value > most) fail(fmt::format("{} must be at most {:#x}", what, most));
    return value;
}

void Scanner::fail(const std::string& problem) const {
    refuse(fmt::format("{}:{}:{}", path_, line_, mark_ - line_start_ + 1), "{}", problem);
}

void Scanner::fail_expecting(const std::string& what) const {
    constexpr std::size_t longest_quote = 24;
    std::string found(text_.substr(mark_, longest_quote));
    found.erase(std::find_if(found.begin(), found.end(), is_blank), found.end());
    std::replace_if(
        found.begin(), found.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
    if (!found.empty()) fail(fmt::format("expected {}, but found '{}'", what, found));
    fail(fmt::format("expected {}, but the {} ends", what, mark_ == text_.size() ? "file" : "line"));
}

}  // namespace dlavp::platform
