#pragma once

#include "dlavp/firmware/abi/stored_config.h"
#include "dlavp/firmware/start/host.h"

// The C++ side of the boot block and the heap.

/// The toolchain has no <new>.
inline void* operator new(size_t /*bytes*/, void* place) noexcept { return place; }

namespace dlavp::firmware {

template <typename T>
struct Array {
    T* items = nullptr;
    uint32_t count = 0;

    T* begin() const { return items; }
    T* end() const { return items + count; }
    T& operator[](uint32_t index) const { return items[index]; }
};

template <typename T>
Array<T> make_array(uint32_t count) {
    const Array<T> array{static_cast<T*>(dlavp_allocate(count * sizeof(T), alignof(T))), count};
    for (T& item : array) new (&item) T();
    return array;
}

template <typename T>
Array<const T> array_at(dlavp_array array) {
    return {reinterpret_cast<const T*>(array.address), array.count};
}

/// Parameters of later releases are left out.
inline arch::Config boot_config() {
    arch::Config config;
    for (const dlavp_tagged_value stored : dlavp_boot->parameters) abi::apply(stored, config);
    return config;
}

}  // namespace dlavp::firmware
