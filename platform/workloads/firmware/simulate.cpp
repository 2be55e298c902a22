#include <algorithm>

#include "dlavp/platform/soc/boot_block.h"
#include "dlavp/platform/workloads/firmware/firmware.h"
#include "dlavp/platform/workloads/firmware/session.h"
#include "dlavp/platform/workloads/messages.h"

namespace dlavp::platform {

void simulate_firmware(Channel& channel) {
    SocSpec spec;
    UserFirmware firmware;
    channel.receive(spec, firmware);
    const auto image = cpu_host::ElfImage::parse(firmware.elf, firmware.name, spec.host.isa);
    FirmwareSession session(spec);
    Soc& soc = session.soc;
    if (firmware.fill_seed) soc.scramble(*firmware.fill_seed);
    const auto boot = write_boot_block(soc, spec, image);
    const auto load_files = [&] {
        for (const UserFirmware::Load& load : firmware.loads) {
            std::ranges::copy(load.content, soc.memory(load.address, load.content.size()).begin());
        }
    };
    session.report(channel, [&] { return soc.run(image, boot, load_files); });
    for (const UserFirmware::Dump& dump : firmware.dumps) {
        const auto bytes = soc.memory(dump.address, dump.bytes);
        channel.send(Bytes(bytes.begin(), bytes.end()));
    }
}

}  // namespace dlavp::platform
