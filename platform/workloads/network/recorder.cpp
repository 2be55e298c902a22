#include "dlavp/platform/workloads/network/recorder.h"

#include <algorithm>

#include "dlavp/firmware/loadable/host/layers.h"

namespace dlavp::platform {
namespace {

/// The layers must be in the order of their starts.
std::uint64_t busy_cycles(const std::vector<LayerSpan>& layers) {
    std::uint64_t busy = 0;
    std::uint64_t counted_to = 0;
    for (const LayerSpan& layer : layers) {
        if (layer.end <= counted_to) continue;
        busy += layer.end - std::max(layer.start, counted_to);
        counted_to = layer.end;
    }
    return busy;
}

}  // namespace

void add_layer_span(Inference& inference, const loadable::HardwareLayer& layer, const core::LayerRecord& event,
                    std::uint64_t start) {
    LayerSpan span;
    static_cast<Span&>(span) = {layer.name, layer.nodes, event.start - start, event.end - start};
    span.reads = event.reads;
    span.writes = event.writes;
    span.core = event.core;
    span.pipeline = layer.job.pipeline;
    span.engine = loadable::name_of(loadable::first_engine(span.pipeline));
    span.work = event.work;
    span.stalls = event.stalls;
    span.macs = event.macs;
    inference.dram_read_bytes += span.dram_read_bytes = event.dram.read;
    inference.dram_write_bytes += span.dram_write_bytes = event.dram.written;
    inference.sram_read_bytes += span.sram_read_bytes = event.sram.read;
    inference.sram_write_bytes += span.sram_write_bytes = event.sram.written;
    span.validated = event.validated;
    span.rtl_cycles = event.rtl_cycles.value_or(0);
    inference.layers.push_back(std::move(span));
}

void close_inference(Inference& inference, std::uint64_t cycles) {
    std::ranges::stable_sort(inference.layers, {}, &LayerSpan::start);
    inference.total_cycles = cycles;
    inference.accelerator_cycles = busy_cycles(inference.layers);
    inference.host_cycles = inference.total_cycles - inference.accelerator_cycles;
}

void Recorder::add_layer(const loadable::HardwareLayer& layer, const core::LayerRecord& event) {
    add_layer_span(inference_, layer, event, start_);
}

void Recorder::begin_step(const loadable::HostStep& step, std::uint64_t now) {
    Span span{step.name, step.nodes, now - start_};
    for_each_range(step, [&](arch::Region range, bool written) {
        range.at = instance_.locate(range.at);
        if (range.bytes() != 0) (written ? span.writes : span.reads).push_back(range);
    });
    inference_.host_operators.push_back(std::move(span));
}

void Recorder::end_step(std::uint64_t now) { inference_.host_operators.back().end = now - start_; }

void Recorder::begin_copy(bool to_card, dlavp_range range, std::uint64_t now) {
    const arch::Region bytes{{arch::Ram::dram, range.address}, range.bytes};
    inference_.copies.push_back(
        {{to_card ? "copy to card" : "copy to host", {}, now - start_, 0, {bytes}, {bytes}}, to_card, range.bytes});
}

void Recorder::end_copies(std::uint64_t now) {
    for (; ended_copies_ < inference_.copies.size(); ++ended_copies_)
        inference_.copies[ended_copies_].end = now - start_;
}

Inference Recorder::finish(std::uint64_t now) {
    close_inference(inference_, now - start_);
    return std::move(inference_);
}

}  // namespace dlavp::platform
