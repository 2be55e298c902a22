#pragma once

#include "dlavp/models/nvdla/timing/engine/plan.h"

// The older design's ports move two atoms a beat, so the way in which a client cuts its lines into requests decides how
// many beats they take.

namespace dlavp::timing::older {

/// What some requests cost.
struct PortCost {
    Count beats = 0;        ///< On the port, where a request that starts on an odd atom may take one more.
    Count words = 0;        ///< In the client's FIFO, which holds each request's atoms two by two.
    Time bursts = 0;        ///< The arbiter grants them one at a time.
    Time write_cycles = 0;  ///< The write path takes so long for them.

    void operator+=(const PortCost& other) {
        beats += other.beats;
        words += other.words;
        bursts += other.bursts;
        write_cycles += other.write_cycles;
    }
};

/// Each line is a request, or is cut into requests of `longest` atoms, which must be an even number.
PortCost port_cost(const arch::Region& region, Count longest = 0);
PortCost port_cost(const Regions& regions, Count longest = 0);

/// The write path's cycles for a request that starts so many atoms into a burst.
Time write_cycles(Count offset, Count atoms);

/// Makes the regions take `beats`. A walk joins lines, and so misses the beats that two requests both touch; those are
/// added as a second visit to the start of each region.
void add_shared_beats(Regions& regions, Count beats);

/// Gives a stream the beats of `cost`, and a FIFO and a buffer of so many words.
void set_stream(StreamPlan& stream, const PortCost& cost, Count fifo_words, Count buffer_words);

}  // namespace dlavp::timing::older
