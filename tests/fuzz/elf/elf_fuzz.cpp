#include "dlavp/models/cpu_host/elf_image.h"
#include "dlavp/support/error.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    try {
        const auto image = dlavp::cpu_host::ElfImage::parse({data, size}, "app.elf");
        static_cast<void>(image.describe(image.entry));
    } catch (const dlavp::InputError&) {
        return 0;
    }
    return 0;
}
