#include "dlavp/platform/workloads/linux/guest.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include "dlavp/firmware/abi/linux_files.h"
#include "dlavp/models/bus/faults.h"
#include "dlavp/models/bus/kernel_time.h"
#include "dlavp/platform/workloads/linux/archive.h"
#include "dlavp/platform/workloads/own_firmware.h"
#include "dlavp/support/digest.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

// The SBI firmware lies at the start of the kernel's memory, then the kernel. At its end lie the initramfs, the
// firmware's instructions and the device tree.
constexpr std::uint64_t boot_granule = 2 << 20;
constexpr std::uint64_t kernel_address = DLAVP_DRAM_BASE + boot_granule;
constexpr std::uint64_t boot_page = 4096;

std::uint64_t tree_address(const SocSpec& spec) { return kernel_memory(spec).end() - boot_granule; }

MemorySpan initramfs_span(const Guest& guest, const SocSpec& spec) {
    return {(tree_address(spec) - boot_page - guest.initramfs.size()) / boot_page * boot_page, guest.initramfs.size()};
}

bool has_text_at(const Bytes& bytes, std::size_t offset, std::string_view text) {
    return bytes.size() >= offset + text.size() && std::memcmp(&bytes[offset], text.data(), text.size()) == 0;
}

/// Returns the memory that the kernel takes, which its header gives.
std::uint64_t checked_kernel_bytes(const Bytes& kernel, const std::string& path) {
    constexpr std::size_t size_offset = 16, magic_offset = 56;
    if (!has_text_at(kernel, magic_offset, "RSC\x05")) {
        refuse(path,
               "this is no RISC-V Linux kernel; give arch/riscv/boot/Image, uncompressed, as ./dev linux builds it");
    }
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, &kernel[size_offset], sizeof bytes);
    return std::clamp<std::uint64_t>(bytes, kernel.size(), UINT32_MAX);
}

void add_tree(Archive& archive, const std::filesystem::path& source, const std::string& name, std::uint64_t& room,
              unsigned depth = 0) {
    constexpr unsigned deepest = 32;
    if (depth > deepest)
        refuse(source, "folders are nested more than {} deep here; a link may lead in a circle", deepest);
    std::error_code error;
    if (!std::filesystem::is_directory(source, error)) {
        const Bytes content = read_file(source);
        if (content.size() > room)
            refuse(source,
                   "the files do not fit into Linux's memory; copy fewer, or raise platform.dram.size up to 2 GiB");
        room -= content.size();
        return archive.add_file(name, content);
    }
    archive.add_folder(name);
    // Sorting them gives the same cycles on every file system.
    const std::set<std::filesystem::path> entries(std::filesystem::directory_iterator(source, error), {});
    if (error) refuse(source, "cannot read this folder: {}", error.message());
    for (const auto& entry : entries) add_tree(archive, entry, name + "/" + entry.filename().string(), room, depth + 1);
}

Guest open_with(const SocSpec& spec, const std::string& command, const Bytes& runner) {
    const LinuxSpec& wanted = spec.host.guest.value();
    Guest guest{.kernel = read_file(wanted.kernel), .timeout = command.empty() ? 0 : wanted.timeout};
    const std::uint64_t kernel_bytes = checked_kernel_bytes(guest.kernel, wanted.kernel);
    if (std::error_code absent; !std::filesystem::exists(wanted.sbi, absent)) {
        refuse(wanted.sbi, "there is no such file; install the package opensbi, or set platform.host.linux.sbi");
    }
    guest.sbi = read_file(wanted.sbi, boot_granule);
    if (guest.sbi.empty() || has_text_at(guest.sbi, 1, "ELF"))
        refuse(wanted.sbi, "this is no raw image; give OpenSBI's fw_dynamic.bin");
    guest.arguments = fmt::format("console=ttyS0 quiet earlycon panic=-1 rdinit={} {}{}", DLAVP_INIT_FILE,
                                  runner.empty() ? "" : "uio_pdrv_genirq.of_id=dlavp,nvdla ", wanted.arguments);

    Archive archive(wanted.initramfs.empty() ? Bytes() : read_file(wanted.initramfs));
    archive.add_file(DLAVP_INIT_FILE, own_firmware(OwnProgram::linux_init, spec.host.isa));
    if (!command.empty()) archive.add_file(DLAVP_COMMAND_FILE, Bytes(command.begin(), command.end()));
    archive.add_folder(DLAVP_WORK_FOLDER);
    archive.add_folder(DLAVP_WORK_FOLDER "/out");
    if (!runner.empty()) archive.add_file(DLAVP_WORK_FOLDER "/dlavp-runner", runner);
    std::uint64_t room = kernel_memory(spec).bytes / 2;
    std::set<std::string> names;
    for (const std::string& file : wanted.files) {
        const std::string name = (std::filesystem::absolute(file) / "").lexically_normal().parent_path().filename();
        if (!names.insert(name).second) refuse(file, "two of platform.host.linux.files have this name; rename one");
        add_tree(archive, file, DLAVP_WORK_FOLDER "/" + name, room);
    }
    guest.initramfs = archive.finish();

    // The kernel unpacks the initramfs before it frees it, and needs some memory to work with.
    const std::uint64_t needed = kernel_bytes + 2 * guest.initramfs.size() + 8 * boot_granule;
    if (needed > kernel_memory(spec).bytes) {
        refuse("platform.dram.size", "Linux has half of the DRAM, and with its files needs {}; raise this, up to 2 GiB",
               size_text(needed));
    }
    return guest;
}

/// OpenSBI's fw_dynamic reads this.
struct SbiInstructions {
    std::uint64_t magic = 0x4942534f;
    std::uint64_t version = 2;
    std::uint64_t next_address = kernel_address;
    std::uint64_t next_mode = 1;  ///< This is supervisor mode.
    std::uint64_t options = 1;    ///< This leaves out the banner.
    std::uint64_t boot_hart = 0;
};

}  // namespace

std::string Guest::digest() const { return Digest().add(sbi).add(kernel).add(initramfs).finish(); }

Guest open_guest(const SocSpec& spec) { return open_with(spec, spec.host.guest.value().command, {}); }

Guest open_guest_with_runner(const SocSpec& spec, std::uint64_t boot_block) {
    const MemorySpan reserved = reserved_memory(spec);
    Guest guest = open_with(
        spec, fmt::format("./dlavp-runner {} {} {} {}", reserved.address, reserved.bytes, boot_block, host_hertz(spec)),
        runner_for(spec.host));
    // A stream of samples may rightly take any time.
    guest.timeout = 0;
    return guest;
}

Bytes device_tree(const Guest& guest, const SocSpec& spec, const Soc& soc) {
    return device_tree(spec, soc.register_bytes(), guest.arguments, initramfs_span(guest, spec));
}

std::uint32_t boot(const Guest& guest, const SocSpec& spec, Soc& soc) {
    const std::uint64_t instructions_address = tree_address(spec) - boot_page;
    const SbiInstructions instructions;
    std::memcpy(soc.memory(instructions_address, sizeof instructions).data(), &instructions, sizeof instructions);
    const auto store = [&](std::uint64_t address, const Bytes& bytes) {
        std::ranges::copy(bytes, soc.memory(address, bytes.size()).begin());
    };
    store(DLAVP_DRAM_BASE, guest.sbi);
    store(kernel_address, guest.kernel);
    store(initramfs_span(guest, spec).address, guest.initramfs);
    store(tree_address(spec), device_tree(guest, spec, soc));

    if (const bus::Time timeout = guest.timeout; timeout != 0 && !spec.host.gdb_port) {
        bus::spawn_thread([timeout] {
            sc_core::wait(bus::to_sc_time(timeout));
            throw SimulationFault(
                fmt::format("hang: the command has not ended after {:g} simulated seconds; if it needs longer, raise "
                            "platform.host.linux.timeout",
                            static_cast<double>(timeout) / bus::second));
        });
    }
    constexpr unsigned hart_number = 0, a1 = 11, a2 = 12;
    return soc.run({.name = "Linux", .entry = DLAVP_DRAM_BASE}, hart_number, [&] {
        soc.host().write_register(a1, tree_address(spec));
        soc.host().write_register(a2, instructions_address);
    });
}

}  // namespace dlavp::platform
