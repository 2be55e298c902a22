#include "dlavp/firmware/start/host.h"

uint64_t dlavp_time(void) {
    for (;;) {
        const uint32_t high = dlavp_read(DLAVP_TIMER_BASE + DLAVP_TIMER_TIME_HIGH);
        const uint32_t low = dlavp_read(DLAVP_TIMER_BASE + DLAVP_TIMER_TIME_LOW);
        if (high == dlavp_read(DLAVP_TIMER_BASE + DLAVP_TIMER_TIME_HIGH)) return (uint64_t)high << 32 | low;
    }
}

void dlavp_set_alarm(uint64_t time) {
    /* In this order the comparison never passes through an earlier time. */
    dlavp_write(DLAVP_TIMER_BASE + DLAVP_TIMER_COMPARE_HIGH, UINT32_MAX);
    dlavp_write(DLAVP_TIMER_BASE + DLAVP_TIMER_COMPARE_LOW, (uint32_t)time);
    dlavp_write(DLAVP_TIMER_BASE + DLAVP_TIMER_COMPARE_HIGH, (uint32_t)(time >> 32));
}

void dlavp_print(const char* text) {
    for (; *text != 0; ++text) dlavp_write(DLAVP_CONSOLE_BASE + DLAVP_CONSOLE_DATA, (uint8_t)*text);
}

void dlavp_print_number(int64_t number) {
    char text[21];
    char* first = text + sizeof text - 1;
    *first = 0;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do {
        *--first = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest != 0);
    if (number < 0) *--first = '-';
    dlavp_print(first);
}

void dlavp_fault(const char* why) {
    for (;;) dlavp_control(DLAVP_CONTROL_FAULT, (uintptr_t)why);
}

void dlavp_check_boot(void) {
    if (dlavp_boot == NULL || dlavp_boot->magic != DLAVP_BOOT_MAGIC ||
        dlavp_boot->latest_version < DLAVP_BOOT_LATEST_VERSION || dlavp_boot->parameter_count < DLAVP_TAG_END - 1) {
        dlavp_fault("the firmware was built with the SDK of a later release; build it again with this one's");
    }
}

uint32_t dlavp_parameter(enum dlavp_tag tag) {
    for (uint32_t i = 0; i < DLAVP_TAG_END - 1; ++i) {
        if (dlavp_boot->parameters[i].tag == tag) return dlavp_boot->parameters[i].value;
    }
    dlavp_fault("the boot block has no such parameter");
}

void* dlavp_allocate(size_t bytes, size_t alignment) {
    static uint32_t used;
    const struct dlavp_range heap = dlavp_boot->heap;
    const uint32_t start = used + (-(heap.address + used) & (alignment - 1));
    if (start > heap.bytes || bytes > heap.bytes - start) dlavp_fault("the firmware's heap is full");
    used = start + bytes;
    return (void*)(uintptr_t)(heap.address + start);
}

uint32_t dlavp_call(uint32_t service, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    const uint32_t arguments[DLAVP_CONTROL_ARGUMENTS] = {a, b, c, d};
    for (uint32_t i = 0; i < DLAVP_CONTROL_ARGUMENTS; ++i) {
        dlavp_control(DLAVP_CONTROL_ARGUMENT + i * sizeof(uint32_t), arguments[i]);
    }
    dlavp_control(DLAVP_CONTROL_CALL, service);
    return dlavp_read(DLAVP_CONTROL_BASE + DLAVP_CONTROL_RESULT);
}
