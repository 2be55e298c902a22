/* Takes interrupts in a handler. Each tick of the timer has a core raise its own, as the end of a layer would.
 *
 *     dlavp-cc interrupts.c -o interrupts.elf && dlavp run interrupts.yaml
 */
#include "dlavp/firmware/driver/nvdla.h"

enum { CORE = 0, TICKS = 3, TICK_CYCLES = 10000 };

static volatile int finished;

/* Lines are levels, so the handler must lower each at its source before it returns. */
__attribute__((interrupt, aligned(4))) static void handle_interrupt(void) {
    if (dlavp_pending_interrupts() & DLAVP_TIMER_INTERRUPT) {
        dlavp_set_alarm(dlavp_time() + TICK_CYCLES);
        DLAVP_WRITE(CORE, glb, S_INTR_SET, DLAVP_DONE_SDP);
    }
    if (dlavp_read(DLAVP_INTERRUPT_BASE + DLAVP_INTERRUPT_PENDING) & 1U << CORE) {
        const uint32_t status = DLAVP_READ(CORE, glb, S_INTR_STATUS);
        DLAVP_WRITE(CORE, glb, S_INTR_STATUS, status);
        if (status & DLAVP_DONE_SDP) ++finished;
    }
}

int main(void) {
    dlavp_check_boot();
    dlavp_print("started\n");
    __asm__ volatile("csrw mtvec, %0" ::"r"(handle_interrupt));
    dlavp_write(DLAVP_INTERRUPT_BASE + DLAVP_INTERRUPT_ENABLE, 1U << CORE);
    dlavp_wake_on(DLAVP_DEVICE_INTERRUPT | DLAVP_TIMER_INTERRUPT);

    dlavp_inference_start();
    dlavp_set_alarm(dlavp_time() + TICK_CYCLES);
    /* Interrupts are masked between the test and the sleep, so that none can slip through there. */
    while (finished < TICKS) {
        dlavp_sleep();
        __asm__ volatile("csrsi mstatus, 8\n csrci mstatus, 8" ::: "memory");
    }
    dlavp_inference_end();

    dlavp_print_number(finished);
    dlavp_print(" interrupts from the core\n");
    return 0;
}
