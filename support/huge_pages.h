#pragma once

#include <cstdint>
#include <span>

namespace dlavp {

/// For fresh memory that is about to be filled: where the system allows, one fault then brings 2 MiB of it, not 4 KiB.
void prefer_huge_pages(std::span<std::uint8_t> bytes);

}  // namespace dlavp
