#include "dlavp/models/nvdla/core/bdma_queue.h"

#include "dlavp/models/nvdla/core/decode.h"

namespace dlavp::core {
namespace {

namespace bdma = arch::reg::bdma;

bool files_transfer(arch::Register target, std::uint32_t value) {
    return target == bdma::CFG_OP && bdma::EN.read(value);
}

std::optional<std::uint32_t> launched_group(arch::Register target, std::uint32_t value) {
    if (target == bdma::CFG_LAUNCH0 && bdma::GRP0_LAUNCH.read(value)) return 0;
    if (target == bdma::CFG_LAUNCH1 && bdma::GRP1_LAUNCH.read(value)) return 1;
    return std::nullopt;
}

}  // namespace

const char* BdmaQueue::objection(arch::Register target, std::uint32_t value) const {
    if (files_transfer(target, value) && free_slots() == 0) return "all 20 of BDMA's slots are taken";
    const auto group = launched_group(target, value);
    return group && launched_[*group] != 0 ? "that group is still busy; wait for its done interrupt" : nullptr;
}

std::unique_ptr<EnabledLayer> BdmaQueue::note_write(arch::Register target, std::uint32_t value, Cycles now) {
    std::unique_ptr<EnabledLayer> layer;
    if (files_transfer(target, value)) filed_.transfers[filed_.count++] = decode_bdma(config_, snapshot(0));
    if (const auto group = launched_group(target, value)) {
        layer = std::make_unique<EnabledLayer>();
        *layer = {
            .job = {.pipeline = arch::Pipeline::bdma, .bdma = filed_}, .registers = snapshot(*group), .enabled = now};
        launched_[*group] = filed_.count;
        filed_.count = 0;
    }
    show_status();
    return layer;
}

void BdmaQueue::retire(std::uint32_t group) {
    launched_[group] = 0;
    show_status();
}

Programming BdmaQueue::snapshot(std::uint32_t group) const {
    Programming registers;
    registers.add(arch::Unit::bdma, group, file_.words(arch::Unit::bdma, 0));
    return registers;
}

void BdmaQueue::show_status() {
    file_.set(bdma::FREE_SLOT, 0, free_slots());
    file_.set(bdma::IDLE, 0, launched_[0] + launched_[1] == 0);
    file_.set(bdma::GRP0_BUSY, 0, launched_[0] != 0);
    file_.set(bdma::GRP1_BUSY, 0, launched_[1] != 0);
}

}  // namespace dlavp::core
