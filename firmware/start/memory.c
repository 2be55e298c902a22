/* The four functions that a freestanding compiler may call by itself. */
#include "dlavp/firmware/start/host.h"

typedef uint32_t __attribute__((may_alias)) word;

static int aligned(const void* a, const void* b) { return ((uintptr_t)a | (uintptr_t)b) % sizeof(word) == 0; }

void* memcpy(void* to, const void* from, size_t bytes) {
    uint8_t* next = to;
    const uint8_t* source = from;
    uint8_t* const end = next + bytes;
    if (aligned(to, from)) {
        for (uint8_t* const words_end = end - bytes % sizeof(word); next != words_end; next += sizeof(word)) {
            *(word*)next = *(const word*)source;
            source += sizeof(word);
        }
    }
    while (next != end) *next++ = *source++;
    return to;
}

void* memmove(void* to, const void* from, size_t bytes) {
    if ((uintptr_t)to - (uintptr_t)from >= bytes) return memcpy(to, from, bytes);
    while (bytes-- > 0) ((uint8_t*)to)[bytes] = ((const uint8_t*)from)[bytes];
    return to;
}

void* memset(void* to, int value, size_t bytes) {
    uint8_t* next = to;
    uint8_t* const end = next + bytes;
    if (aligned(to, to)) {
        const word pattern = (uint8_t)value * 0x01010101U;
        for (uint8_t* const words_end = end - bytes % sizeof(word); next != words_end; next += sizeof(word)) {
            *(word*)next = pattern;
        }
    }
    while (next != end) *next++ = (uint8_t)value;
    return to;
}

int memcmp(const void* a, const void* b, size_t bytes) {
    for (size_t i = 0; i < bytes; ++i) {
        const int difference = ((const uint8_t*)a)[i] - ((const uint8_t*)b)[i];
        if (difference != 0) return difference;
    }
    return 0;
}
