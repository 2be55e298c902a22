#include "dlavp/models/nvdla/rtl/cfg_writer.h"

#include <zlib.h>

#include <algorithm>
#include <fstream>
#include <iterator>

#include "dlavp/support/error.h"
#include "dlavp/support/files.h"

namespace dlavp::rtl {
namespace {

const char* memory_word(arch::Ram ram) { return ram == arch::Ram::dram ? "pri_mem" : "sec_mem"; }

void add_records(std::string& text, std::uint64_t offset, std::span<const std::uint8_t> bytes) {
    constexpr std::size_t record_bytes = 32;
    constexpr std::string_view digits = "0123456789abcdef";
    for (std::size_t first = 0; first < bytes.size(); first += record_bytes) {
        const std::span record = bytes.subspan(first, std::min(record_bytes, bytes.size() - first));
        text += fmt::format("{{offset:{:#x}, size:{}, payload:", offset + first, record.size());
        for (const std::uint8_t byte : record) text += {'0', 'x', digits[byte >> 4], digits[byte & 15], ' '};
        text.back() = '}';
        text += " ,\n";
    }
}

std::string write_command(arch::RegisterValue value) {
    return fmt::format("reg_write(NVDLA_{}_0, {:#x});\n", core::register_name(value.reg), value.bits);
}

std::string notify_command(const RegisterWrites& writes, std::uint32_t layer) {
    const auto* source = std::ranges::find(arch::done_sources, writes.last_done, &arch::DoneInfo::source);
    return fmt::format("intr_notify({}_{}, sync_id_{});\n", source->name, writes.last_group, layer);
}

std::string as_comment(std::string text) {
    std::ranges::replace_if(
        text, [](char c) { return c < ' ' || c > '~'; }, '?');
    return "\n// " + text + "\n";
}

}  // namespace

void CfgWriter::add(const RecordedLayer& layer) {
    if (layers_ == 0) write_file(folder_ + "/trace.cfg", header());
    std::string text = as_comment(layer.title);
    for_each_region(config_, layer.writes.job,
                    [&](arch::Role, const arch::Region& region) { text += clear_fresh_pages(region); });
    text += load_changes(layer.inputs);
    for (const arch::RegisterValue& value : layer.writes.setup) text += write_command(value);
    for (const arch::RegisterValue& value : layer.writes.enables) text += write_command(value);
    text += notify_command(layer.writes, layers_);
    layer.outputs.for_each_written([&](arch::Location at, auto bytes) { image_.write(at, bytes); });
    const std::uint32_t checks_before = checks_;
    for_each_region(config_, layer.writes.job, [&](arch::Role role, const arch::Region& region) {
        if (role == arch::Role::output) text += check(region);
    });
    if (checks_ == checks_before) text += fmt::format("check_nothing(sync_id_{});\n", layers_);
    // An SDP that feeds PDP, CDMA and CACC leave done bits that a later layer must not take for its own.
    append(text + write_command(arch::reg::glb::DONE_STATUS(arch::all_done_bits)));
    ++layers_;
}

std::string CfgWriter::header() const {
    const char* preset = preset_name(config_);
    std::string options = fmt::format("--config {}", preset ? preset : "nv_small");
    for (const arch::Parameter& parameter : arch::parameters) {
        if (preset || config_.*parameter.member == arch::nv_small.*parameter.member) continue;
        options += fmt::format(" --set {}={}", parameter.name, config_.*parameter.member);
    }
    return fmt::format(
        "// Exported by dlavp, version 1. To play it: dlavp replay trace.cfg {}\n"
        "poll_reg_equal(NVDLA_CDMA.S_CBUF_FLUSH_STATUS_0, 0x1);\n",
        options);
}

/// Not every test bench starts with zeros in its memory.
std::string CfgWriter::clear_fresh_pages(const arch::Region& region) {
    constexpr std::uint64_t page_bytes = Overlay::page_bytes;
    std::string text;
    const std::uint64_t end = arch::divide_up(region.at.address + region.extent(), page_bytes);
    for (std::uint64_t first = region.at.address / page_bytes; first < end; ++first) {
        std::uint64_t last = first;
        while (last < end && cleared_pages_.insert({region.at.ram, last}).second) ++last;
        if (last == first) continue;
        text += fmt::format("mem_init({}, {:#x}, {:#x}, ALL_ZERO);\n", memory_word(region.at.ram), first * page_bytes,
                            (last - first) * page_bytes);
        first = last;
    }
    return text;
}

std::string CfgWriter::load_changes(const Overlay& inputs) {
    std::string text;
    for (const arch::Ram ram : {arch::Ram::dram, arch::Ram::sram}) {
        std::string records;
        std::uint64_t base = 0;
        inputs.for_each_written([&](arch::Location at, std::span<const std::uint8_t> bytes) {
            Bytes present(bytes.size());
            image_.read(at, present);
            if (at.ram != ram || std::ranges::equal(present, bytes)) return;
            if (records.empty()) base = at.address;
            add_records(records, at.address - base, bytes);
            image_.write(at, bytes);
        });
        if (records.empty()) continue;
        const std::string name = fmt::format("input{}.dat", loads_++);
        write_file(folder_ + "/" + name, "{\n" + records + "}\n");
        text += fmt::format("mem_load({}, {:#x}, \"{}\");\n", memory_word(ram), base, name);
    }
    return text;
}

std::string CfgWriter::check(const arch::Region& output) {
    Bytes bytes(output.extent());
    image_.read(output.at, bytes);
    std::string records = "{\n";
    add_records(records, 0, bytes);
    write_file(fmt::format("{}/expected{}.dat", folder_, checks_++), records + "}\n");
    return fmt::format("check_crc(sync_id_{}, {}, {:#x}, {:#x}, {:#x});\n", layers_,
                       output.at.ram == arch::Ram::dram ? 1 : 0, output.at.address, bytes.size(),
                       crc32_z(0, bytes.data(), bytes.size()));
}

void CfgWriter::append(const std::string& text) const {
    const std::string path = folder_ + "/trace.cfg";
    if (!(std::ofstream(path, std::ios::app) << text << std::flush)) refuse(path, "cannot write; is the disk full?");
}

}  // namespace dlavp::rtl
