#include "dlavp/models/nvdla/timing/conv/fetcher.h"

#include "dlavp/models/nvdla/arch/cbuf.h"
#include "dlavp/models/nvdla/timing/hardware.h"

namespace dlavp::timing {

Fetcher::Fetcher(const DmaSetup& setup, const arch::Convolution& conv, Time enabled, const ConvHandover& before,
                 ConvHandover& after)
    : Fetcher(setup, conv, input_fetch(setup.config, conv), before, after) {
    enabled_ = enabled;
}

Fetcher::Fetcher(const DmaSetup& setup, const arch::Convolution& conv, const InputFetch& fetch,
                 const ConvHandover& before, ConvHandover& after)
    : before_(before),
      after_(after),
      input_(setup, Client::cdma_data, fetch.regions, fetch.pace, fetch.window, fetch.asking),
      weights_(setup, Client::cdma_weight, conv.buffer.reuse_weights ? Regions{} : weight_regions(setup.config, conv),
               1, mcif::outstanding_beats),
      input_path_(fetch.path),
      weight_path_(cdma::weight_path(setup.config)),
      start_(cdma::start(setup.config)) {
    const arch::Config& config = setup.config;
    const Count slices = arch::input_slices(conv) - conv.buffer.inherited_slices;
    const Count slice_entries =
        std::max(conv.buffer.entries_per_slice, arch::entries_per_slice(config, conv)) * conv.batches;
    const Count free_entries = Count{conv.buffer.data_banks} * config.cbuf_bank_depth - before.data_entries;
    const Count free_slices = std::max<Count>(0, free_entries) / slice_entries;
    input_beside_previous_ =
        free_slices >= slices ? input_.beats() : input_.beats() * (free_slices / fetch.grain * fetch.grain) / slices;

    after.buffer = conv.buffer;
    after.cdma_free = unknown;
    after.data_entries = arch::input_slices(conv) * slice_entries;
    after.weight_beats = beats_in(weight_regions(config, conv), config.bus_bytes());

    const double group_kernels = arch::kernels_per_group(config, conv.precision);
    const double kernel_beats = conv.weights.compressed
                                    ? static_cast<double>(after.weight_beats) / conv.weights.kernels
                                    : static_cast<double>(arch::packed_kernel_bytes(conv)) / config.bus_bytes();
    beats_per_group_ = group_kernels * kernel_beats;
    // The hardware would hang on banks that are too few for what must be in them at once. The model takes them as
    // enough.
    const Count at_once = conv.buffer.keep_weights ? after.weight_beats : weight_beats(0) + 1;
    Count capacity = Count{conv.buffer.weight_banks} * config.cbuf_bank_bytes() / config.bus_bytes();
    // The mask of compressed weights arrives among them, but has a bank of its own.
    if (conv.weights.compressed && conv.weights.bytes != 0) {
        capacity += capacity * conv.weights.mask_bytes / conv.weights.bytes;
    }
    weight_capacity_ = std::max(at_once, capacity + cdma::weight_overshoot(config));
}

Count Fetcher::weight_beats(Count group) const {
    const auto beats = static_cast<Count>(std::ceil(static_cast<double>(group + 1) * beats_per_group_));
    return std::min(after_.weight_beats, beats);
}

void Fetcher::advance(Time csc_start) {
    if (after_.cdma_free != unknown) return;
    started_ = std::max(enabled_, before_.cdma_free);
    if (started_ == unknown) return;
    if (input_.permitted() < input_.beats()) permit_input(csc_start);
    if (weights_.permitted() < weights_.beats()) permit_weights(csc_start);
    after_.cdma_free = std::max(input_done(), weights_done());
}

Time Fetcher::first_request(bool banks_change, Time csc_start) const {
    return (banks_change ? std::max(started_, csc_start) + cdma::bank_change : started_) + start_;
}

void Fetcher::permit_input(Time csc_start) {
    const bool banks_change = after_.buffer.data_banks != before_.buffer.data_banks;
    const Time start = first_request(banks_change, csc_start);
    if (start == unknown) return;
    if (input_.permitted() == 0) input_.permit(banks_change ? input_.beats() : input_beside_previous_, start);
    // What a layer keeps is given up only when CSC sees that the next does not reuse it.
    const Time released = before_.buffer.keep_data ? csc_start + csc::release_path : before_.data_released;
    if (released != unknown) input_.permit(input_.beats(), std::max(start, released));
}

// The weight banks are a ring: a beat takes the place of the one that was fetched `weight_capacity_` beats before it.
void Fetcher::permit_weights(Time csc_start) {
    const bool banks_change = after_.buffer.data_banks != before_.buffer.data_banks ||
                              after_.buffer.weight_banks != before_.buffer.weight_banks;
    const Time start = first_request(banks_change, csc_start);
    const Count held = banks_change ? 0 : before_.weight_beats;
    while (start != unknown && weights_.permitted() < weights_.beats()) {
        const Count replaced = weights_.permitted() - weight_capacity_;
        if (replaced < -held) {
            weights_.permit(-held - replaced, start);
        } else if (replaced < 0 && before_.buffer.keep_weights) {
            if (csc_start == unknown) return;
            weights_.permit(-replaced, std::max(start, csc_start + csc::release_path));
        } else {
            const Timeline& released = replaced < 0 ? before_.weights_released : after_.weights_released;
            const Count beat = replaced < 0 ? replaced + held : replaced;
            if (beat >= released.size()) return;
            weights_.permit(released.even_until(beat) - beat, std::max(start, released.at(beat)));
        }
    }
}

Time Fetcher::input_ready() const {
    if (input_.beats() == 0) return started_;
    return input_.finished() ? input_.answers().last() + input_path_ : unknown;
}

Time Fetcher::weights_ready(Count group) const {
    if (weights_.beats() == 0) return started_;
    const Count beats = weight_beats(group);
    return beats <= weights_.answers().size() ? weights_.answers().at(beats - 1) + weight_path_ : unknown;
}

Time Fetcher::input_done() const { return input_ready() + (input_.beats() == 0 ? cdma::reuse_done : cdma::input_done); }

Cycles Fetcher::awaited_input() const {
    return input_.beats() == 0 ? 0 : static_cast<Cycles>(input_.awaited() + input_path_);
}

Time Fetcher::weights_done() const {
    if (weights_.beats() == 0) return started_ + cdma::reuse_done;
    return weights_.finished() ? weights_.answers().last() + weight_path_ + cdma::weight_done : unknown;
}

}  // namespace dlavp::timing
