#pragma once

#include "dlavp/firmware/driver/core.h"
#include "dlavp/firmware/loadable/task.h"
#include "dlavp/firmware/operators/operators.h"

namespace dlavp::runtime {

using firmware::Array;

struct HostStep {
    loadable::Step step{};
    Array<operators::Input> inputs{};
    uint32_t number = 0;  ///< This counts among all of the loadable's steps.
};

/// The work between two barriers.
struct Stage {
    uint32_t operations = 0;
    Array<HostStep> steps{};
};

/// A loadable made ready to run on given cores and at given addresses, one inference at a time.
struct Network {
    enum class State { idle, uploading, waiting_for_cores, running, downloading };

    uint32_t id = 0;  ///< The markers carry this number.
    Array<const uint8_t> cores{};
    Array<driver::Schedule> schedules{};  ///< Each core has one.
    Array<Stage> stages{};
    Array<const dlavp_range> uploads{};
    Array<const dlavp_range> downloads{};

    // The scheduler's.
    State state = State::idle;
    uint32_t stage = 0;
    uint32_t unfinished = 0;  ///< This counts the stage's operations, and its host steps as one.
    uint32_t last_copy = 0;   ///< It waits for the copy of this number.
    Network* next = nullptr;
    Network* next_for_host = nullptr;
};

/// Reads the loadable and works out every register write, on the heap. Faults if it is for other hardware.
void prepare(loadable::ByteSpan file, const dlavp_instance& instance, Network& network);

void run_step(const HostStep& step);

}  // namespace dlavp::runtime
