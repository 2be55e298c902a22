#include "dlavp/models/nvdla/timing/estimate.h"

#include <algorithm>
#include <array>
#include <cassert>

namespace dlavp::timing {
namespace {

/// A core, its simple memories, and a host that enables each job as soon as it may.
class Bench final : public MemoryPort, public Listener {
public:
    Bench(const arch::Config& config, std::span<const QueuedJob> jobs, const SimplePlatform& platform)
        : jobs_(jobs),
          platform_(platform),
          reports_(jobs.size()),
          ends_(jobs.size(), never),
          accelerator_(config, *this, *this, platform.options) {
        for (auto& engine : users_) engine = {-1, -1};
    }

    std::vector<LayerReport> run() {
        Cycles enable = enable_time();
        while (submitted_ < jobs_.size() || !accelerator_.idle()) {
            const Cycles event = accelerator_.next_event();
            assert(std::min(enable, event) != never);
            if (enable <= event) {
                submit(enable);
                enable = enable_time();
            } else {
                accelerator_.advance(event);
                if (enable == never) enable = enable_time();
            }
        }
        return std::move(reports_);
    }

private:
    static constexpr std::size_t engine_count = 6;

    static std::array<bool, engine_count> engines_of(const arch::Job& job) {
        return {job.has_conv(),
                job.has_sdp(),
                job.has_pdp(),
                job.pipeline == arch::Pipeline::cdp,
                job.pipeline == arch::Pipeline::bdma,
                job.pipeline == arch::Pipeline::rubik};
    }

    Cycles enable_time() const {
        if (submitted_ == jobs_.size()) return never;
        Cycles time = latest_enable_;
        const auto wait_for = [&](int job) {
            if (job < 0) return;
            const Cycles delay = interrupt_pin_delay + platform_.host_delay;
            time = std::max(time, ends_[job] == never ? never : ends_[job] + delay);
        };
        const auto used = engines_of(*jobs_[submitted_].job);
        for (std::size_t engine = 0; engine < engine_count; ++engine) {
            if (used[engine]) wait_for(users_[engine][0]);
        }
        if (time != never && submitted_ > 0) time += platform_.host_programming;
        wait_for(jobs_[submitted_].after);
        return time;
    }

    void submit(Cycles now) {
        const arch::Job& job = *jobs_[submitted_].job;
        const auto used = engines_of(job);
        for (std::size_t engine = 0; engine < engine_count; ++engine) {
            if (used[engine]) users_[engine] = {users_[engine][1], static_cast<int>(submitted_)};
        }
        latest_enable_ = now;
        accelerator_.submit(submitted_++, job, now);
    }

    // A slow memory serves all streams from one queue, so together they get no more than its bandwidth.
    void issue(const Chunk& chunk, Cycles now) override {
        const bool dram = chunk.at.ram == arch::Ram::dram;
        const SimpleMemory& memory = dram ? platform_.dram : platform_.sram;
        Reply reply = fixed_latency_reply(chunk, now, memory.latency, memory.cycles_per_beat);
        if (memory.cycles_per_beat > 1) {
            double& served = dram ? dram_served_ : sram_served_;
            served = std::max(served, static_cast<double>(now)) + chunk.beats * memory.cycles_per_beat;
            reply.last = std::max(reply.last, static_cast<Cycles>(served - memory.cycles_per_beat) + memory.latency);
            if (chunk.beats == 1) reply.first = reply.last;
        }
        accelerator_.reply(chunk.tag, reply);
    }

    void reached(JobId, Milestone, Cycles) override {}

    void finished(JobId job, const LayerReport& report) override {
        reports_[job] = report;
        ends_[job] = report.end;
    }

    std::span<const QueuedJob> jobs_;
    SimplePlatform platform_;
    std::vector<LayerReport> reports_;
    std::vector<Cycles> ends_;
    std::array<std::array<int, 2>, engine_count> users_{};  ///< Each engine holds two jobs, the older first.
    std::size_t submitted_ = 0;
    Cycles latest_enable_ = 0;
    double dram_served_ = 0;
    double sram_served_ = 0;
    Accelerator accelerator_;
};

}  // namespace

LayerReport estimate(const arch::Config& config, const arch::Job& job, const SimplePlatform& platform) {
    const QueuedJob only{&job};
    return estimate(config, {&only, 1}, platform).front();
}

std::vector<LayerReport> estimate(const arch::Config& config, std::span<const QueuedJob> jobs,
                                  const SimplePlatform& platform) {
    return Bench(config, jobs, platform).run();
}

}  // namespace dlavp::timing
