#include "dlavp/models/nvdla/datapath/datapath.h"

#include <algorithm>
#include <cassert>

#include "dlavp/models/nvdla/datapath/cdp.h"
#include "dlavp/models/nvdla/datapath/convolution/convolve.h"
#include "dlavp/models/nvdla/datapath/movers.h"
#include "dlavp/models/nvdla/datapath/pdp.h"
#include "dlavp/models/nvdla/datapath/sdp/layer.h"
#include "dlavp/models/nvdla/datapath/transfer.h"
#include "dlavp/support/error.h"

namespace dlavp::datapath {
namespace {

/// The registers can describe cubes of half a terabyte, and the model holds a copy of each.
void check_cube_size(std::uint64_t bytes) {
    constexpr std::uint64_t most_mebibytes = 1024;
    if (bytes <= most_mebibytes << 20) return;
    throw SimulationFault(
        fmt::format("a hardware layer works on {} MiB at once, and the model's limit is {} MiB; "
                    "check its sizes, or split it",
                    bytes >> 20, most_mebibytes));
}

void check_job_size(const arch::Config& config, const arch::Job& job) {
    for_each_region(config, job, [](arch::Role, const arch::Region& region) { check_cube_size(region.bytes()); });
    if (job.has_sdp()) check_cube_size(sdp_output_region(config, job.sdp).bytes());
}

/// Fills SDP with one batch, from the convolution or from memory, and sends its result on.
void run_sdp_batch(Context& context, const arch::Job& job, const Captured& captured, Kept kept, std::uint32_t batch,
                   Statistics& statistics) {
    const double largest_element = 1U << (element_bits(job.sdp.input_precision) - 1);
    SdpLayer layer(context, job.sdp, job.has_conv() ? largest_sum(job.conv) : largest_element, statistics.sdp,
                   kept.sdp);
    const arch::Region stored = sdp_output_region(context.config, job.sdp, batch);
    if (job.has_conv()) {
        // The input is padded before the first surface is delivered.
        if (job.sdp_writes_memory() && captured.weights->in_memory == nullptr) layer.store_at_once(stored);
        const auto deliver = [&](std::uint32_t surface, const std::int32_t* sums) {
            layer.process_surface(surface, sums);
        };
        convolve(
            {context, job.conv, *captured.input, *captured.weights, batch, deliver, statistics.accumulator_saturated});
    } else {
        layer.process_memory(batch);
    }

    const std::span<std::uint8_t> output = layer.output();
    if (job.sdp.compares()) {
        statistics.unequal |= std::any_of(output.begin(), output.end(), [](std::uint8_t byte) { return byte != 0; });
    } else if (job.sdp_feeds_pdp()) {
        statistics.pdp = run_pdp(context, job.pdp, output);
    } else if (!output.empty()) {
        write_region(context.memory, stored, output.data());
    }
}

void run_sdp(Context& context, const arch::Job& job, const Captured& captured, Kept kept, Statistics& statistics) {
    if (job.has_conv()) {
        assert(captured.input && captured.weights);
        assert(job.conv.output.positions() == job.sdp.input.size.positions());
        check_cube_size(padded_shape(job.conv, *captured.input).elements());
        if (!job.conv.buffer.reuse_data) statistics.conv_input = captured.input->specials;
        if (!job.conv.buffer.reuse_weights) statistics.conv_weights = captured.weights->specials;
    }
    for (std::uint32_t batch = 0; batch < (job.has_conv() ? job.conv.batches : job.sdp.batches); ++batch) {
        run_sdp_batch(context, job, captured, kept, batch, statistics);
    }
    if (!job.sdp.count_events) statistics.sdp = {};
}

Statistics run_engines(Context& context, const arch::Job& job, const Captured& captured, Kept kept) {
    check_job_size(context.config, job);
    Statistics statistics;
    if (job.has_sdp()) run_sdp(context, job, captured, kept, statistics);
    if (job.pipeline == arch::Pipeline::pdp) {
        const arch::Region input = cube_region(context.config, job.pdp.precision, job.pdp.input);
        statistics.pdp = run_pdp(context, job.pdp, read_region(context.memory, input, context.input));
    }
    if (job.pipeline == arch::Pipeline::cdp) statistics.cdp = run_cdp(context, job.cdp);
    if (job.pipeline == arch::Pipeline::bdma) run_bdma(context, job.bdma);
    if (job.pipeline == arch::Pipeline::rubik) run_rubik(context, job.rubik);
    return statistics;
}

}  // namespace

struct Datapath::State {
    Context context;
    Captured in_cbuf{};

    // CDMA fetches after all if it is told to reuse what the layer before did not keep.
    std::shared_ptr<const BufferedInput> capture_input(const arch::Convolution& conv, bool used_at_once) {
        std::shared_ptr<const BufferedInput> input = std::move(in_cbuf.input);
        const bool leaves_slices = conv.buffer.keep_data || conv.buffer.release_slices < conv.input.size.height;
        if (conv.buffer.inherited_slices != 0) {
            if (!input) throw SimulationFault("a layer on the model cannot inherit slices from one that ran on RTL");
            input = std::make_shared<const BufferedInput>(extend_input(context.config, context.memory, conv, *input));
        } else if (!conv.buffer.reuse_data || !input || !input->suits(conv)) {
            input = std::make_shared<const BufferedInput>(
                fetch_input(context.config, context.memory, conv, used_at_once && !leaves_slices));
        }
        if (leaves_slices) in_cbuf.input = input;
        return input;
    }

    std::shared_ptr<const BufferedWeights> capture_weights(const arch::Convolution& conv, bool used_at_once) {
        std::shared_ptr<const BufferedWeights> weights = std::move(in_cbuf.weights);
        if (!conv.buffer.reuse_weights || !weights || !weights->suits(context.config, conv)) {
            check_cube_size(weight_layout(context.config, conv).bytes());
            const bool used_once = used_at_once && !conv.buffer.keep_weights;
            weights = std::make_shared<const BufferedWeights>(fetch_weights(context, conv, used_once));
        }
        if (conv.buffer.keep_weights) in_cbuf.weights = weights;
        return weights;
    }
};

Datapath::Datapath(const arch::Config& config, Memory& memory, Kernels kernels)
    : state_(new State{{config, memory, kernels == Kernels::vector ? simd::best_kernels() : nullptr}}) {}

Datapath::~Datapath() = default;

std::shared_ptr<const BufferedInput> Datapath::capture_input(const arch::Convolution& conv) {
    return state_->capture_input(conv, false);
}

std::shared_ptr<const BufferedWeights> Datapath::capture_weights(const arch::Convolution& conv) {
    return state_->capture_weights(conv, false);
}

Statistics Datapath::execute(const arch::Job& job, const Captured& captured) {
    return run_engines(state_->context, job, captured, {});
}

Statistics Datapath::run(const arch::Job& job, Kept kept) {
    if (!job.has_conv()) return run_engines(state_->context, job, {}, kept);
    // One batch is stored before the next is computed.
    const bool at_once = job.conv.batches == 1;
    Captured captured{state_->capture_input(job.conv, at_once)};
    if (kept.weights == nullptr) {
        captured.weights = state_->capture_weights(job.conv, at_once);
    } else {
        if (!*kept.weights) *kept.weights = capture_weights(job.conv);
        captured.weights = *kept.weights;
        state_->in_cbuf.weights = job.conv.buffer.keep_weights ? captured.weights : nullptr;
    }
    return run_engines(state_->context, job, captured, kept);
}

}  // namespace dlavp::datapath
