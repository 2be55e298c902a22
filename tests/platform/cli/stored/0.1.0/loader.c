/* The source of loader.elf, which this release's SDK built. */
#include "dlavp/firmware/runtime/runtime.h"

DLAVP_LOADED uint8_t file[1 << 20], output[4096];

static void say(uint32_t number) {
    dlavp_print_number(number);
    dlavp_print(" ");
}

int main(void) {
    say(dlavp_boot->cores);
    say(dlavp_boot->config.atomic_c);
    say(dlavp_boot->config.address_bits);
    say(dlavp_boot->config.full);
    struct dlavp_network* network = dlavp_load(file, sizeof file);
    const struct dlavp_range in = dlavp_input(network, 0), out = dlavp_output(network, 0);
    for (uint32_t i = 0; i < in.bytes; ++i) ((uint8_t*)in.address)[i] = i * i % 59;
    dlavp_inference_start();
    dlavp_run(network);
    dlavp_inference_end();
    memset(output, 0, sizeof output);
    memcpy(output, (void*)out.address, out.bytes < sizeof output ? out.bytes : sizeof output);
    return 0;
}
