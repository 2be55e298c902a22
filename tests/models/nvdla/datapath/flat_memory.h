#pragma once

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "dlavp/models/nvdla/datapath/memory.h"

namespace dlavp::testing {

/// One array behind both ports.
class FlatMemory : public datapath::Memory {
public:
    std::vector<std::uint8_t> bytes;
    bool offers_pointers = true;

    explicit FlatMemory(std::size_t size = 0) : bytes(size) {}

    std::uint8_t* direct(arch::Location at, std::uint64_t size, bool) override {
        return offers_pointers ? checked(at, size) : nullptr;
    }
    void read(arch::Location at, std::span<std::uint8_t> to) override {
        std::copy_n(checked(at, to.size()), to.size(), to.begin());
    }
    void write(arch::Location at, std::span<const std::uint8_t> from) override {
        std::copy(from.begin(), from.end(), checked(at, from.size()));
    }

    std::int64_t load(std::uint64_t address, std::uint32_t size) const {
        const int high = static_cast<std::int8_t>(bytes.at(address + size - 1));
        return size == 1 ? high : high * 256 + bytes.at(address);
    }
    void store(std::uint64_t address, std::uint32_t size, std::int64_t value) {
        for (std::uint32_t i = 0; i < size; ++i) bytes.at(address + i) = static_cast<std::uint8_t>(value >> 8 * i);
    }

private:
    std::uint8_t* checked(arch::Location at, std::uint64_t size) {
        if (at.address + size > bytes.size()) throw std::out_of_range("access outside the test's memory");
        return bytes.data() + at.address;
    }
};

}  // namespace dlavp::testing
