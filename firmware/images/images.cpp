#include "dlavp/firmware/images/images.h"

#define DLAVP_EMBED(name)                                                               \
    asm(".pushsection .rodata\n.balign 16\n.hidden dlavp_" #name "_begin, dlavp_" #name \
        "_end\n"                                                                        \
        "dlavp_" #name "_begin: .incbin \"" DLAVP_IMAGE_FOLDER "/" #name                \
        ".elf\"\n"                                                                      \
        "dlavp_" #name "_end:\n.popsection");                                           \
    extern "C" __attribute__((visibility("hidden"))) const std::uint8_t dlavp_##name##_begin[], dlavp_##name##_end[]

DLAVP_EMBED(runner);
DLAVP_EMBED(lifelong);

namespace dlavp::firmware {

std::span<const std::uint8_t> runner_image() { return {dlavp_runner_begin, dlavp_runner_end}; }
std::span<const std::uint8_t> lifelong_image() { return {dlavp_lifelong_begin, dlavp_lifelong_end}; }

}  // namespace dlavp::firmware
