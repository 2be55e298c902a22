#include "dlavp/platform/result/result.h"

#include "dlavp/firmware/loadable/host/layers.h"
#include "dlavp/models/nvdla/arch/pipeline_name.h"
#include "dlavp/platform/result/time_shares.h"

// These are the tables of the models' own types.
namespace dlavp::platform {

void stall_fields(Fields& f, Stalls& stalls, const Fields::Row& row) {
    f.section(row, [&] {
        for (std::size_t i = 0; i < stalls.size(); ++i) f(stalls[i], {timing::stall_names[i]});
    });
}

void byte_fields(Fields& f, ByteCount& dram, ByteCount& sram) {
    f(dram.read, {"dram_read_bytes", "Read from DRAM", "B"});
    f(dram.written, {"dram_write_bytes", "Written to DRAM", "B"});
    f(sram.read, {"sram_read_bytes", "Read from SRAM", "B"});
    f(sram.written, {"sram_write_bytes", "Written to SRAM", "B"});
}

void layer_fields(Fields& f, LayerRecord& layer, std::uint32_t array_macs) {
    static const auto pipelines = [] {
        std::array<const char*, static_cast<std::size_t>(arch::Pipeline::rubik) + 1> names{};
        for (std::size_t i = 0; i < names.size(); ++i) names[i] = arch::pipeline_name(static_cast<arch::Pipeline>(i));
        return names;
    }();
    f.section({}, [&] {
        f(layer.name, {"name"});
        f.derived(std::string(first_engine_name(layer)), {"engine", "The first of its pipeline"});
        f.choice(layer.pipeline, pipelines, {"pipeline", "Its engines, as `conv+sdp`"});
        f(layer.core, {"core"});
        f(layer.nodes, {"nodes", "The ONNX nodes that it computes, wholly or in part"});
        f(layer.start, {"start", "From the inference's submission", "cycles"});
        f(layer.end, {"end", "Likewise", "cycles"});
        f.derived(active_cycles(layer),
                  {"active", "Its length without the wait for the host and the layer before", "cycles"});
        f(layer.work, {"work", "With its stalls, this adds up to its length", "cycles"});
        stall_fields(f, layer.stalls, {"stalls", "By cause", "cycles"});
        f(layer.macs, {"macs", "The network's own multiply-adds"});
        f(layer.issued_macs, {"issued_macs", "What the array was given, zeros included"});
        f.derived(share_of(computed_macs(layer), active_cycles(layer) * array_macs),
                  {"mac_use", "`macs` as a share of what its core could do while it was active"});
        byte_fields(f, layer.dram, layer.sram);
        f.derived(!layer.unvalidated.any(), {"validated", "Whether all its features were compared with RTL"});
        f(layer.rtl_cycles, {"rtl_cycles", "If it ran on an RTL plug-in", "cycles"});
    });
}

const char* first_engine_name(const LayerRecord& layer) { return name_of(loadable::first_engine(layer.pipeline)); }

std::string Hardware::config_name() const {
    const char* preset = arch::preset_name(config);
    return preset != nullptr ? preset : "custom";
}

void Hardware::fields(Fields& f) {
    f.section({"nvdla"}, [&] {
        f.derived(config_name(), {"config"});
        f(cores, {"cores"});
        f(clock, {"clock"});
        for (const arch::Parameter& parameter : arch::parameters) f(config.*parameter.member, {parameter.name});
        // A file of the first release says only this of the seven features.
        std::uint32_t full = arch::is_full(config);
        f(full, {"full"});
        if (full != 0 && !arch::is_full(config)) arch::set_full(config, true);
    });
    f.derived(cores * config.macs(), {"macs"});
    f.derived(config.cbuf_banks * config.cbuf_bank_bytes(), {"cbuf_bytes"});
    f(sram_bytes, {"sram_bytes"});
    f.derived(config.bus_bytes(), {"port_bytes"});
    f(dram_bytes_per_cycle, {"dram_bytes_per_cycle"});
}

}  // namespace dlavp::platform
