#pragma once

#include <memory>
#include <vector>

#include "dlavp/models/nvdla/timing/conv/handover.h"
#include "dlavp/models/nvdla/timing/dma/reader.h"
#include "dlavp/models/nvdla/timing/dma/writer.h"
#include "dlavp/models/nvdla/timing/engine/plan.h"
#include "dlavp/models/nvdla/timing/stall_counter.h"

namespace dlavp::timing {

/// Carries out an EnginePlan: takes atoms from CACC or memory, with their operands, and passes results to a writer.
/// Each step covers as many atoms as all its streams deliver evenly.
class Engine {
public:
    /// The layer counts from `start`. `delivery` is null unless CACC feeds the engine.
    Engine(const DmaSetup& setup, EnginePlan plan, Time start, Delivery* delivery);

    void start_reading(Time time);
    /// Works as far as is known, once the readers have started. Returns whether it got any further.
    bool advance();

    bool finished() const { return done_ == atoms_; }
    /// When it took its last atom.
    Time input_done() const { return finished() ? input_done_ : unknown; }
    /// When SDP handed its last result to PDP.
    Time sdp_done() const { return input_done() + plan_.sdp_depth; }
    /// When its last result left for memory.
    Time output_done() const { return finished() ? counter_.now() + plan_.depth : unknown; }
    /// When the done bit of its last unit sets.
    Time acknowledged() const;

    /// Cycles in which the port had no room for its results.
    Cycles refused_writes() const { return whole_cycles(refused_writes_); }

    StallCounter& counter() { return counter_; }
    /// Says in the MAC array's stall counter why CACC was not emptied sooner.
    void explain_drain(StallCounter& mac_array) const;
    std::vector<DmaClient*> clients();

private:
    /// Maps the engine's atoms onto the items of a stream that goes with them, evenly.
    class Scale {
    public:
        Scale(Count items, Count atoms);
        /// Items that the first `atoms` atoms have used up, and that they have touched.
        Count used(Count atoms) const;
        Count touched(Count atoms) const;
        /// Atoms that need no more than the first `items` items.
        Count served(Count items) const;
        double items_per_atom() const { return ratio_; }

    private:
        Count items_;
        Count atoms_;
        double ratio_;
    };
    struct Feed {
        std::unique_ptr<FifoReader> reader;
        Scale scale;
        Stall cause;
    };

    void add_feeds(const DmaSetup& setup);
    Count step_end() const;
    void step(Count end);
    void await_write_room(Count beat);
    void drain(Count end, Time offered, Time first, Time last);
    void spread_results();
    void end_phase();

    EnginePlan plan_;
    Count atoms_;
    std::vector<Feed> feeds_;
    Writer writer_;
    Scale output_;  ///< It counts from `output_atom_` and `output_beat_`.
    Delivery* delivery_;
    Scale delivered_;
    StallCounter counter_;

    Count done_ = 0;
    std::size_t phase_ = 0;
    Count repeat_ = 0;
    Count phase_end_;
    Count output_atom_ = 0;
    Count output_beat_ = 0;
    Time cacc_free_ = 0;
    Time backed_up_ = 0;
    Time input_done_ = 0;
    Time refused_writes_ = 0;
};

}  // namespace dlavp::timing
