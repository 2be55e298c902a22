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

template <typename T, uint32_t alignment>
T copy_of(const uint8_t* first) {
    struct [[gnu::may_alias]] alignas(alignment) Raw {
        uint8_t bytes[sizeof(T)];
    };
    return __builtin_bit_cast(T, *reinterpret_cast<const Raw*>(first));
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
        const uint8_t* first = part(offset, sizeof(T)).data;
        // The firmware can copy whole words only from where it knows them to be aligned.
        if (reinterpret_cast<uintptr_t>(first) % alignof(T) == 0) [[likely]] {
            return copy_of<T, alignof(T)>(first);
        }
        return copy_of<T, 1>(first);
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
