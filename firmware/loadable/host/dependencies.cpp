#include "dlavp/firmware/loadable/host/dependencies.h"

#include <array>
#include <stdexcept>

#include "dlavp/firmware/loadable/host/layers.h"

// An operation has room for one consumer on each engine. That is enough, because an engine enables its operations in
// order: the first that waits for something holds back all that follow.
namespace dlavp::loadable {
namespace {

/// Whether SDP's operands may be among what `producer` writes.
bool takes_operands_from(const arch::Config& config, const arch::Job& job, const arch::Job& producer) {
    bool found = false;
    arch::for_each_region(config, job, [&](arch::Role role, const arch::Region& read) {
        if (role < arch::Role::bs_operands || role > arch::Role::ew_operands) return;
        arch::for_each_region(config, producer, [&](arch::Role other, const arch::Region& written) {
            found = found || (other == arch::Role::output && read.at.ram == written.at.ram &&
                              read.at.address < written.at.address + written.extent() &&
                              written.at.address < read.at.address + read.extent());
        });
    });
    return found;
}

class Linker {
public:
    Linker() { latest_.fill(wire::none); }

    /// Returns the number of the layer's first operation.
    std::int16_t add(arch::Pipeline pipeline) {
        const auto head = static_cast<std::int16_t>(records_.size());
        const auto last = static_cast<std::size_t>(last_engine(pipeline));
        for (auto engine = static_cast<std::size_t>(first_engine(pipeline)); engine <= last; ++engine) {
            const auto index = static_cast<std::int16_t>(records_.size());
            records_.push_back(wire::Dependencies{.index = index, .engine = static_cast<Engine>(engine)});
            if (latest_[engine] != wire::none) link(latest_[engine], engine, index, Event::enabled);
            latest_[engine] = index;
            if (index == head) continue;
            // An engine must be enabled before the one that feeds it.
            link(index - 1, engine, index, Event::programmed);
            link(index, engine_count, index - 1, Event::enabled);
        }
        return head;
    }

    void wait_for_completion(std::int16_t producer, std::int16_t consumer) {
        const auto engine = static_cast<std::size_t>(records_[consumer].engine);
        wire::Consumer& slot = records_[producer].consumers[engine];
        if (slot.operation == wire::none) {
            link(producer, engine, consumer, Event::completed);
        } else if (slot.operation == consumer) {
            slot.event = Event::completed;
        }
        // On the producer's own engine, any operation after the next waits for the producer's register group.
    }

    std::int16_t last() const { return records_.back().index; }
    std::vector<wire::Dependencies> take() { return std::move(records_); }

private:
    void link(std::int32_t from, std::size_t slot, std::int32_t to, Event event) {
        records_[from].consumers[slot] = {static_cast<std::int16_t>(to), event};
        ++records_[to].waits;
    }

    std::vector<wire::Dependencies> records_;
    std::array<std::int16_t, engine_count> latest_{};
};

}  // namespace

std::vector<wire::Dependencies> link_operations(const arch::Config& config, std::span<const HardwareLayer> layers,
                                                std::uint32_t first) {
    Linker linker;
    std::vector<std::int16_t> ends;
    for (const HardwareLayer& layer : layers) {
        const std::int16_t head = linker.add(layer.job.pipeline);
        // Engines also finish in order, so the latest producer on each stands for the rest. SDP fetches its operands as
        // soon as it is enabled; otherwise it can be made ready while the convolution waits.
        std::array<std::array<std::int32_t, engine_count>, 2> latest{};
        for (auto& row : latest) row.fill(wire::none);
        for (const std::uint32_t position : layer.after) {
            if (position < first) continue;
            if (position - first >= ends.size()) throw std::logic_error(layer.name + " waits for a later layer");
            const arch::Job& producer = layers[position - first].job;
            const bool sdp_waits = layer.job.has_conv() && takes_operands_from(config, layer.job, producer);
            std::int32_t& end = latest[sdp_waits][static_cast<std::size_t>(last_engine(producer.pipeline))];
            end = std::max<std::int32_t>(end, ends[position - first]);
        }
        for (std::size_t row = 0; row < latest.size(); ++row) {
            for (const std::int32_t end : latest[row]) {
                if (end != wire::none) linker.wait_for_completion(end, head + row);
            }
        }
        ends.push_back(linker.last());
    }
    return linker.take();
}

}  // namespace dlavp::loadable
