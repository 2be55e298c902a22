#include <algorithm>
#include <charconv>

#include "dlavp/firmware/abi/memory_map.h"
#include "dlavp/models/cpu_host/elf_image.h"
#include "dlavp/platform/workloads/firmware/firmware.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

/// A transfer starts here, and its symbol has so much room from here.
struct Anchor {
    std::uint64_t address = 0;
    std::optional<std::uint64_t> room{};
};

std::optional<std::uint64_t> spelled_address(std::string_view text) {
    const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    const char* end = text.data() + text.size();
    std::uint64_t value = 0;
    const auto result = std::from_chars(text.data() + (hexadecimal ? 2 : 0), end, value, hexadecimal ? 16 : 10);
    return result.ec == std::errc{} && result.ptr == end ? std::optional<std::uint64_t>(value) : std::nullopt;
}

Anchor resolve_anchor(const Setting& at, const cpu_host::ElfImage& firmware) {
    const std::string text = at.text();
    if (const auto address = spelled_address(text)) return {*address};
    const std::size_t plus = text.find('+');
    const std::string name(trim(text.substr(0, plus)));
    const auto offset = plus == std::string::npos ? 0 : spelled_address(trim(text.substr(plus + 1)));
    if (!offset || name.empty() || (name.front() >= '0' && name.front() <= '9')) {
        at.refuse("give an address, a symbol, or symbol+offset");
    }
    const auto named = [&](const cpu_host::ElfImage::Symbol& symbol) { return symbol.name == name; };
    if (std::count_if(firmware.symbols.begin(), firmware.symbols.end(), named) > 1) {
        at.refuse(fmt::format("the firmware has several symbols '{}'; rename one, or give an address", name));
    }
    const auto symbol = firmware.find(name);
    if (!symbol) {
        std::vector<std::string> names;
        names.reserve(firmware.symbols.size());
        for (const auto& known : firmware.symbols) names.push_back(known.name);
        const std::string spelling = suggest(name, names);
        at.refuse("the firmware has no such symbol; " +
                  (closest(name, names) ? spelling : "keep it with DLAVP_LOADED, and do not strip the file"));
    }
    if (symbol->size == 0) return {symbol->address + *offset};
    return {symbol->address + *offset, symbol->size - std::min<std::uint64_t>(*offset, symbol->size)};
}

std::uint64_t checked_address(const SocSpec& system, const Setting& at, const Anchor& anchor, std::uint64_t bytes) {
    if (anchor.room && bytes > *anchor.room) {
        at.refuse(fmt::format("this symbol has room for {} bytes, not {}", *anchor.room, bytes));
    }
    const auto lies_in = [&](std::uint64_t base, std::uint64_t size) {
        return anchor.address >= base && bytes <= size && anchor.address - base <= size - bytes;
    };
    if (!lies_in(DLAVP_DRAM_BASE, system.dram.size) && !lies_in(DLAVP_SRAM_BASE, system.sram.size)) {
        at.refuse(
            fmt::format("{} bytes at {:#x} are not in memory: {}", bytes, anchor.address, describe_memories(system)));
    }
    return anchor.address;
}

/// The start-up code would wipe the file out without a word.
void check_not_cleared(const Setting& at, const cpu_host::ElfImage& firmware, const UserFirmware::Load& load) {
    const auto start = firmware.find("__bss_start");
    const auto end = firmware.find("__bss_end");
    if (start && end && load.address < end->address && load.address + load.content.size() > start->address) {
        at.refuse("this lies in .bss, which the start-up code clears; declare the variable with DLAVP_LOADED");
    }
}

const Setting& place_of(const Scenario& scenario, const Transfer& transfer, const std::string& key) {
    if (transfer.file.empty() || !transfer.at) {
        scenario.refuse(key, fmt::format("'{}' is incomplete", key), "give 'file' and 'at'");
    }
    return *transfer.at;
}

}  // namespace

UserFirmware open_firmware(const Scenario& scenario) {
    constexpr std::uint64_t largest_firmware = 256 << 20;
    const ApplicationSpec& spec = scenario.application;
    UserFirmware firmware{spec.firmware, read_file(spec.firmware, largest_firmware)};
    if (spec.random_fill) firmware.fill_seed = spec.seed;
    const auto image = cpu_host::ElfImage::parse(firmware.elf, spec.firmware, scenario.soc.host.isa);
    for (const Transfer& transfer : spec.loads) {
        const Setting& at = place_of(scenario, transfer, fmt::format("memory.load.{}", firmware.loads.size()));
        const Anchor anchor = resolve_anchor(at, image);
        Bytes content = read_file(transfer.file);
        const std::uint64_t address = checked_address(scenario.soc, at, anchor, content.size());
        firmware.loads.push_back({address, std::move(content)});
        check_not_cleared(at, image, firmware.loads.back());
    }
    for (const Transfer& transfer : spec.dumps) {
        const std::string key = fmt::format("memory.dump.{}", firmware.dumps.size());
        const Setting& at = place_of(scenario, transfer, key);
        const Anchor anchor = resolve_anchor(at, image);
        const std::uint64_t bytes = transfer.bytes != 0 ? transfer.bytes : anchor.room.value_or(0);
        if (bytes == 0) at.refuse("the firmware does not say how large this is; give 'size'");
        const auto same_file = [&](const UserFirmware::Dump& other) { return other.file == transfer.file; };
        if (std::any_of(firmware.dumps.begin(), firmware.dumps.end(), same_file)) {
            scenario.refuse(key + ".file", "two dumps have this name", "rename one");
        }
        firmware.dumps.push_back({transfer.file, checked_address(scenario.soc, at, anchor, bytes), bytes});
    }
    return firmware;
}

}  // namespace dlavp::platform
