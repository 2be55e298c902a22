#include "dlavp/firmware/runtime/scheduler.h"

// The firmware behind `dlavp run`: takes the samples of the boot block's workloads through their networks.
namespace dlavp::runner {
namespace {

using firmware::Array;
using runtime::Network;

constexpr uint64_t never = UINT64_MAX;

/// How long loading takes depends a little on the loadable's constants. Starting at a round time keeps that from
/// moving the first inference against the DRAM's refreshes.
void wait_for_round_time() {
    constexpr uint64_t ticks = 1 << 17;
    const uint64_t start = (dlavp_time() + ticks + ticks / 64) & ~(ticks - 1);
    dlavp_set_alarm(start);
    do {
        dlavp_sleep();
    } while (dlavp_time() < start);
    dlavp_set_alarm(never);
}

struct Stream {
    Array<Network> networks{};
    uint32_t samples_left = 0;
    uint64_t period = 0;
    uint64_t next_release = 0;
};

class Runner final : runtime::Client {
public:
    void run() {
        scheduler_.start(*this);
        load();
        wait_for_round_time();
        // Each workload's first inference has the system to itself.
        for (Stream& stream : streams_) {
            if (stream.samples_left == 0) continue;
            submit(stream, stream.networks[0]);
            if (stream.networks[0].state != Network::State::idle) scheduler_.run();
        }
        dlavp_call(DLAVP_SERVICE_STREAM_START, 0, 0, 0, 0);
        const uint64_t now = dlavp_time();
        for (Stream& stream : streams_) stream.next_release = now;
        streaming_ = true;
        release_frames();
        while (unfinished_ != 0) scheduler_.run();
    }

private:
    void load() {
        const auto workloads = firmware::array_at<dlavp_workload>(dlavp_boot->workloads);
        streams_ = firmware::make_array<Stream>(workloads.count);
        uint32_t id = 0;
        for (uint32_t w = 0; w < workloads.count; ++w) {
            const dlavp_workload& workload = workloads[w];
            const loadable::ByteSpan file{reinterpret_cast<const uint8_t*>(workload.loadable.address),
                                          workload.loadable.bytes};
            const auto instances = firmware::array_at<dlavp_instance>(workload.instances);
            streams_[w] = {firmware::make_array<Network>(instances.count), workload.samples,
                           uint64_t{workload.period_high} << 32 | workload.period_low};
            unfinished_ += workload.samples;
            for (uint32_t i = 0; i < instances.count; ++i) {
                Network& network = streams_[w].networks[i];
                runtime::prepare(file, instances[i], network);
                network.id = id++;
                scheduler_.add(network);
            }
        }
    }

    void submit(Stream& stream, Network& network) {
        --stream.samples_left;
        stream.next_release += stream.period;
        dlavp_control(DLAVP_CONTROL_NEXT_SAMPLE, network.id);
        dlavp_control(DLAVP_CONTROL_INFERENCE_START, network.id);
        scheduler_.submit(network);
    }

    /// Gives each frame that is due to an idle network, and sets the alarm for the next that would find one.
    void release_frames() {
        // A network with no work at all finishes within `submit`, and the loop below then goes on by itself.
        if (releasing_) return;
        releasing_ = true;
        uint64_t alarm = never;
        for (Stream& stream : streams_) {
            for (Network& network : stream.networks) {
                while (network.state == Network::State::idle && stream.samples_left != 0) {
                    if (stream.period != 0 && dlavp_time() < stream.next_release) {
                        alarm = stream.next_release < alarm ? stream.next_release : alarm;
                        break;
                    }
                    submit(stream, network);
                }
            }
        }
        if (alarm != alarm_) dlavp_set_alarm(alarm);
        alarm_ = alarm;
        releasing_ = false;
    }

    void finished(Network& network) override {
        dlavp_control(DLAVP_CONTROL_INFERENCE_END, network.id);
        --unfinished_;
        if (streaming_) release_frames();
    }

    void alarm() override { release_frames(); }

    runtime::Scheduler scheduler_;
    Array<Stream> streams_;
    uint64_t unfinished_ = 0;
    uint64_t alarm_ = never;
    bool streaming_ = false;
    bool releasing_ = false;
};

Runner runner;

}  // namespace
}  // namespace dlavp::runner

extern "C" int main() {
    dlavp_check_boot();
    dlavp::runner::runner.run();
    return 0;
}
