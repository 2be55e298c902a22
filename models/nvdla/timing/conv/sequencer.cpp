#include "dlavp/models/nvdla/timing/conv/sequencer.h"

#include "dlavp/models/nvdla/timing/hardware.h"

namespace dlavp::timing {

Sequencer::Sequencer(const arch::Config& config, const ConvShape& shape, Time start, Time enabled,
                     const ConvHandover& before, ConvHandover& after)
    : shape_(shape),
      credits_(cacc::positions(config, shape.group_kernels) * (config.older_design ? 1 : shape.results)),
      result_path_(cacc::result_path(config)),
      enabled_(enabled),
      before_(before),
      after_(after),
      counter_(start) {
    after.csc_free = after.data_released = unknown;
    after.delivery.positions = shape.positions();
    after.delivery.cycles_per_position = cacc::cycles_per_position(config, shape.group_kernels);
}

bool Sequencer::advance(const Fetcher& fetcher) {
    const Count issued = after_.delivery.ready.size();
    while (!finished() && (lines_left_ > 0 || begin_group(fetcher)) && issue_stripe()) {
        if (lines_left_ == 0) end_group(fetcher);
    }
    return after_.delivery.ready.size() != issued;
}

Time Sequencer::weight_load_cycles() const {
    const Count kernels = std::min(shape_.group_kernels, shape_.kernels - group_ * shape_.group_kernels);
    return static_cast<Time>(std::clamp<Count>(divide_up(kernels, shape_.kernels_per_load), 2, shape_.shortest_pass));
}

bool Sequencer::begin_group(const Fetcher& fetcher) {
    const Time input = fetcher.input_ready();
    if (input == unknown || started() == unknown) return false;
    const Time weights = fetcher.weights_ready(group_);
    const Time ready = std::max({started() + csc::start, input, weights});
    if (ready == unknown) return false;
    if (group_ == 0) {
        counter_.wait_until(enabled_, Stall::host);
        counter_.wait_until(std::max(started(), fetcher.started()), Stall::earlier_layer);
        counter_.wait_until(started() + csc::start, Stall::pipeline);
        counter_.wait_until(input, Stall::input_fetch);
    }
    counter_.wait_until(weights, Stall::weight_fetch);
    // The weights of a pass are loaded during the pass before it, if they are there by then.
    last_pass_ = std::max(last_pass_, ready + csc::sequence_queue);
    counter_.wait_until(last_pass_ + weight_load_cycles(), Stall::weight_load);
    shortest_pass_ = group_ + 1 == shape_.groups ? shape_.shortest_last_pass : shape_.shortest_pass;
    lines_left_ = shape_.lines;
    positions_left_ = shape_.line_positions;
    return true;
}

/// When CACC will have room for so many more positions.
Time Sequencer::credit_for(Count positions) const {
    Count replaced = after_.delivery.ready.size() + positions - 1 - credits_;
    const Delivery& delivery = replaced < 0 ? before_.delivery : after_.delivery;
    if (replaced < 0) replaced += delivery.positions;
    if (replaced < 0) return 0;
    return replaced < delivery.left.size() ? delivery.left.at(replaced) + cacc::credit_path : unknown;
}

bool Sequencer::issue_stripe() {
    const Count stripe = shape_.stripe(positions_left_);
    const Count results = stripe * shape_.results;
    const Time credit = credit_for(results);
    if (credit == unknown) return false;

    const Count pass = shape_.pass_cycles(stripe, shortest_pass_);
    const auto run = [&](Count passes) {
        counter_.work(static_cast<Time>(passes * stripe));
        counter_.stall(Stall::weight_load, static_cast<Time>(passes * (pass - stripe)));
    };
    run(shape_.passes - 1);
    last_weight_load_ = shape_.passes > 1 ? counter_.now() - static_cast<Time>(pass) : last_pass_;
    counter_.wait_until(std::min(credit, sdp_enabled_), Stall::host);
    counter_.wait_until(credit, Stall::accumulator_drain);
    last_pass_ = counter_.now();
    last_stripe_ = stripe;

    positions_left_ -= stripe;
    if (positions_left_ == 0 && --lines_left_ > 0) positions_left_ = shape_.line_positions;
    if (lines_left_ == 0 && group_ + 1 == shape_.groups) {
        counter_.work(static_cast<Time>(stripe));
    } else {
        run(1);
    }
    after_.delivery.ready.append(results, last_pass_ + result_path_, 1 / static_cast<Time>(shape_.results));
    after_.delivery.left.forget_before(after_.delivery.ready.size() - cacc::most_positions);
    return true;
}

void Sequencer::end_group(const Fetcher& fetcher) {
    const Time released = last_weight_load_ + weight_load_cycles() + csc::release_path;
    const Count beats = group_ + 1 == shape_.groups ? after_.weight_beats : fetcher.weight_beats(group_);
    after_.weights_released.append(beats - after_.weights_released.size(), released, 0);
    if (++group_ < shape_.groups) return;
    const Time issued = last_pass_ + static_cast<Time>(last_stripe_);
    after_.data_released = issued + csc::release_path;
    after_.csc_free = issued + csc::done_flush;
}

}  // namespace dlavp::timing
