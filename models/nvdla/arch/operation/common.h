#pragma once

#include <stdint.h>

// What the engines' descriptors share. All of them count in natural units: a width of 3 is 3, though the register holds
// 2. Enumerators have the values of the register fields. In fp16, values and operands are the bits of the float.

namespace dlavp::arch {

enum class Precision : uint8_t { int8, int16, fp16 };

constexpr uint32_t element_bytes(Precision precision) { return precision == Precision::int8 ? 1 : 2; }

/// The port that an access leaves by. The two are separate address spaces.
enum class Ram : uint8_t { sram, dram };

struct Location {
    Ram ram = Ram::dram;
    uint64_t address = 0;

    constexpr bool operator==(const Location&) const = default;
    constexpr Location operator+(uint64_t bytes) const { return {ram, address + bytes}; }
};

struct Size {
    uint32_t width = 1;
    uint32_t height = 1;
    uint32_t channels = 1;

    constexpr bool operator==(const Size&) const = default;
    constexpr uint64_t positions() const { return uint64_t{width} * height; }
};

/// Feature data in memory: surfaces of lines of atoms, an atom being one position's share of the channels.
struct Cube {
    Location at{};
    Size size{};
    uint32_t line_stride = 0;
    uint32_t surface_stride = 0;
    uint32_t batch_stride = 0;

    constexpr bool operator==(const Cube&) const = default;
};

struct Pair {
    uint32_t x = 1;
    uint32_t y = 1;

    constexpr bool operator==(const Pair&) const = default;
};

struct Padding {
    uint32_t left = 0;
    uint32_t right = 0;
    uint32_t top = 0;
    uint32_t bottom = 0;

    constexpr bool operator==(const Padding&) const = default;
};

/// (value - offset) * scale, shifted right and saturated. The default changes nothing.
struct Converter {
    int32_t offset = 0;  ///< It is sign-extended from the register's width.
    int16_t scale = 1;
    uint32_t shift = 0;

    constexpr bool operator==(const Converter&) const = default;
};

}  // namespace dlavp::arch
