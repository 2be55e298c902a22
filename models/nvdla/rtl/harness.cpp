#include "dlavp/models/nvdla/rtl/harness.h"

#include "dlavp/models/nvdla/core/interposer.h"
#include "dlavp/models/nvdla/timing/estimate.h"
#include "dlavp/support/error.h"

namespace dlavp::rtl {
namespace {

constexpr Cycles reset_cycles = 32;
constexpr Cycles longest_access = 10'000;
constexpr Cycles longest_flush = 1'000'000;
constexpr std::uint64_t sram_tags = std::uint64_t{1} << 62;

}  // namespace

Harness::Harness(Plugin plugin, const arch::Config& config)
    : plugin_(std::move(plugin)),
      config_(config),
      dbb_(arch::Ram::dram, config.bus_bytes(), core::Interposer::own_tag),
      sram_(arch::Ram::sram, config.bus_bytes(), core::Interposer::own_tag | sram_tags) {
    // An asynchronous reset needs an edge, and its release takes some cycles to spread.
    for (const bool in_reset : {false, true, false}) {
        pins_.in_reset = in_reset;
        for (Cycles i = 0; i < reset_cycles; ++i) plugin_.cycle(pins_);
    }
    while (plugin_.has(DLAVP_RTL_CONV) && read(arch::reg::cdma::S_CBUF_FLUSH_STATUS) == 0) {
        if (now_ < longest_flush) continue;
        throw SimulationFault(
            fmt::format("{}: the design never sets CDMA.S_CBUF_FLUSH_STATUS after reset", plugin_.path()));
    }
}

void Harness::attach(const Backing& backing, Cycles now) {
    backing_ = backing;
    last_activity_ = now_ = now;
}

void Harness::step() {
    dbb_.drive(pins_.dbb, now_);
    sram_.drive(pins_.sram, now_);
    plugin_.cycle(pins_);
    if (backing_.memory != nullptr) {
        dbb_.sample(pins_.dbb, now_, backing_);
        sram_.sample(pins_.sram, now_, backing_);
    }
    // Waiting for the memory is not the design's fault; leaving its answer untaken is.
    const auto waits = [](const AxiTarget& target, const dlavp_rtl_axi& axi) {
        return !target.idle() && !(axi.read_valid && !axi.read_ready) && !(axi.response_valid && !axi.response_ready);
    };
    if (waits(dbb_, pins_.dbb) || waits(sram_, pins_.sram)) last_activity_ = now_;
    if (access_start_) step_register_bus();
    ++now_;
}

void Harness::step_register_bus() {
    if (pins_.csb_valid) {
        pins_.csb_valid = !pins_.csb_ready;
        if (pins_.csb_ready && pins_.csb_write) return access_start_.reset();
    } else if (pins_.csb_answer_valid) {
        answer_ = pins_.csb_answer;
        return access_start_.reset();
    }
    if (now_ - access_start_.value_or(now_) < longest_access) return;
    throw SimulationFault(fmt::format("{}: the design has not answered an access to the register at {:#x} in {} cycles",
                                      plugin_.path(), pins_.csb_address * 4, longest_access));
}

void Harness::reply(std::uint64_t tag, const timing::Reply& reply) {
    (tag & sram_tags ? sram_ : dbb_).reply(tag, reply);
}

void Harness::begin_access(std::uint32_t address, const std::uint32_t* written) {
    pins_.csb_valid = true;
    pins_.csb_write = written != nullptr;
    pins_.csb_address = static_cast<std::uint16_t>(address / 4);
    pins_.csb_data = written ? *written : 0;
    access_start_ = now_;
    if (written) last_activity_ = now_;
}

std::uint32_t Harness::read(arch::Register reg) {
    begin_access(register_address(config_, reg), nullptr);
    while (access_open()) step();
    return answer_;
}

timing::LayerReport Harness::take_traffic() {
    const auto take = [](const timing::Traffic& all, timing::Traffic& taken) {
        const timing::Traffic fresh{all.read_beats - taken.read_beats, all.write_beats - taken.write_beats};
        taken = all;
        return fresh;
    };
    return {.dram = take(dbb_.traffic(), taken_.dram), .sram = take(sram_.traffic(), taken_.sram)};
}

Cycles hang_timeout(const arch::Config& config, const arch::Job& job) {
    constexpr Cycles least = 100'000;
    arch::Job alone = job;
    alone.conv.buffer.reuse_data = alone.conv.buffer.reuse_weights = false;
    return least + 4 * timing::estimate(config, alone).cycles();
}

}  // namespace dlavp::rtl
