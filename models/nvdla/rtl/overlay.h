#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <map>
#include <utility>

#include "dlavp/models/nvdla/datapath/memory.h"

namespace dlavp::rtl {

/// A private view of memory: it keeps what is written, and reads the rest from below, or as zero if there is nothing.
class Overlay final : public datapath::Memory {
public:
    static constexpr std::uint64_t page_bytes = 4096;

    explicit Overlay(datapath::Memory* below = nullptr) : below_(below) {}

    std::uint8_t* direct(arch::Location, std::uint64_t, bool) override { return nullptr; }
    void read(arch::Location at, std::span<std::uint8_t> bytes) override;
    void write(arch::Location at, std::span<const std::uint8_t> bytes) override;

    bool is_written(arch::Location at) const;
    /// Makes bytes count as unwritten.
    void forget(arch::Location at, std::uint64_t bytes);

    /// Calls visit(location, bytes) for each run of written bytes, in the order of their addresses.
    template <typename Visit>
    void for_each_written(Visit visit) const {
        for (const auto& [key, page] : pages_) {
            for (std::size_t first = 0; first < page_bytes; ++first) {
                std::size_t end = first;
                while (end < page_bytes && page.written[end]) ++end;
                const arch::Location at{key.first, key.second * page_bytes + first};
                if (end > first) visit(at, std::span(page.bytes).subspan(first, end - first));
                first = end;
            }
        }
    }

private:
    struct Page {
        std::array<std::uint8_t, page_bytes> bytes{};
        std::bitset<page_bytes> written{};
    };
    using Key = std::pair<arch::Ram, std::uint64_t>;

    static Key key_of(arch::Location at) { return {at.ram, at.address / page_bytes}; }

    datapath::Memory* below_;
    std::map<Key, Page> pages_;
};

}  // namespace dlavp::rtl
