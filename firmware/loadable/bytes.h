#pragma once

#include <stdint.h>

#if !__cpp_exceptions
/// Whoever links the reader without exceptions says how to stop.
extern "C" __attribute__((noreturn)) void dlavp_fault(const char* why);
#endif

namespace dlavp::loadable {

struct Malformed {
    const char* why = "";
};

/// Throws Malformed, or in firmware ends the run.
inline void require(bool sound, const char* why) {
    if (sound) return;
#if __cpp_exceptions
    throw Malformed{why};
#else
    dlavp_fault(why);
#endif
}

/// Bytes of a little-endian file, with every access checked and none assumed to be aligned.
struct ByteSpan {
    const uint8_t* data = nullptr;
    uint32_t size = 0;

    ByteSpan part(uint64_t offset, uint64_t bytes) const {
        require(offset <= size && bytes <= size - offset, "it is cut short, or points outside itself");
        return {data + offset, static_cast<uint32_t>(bytes)};
    }
    ByteSpan from(uint64_t offset) const { return part(offset, size - offset); }

    template <typename T>
    T get(uint64_t offset = 0) const {
        T value;
        __builtin_memcpy(static_cast<void*>(&value), part(offset, sizeof value).data, sizeof value);
        return value;
    }
    template <typename T>
    T element(uint32_t index) const {
        return get<T>(uint64_t{index} * sizeof(T));
    }

    bool spells(const char* text) const {
        uint32_t same = 0;
        while (same < size && text[same] != 0 && data[same] == static_cast<uint8_t>(text[same])) ++same;
        return same == size && text[same] == 0;
    }
};

}  // namespace dlavp::loadable
