/* Lets our firmware run as a Linux process. It maps what bare metal would find, and takes interrupts through UIO. */
#include "dlavp/firmware/linux/system_calls.h"
#include "dlavp/firmware/start/host.h"

extern void (*const __init_array_start[])(void), (*const __init_array_end[])(void);
int main(void);

static struct {
    int file;
    short awaited, happened;
} cores[DLAVP_MAX_CORES];
static uint64_t host_hertz;

static uint64_t alarm = UINT64_MAX;

void dlavp_set_alarm(uint64_t time) { alarm = time; }

uint32_t dlavp_pending_interrupts(void) {
    const uint32_t lines = dlavp_read(DLAVP_INTERRUPT_BASE + DLAVP_INTERRUPT_PENDING) & ((1U << dlavp_boot->cores) - 1);
    return (lines != 0 ? DLAVP_DEVICE_INTERRUPT : 0) |
           (alarm != UINT64_MAX && dlavp_time() >= alarm ? DLAVP_TIMER_INTERRUPT : 0);
}

void dlavp_sleep(void) {
    const uint64_t now = dlavp_time();
    if (now >= alarm) return;
    const uint64_t timeout[] = {(alarm - now) / host_hertz, (alarm - now) % host_hertz * 1000000000 / host_hertz + 1};
    /* UIO masks an interrupt when it comes. A one unmasks it, and reading acknowledges it. */
    uint32_t word = 1;
    for (uint32_t core = 0; core < dlavp_boot->cores; ++core) {
        if (cores[core].happened != 0) system_call(SYS_write, cores[core].file, (long)&word, sizeof word);
    }
    system_call(SYS_ppoll, (long)cores, dlavp_boot->cores, alarm == UINT64_MAX ? 0 : (long)timeout);
    for (uint32_t core = 0; core < dlavp_boot->cores; ++core) {
        if (cores[core].happened != 0) system_call(SYS_read, cores[core].file, (long)&word, sizeof word);
    }
}

static uint64_t decimal(const char* text) {
    uint64_t value = 0;
    for (; *text != 0; ++text) value = 10 * value + (*text - '0');
    return value;
}

/* The arguments are the reserved memory's address and size, the boot block's address, and the host's clock. */
int start_process(const char* const* stack) {
    const char* const* arguments = stack + 2;
    if (!map_physical(DLAVP_TIMER_BASE, DLAVP_LINK_BASE - DLAVP_TIMER_BASE)) return 1;
    int mapped = map_physical(decimal(arguments[0]), decimal(arguments[1]));
    dlavp_boot = (const struct dlavp_boot*)decimal(arguments[2]);
    host_hertz = decimal(arguments[3]);
    mapped = mapped && map_physical(DLAVP_CORE_BASE, dlavp_boot->cores * DLAVP_CORE_SIZE);
    mapped = mapped && (dlavp_boot->sram_bytes == 0 || map_physical(DLAVP_SRAM_BASE, dlavp_boot->sram_bytes));
    if (!mapped) dlavp_fault("the kernel does not let /dev/mem map the cores or their memory");
    for (uint32_t core = 0; core < dlavp_boot->cores; ++core) {
        char path[] = "/dev/uio0";
        path[sizeof path - 2] += core;
        cores[core].file = open_file(path, O_RDWR);
        cores[core].awaited = 1; /* POLLIN */
        if (cores[core].file < 0) dlavp_fault("a core has no UIO device; build the kernel with CONFIG_UIO_PDRV_GENIRQ");
    }
    for (void (*const* constructor)(void) = __init_array_start; constructor != __init_array_end; ++constructor)
        (*constructor)();
    return main();
}
