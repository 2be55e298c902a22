#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dlavp {

using Bytes = std::vector<std::uint8_t>;

inline constexpr std::uint64_t largest_file = std::uint64_t{2} << 30;

/// Reads a whole regular file. Throws InputError if it cannot be read or has more than `limit` bytes.
Bytes read_file(const std::string& path, std::uint64_t limit = largest_file);

/// Reads a text file as UTF-8 with "\n" line ends, whether it was saved with a byte order mark, as UTF-16 or UTF-32,
/// or with the line ends of Windows or the old Mac OS. It may have 1 GiB at most.
std::string read_text(const std::string& path, std::uint64_t limit = largest_file);

/// With its parents, unless it exists. Throws InputError on failure.
void make_folder(const std::string& path);

/// Replaces a file in one step, making its folder if need be: a reader, a crash or a full disk sees the old content
/// or the new. Throws InputError on failure.
void write_file(const std::string& path, std::span<const std::uint8_t> content);
void write_file(const std::string& path, std::string_view content);

}  // namespace dlavp
