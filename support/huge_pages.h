#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace dlavp {

inline constexpr std::size_t huge_page_bytes = 2 << 20;

/// For fresh memory that is about to be filled: where the system allows, one fault then brings 2 MiB of it, not 4 KiB.
void prefer_huge_pages(std::span<std::uint8_t> bytes);

/// Gives an empty vector with such memory for so many bytes.
std::vector<std::uint8_t> room_in_huge_pages(std::size_t size);

/// Has `malloc` serve its first 256 MiB from huge pages. It changes the whole process, so only a program may call it.
void start_heap_in_huge_pages();

}  // namespace dlavp
