#include "dlavp/firmware/abi/heap_size.h"
#include "dlavp/firmware/driver/encode.h"
#include "dlavp/firmware/runtime/network.h"

namespace dlavp::runtime {
namespace {

using driver::Write;
using firmware::make_array;
using loadable::Engine;
using loadable::Event;
using loadable::require;

constexpr uint32_t scale = abi::heap_scale(sizeof(void*));
static_assert(sizeof(Stage) <= scale * abi::heap_per_stage && sizeof(HostStep) <= scale * abi::heap_per_step &&
              sizeof(operators::Input) <= scale * abi::heap_per_step_input &&
              driver::Settings::capacity * sizeof(Write) + sizeof(Array<Write>) <= scale * abi::heap_per_lut);

class LoadedMemories final : public loadable::Placement {
public:
    LoadedMemories(const loadable::List& entries, dlavp_array addresses)
        : entries_(entries), addresses_(firmware::array_at<uint32_t>(addresses)) {}

    arch::Location location(uint32_t memory) const override {
        require(memory < addresses_.count, "an address is in a memory entry that does not exist");
        return {addresses_[memory] < DLAVP_DRAM_BASE ? arch::Ram::sram : arch::Ram::dram, addresses_[memory]};
    }

    loadable::ByteSpan content(uint32_t memory, uint64_t offset) const override {
        const auto bytes = entries_[memory].get<uint64_t>(loadable::MemoryField::size);
        const auto* first = reinterpret_cast<const uint8_t*>(location(memory).address);
        return loadable::ByteSpan{first, static_cast<uint32_t>(bytes)}.from(offset);
    }

private:
    const loadable::List& entries_;
    Array<const uint32_t> addresses_;
};

/// What a core's register groups hold, as far as this inference has written them. A unit's operations alternate
/// between its groups whichever comes first, so an operation can leave out what the last but one has set.
class KnownRegisters {
public:
    void forget() { memset(known_, 0, sizeof known_); }
    void next_operation(arch::Unit unit) { turn_[index_of(unit)] ^= 1; }

    /// Whether the value has to be written.
    bool learn(arch::RegisterValue value) {
        const uint32_t unit = index_of(value.reg.unit);
        const uint32_t word = value.reg.offset / sizeof(uint32_t);
        bool& known = known_[unit][turn_[unit]][word];
        uint32_t& bits = bits_[unit][turn_[unit]][word];
        const bool changes = !known || bits != value.bits;
        known = true;
        bits = value.bits;
        return changes;
    }

private:
    static constexpr uint32_t words = 64;

    uint8_t turn_[arch::unit_count];
    bool known_[arch::unit_count][2][words];
    uint32_t bits_[arch::unit_count][2][words];
};

// Too large for the stack.
KnownRegisters known_registers;
driver::Settings settings;
arch::Job job;

class SchedulePreparer {
public:
    SchedulePreparer(const arch::Config& config, uint32_t core, driver::Schedule& schedule)
        : config_(config), base_(driver::core_base(core)), schedule_(schedule) {
        known_registers.forget();
    }

    void add(const loadable::AcceleratorTask& task, uint32_t stage) {
        const auto operations = make_array<driver::Operation>(task.operations());
        for (PreparedLut& lut : luts_) lut = {};
        for (uint32_t index = 0; index < operations.count; ++index) {
            const loadable::Operation described = task.read(index, job);
            driver::Operation& operation = operations[index];
            operation.order = order_++;
            operation.stage = stage;
            encode(described, operation);
            if (described.lut != loadable::wire::none) operation.lut = lut(task, described);
            link(described, operation, operations);
        }
    }

private:
    struct PreparedLut {
        int32_t number = loadable::wire::none;  ///< This is its number in the present task.
        const Array<Write>* writes = nullptr;
    };

    void encode(const loadable::Operation& described, driver::Operation& operation) {
        const driver::Joints joints{described.fed, described.feeds};
        const Array<const arch::Unit> units = driver::units_of(described.engine);
        require(config_.bdma || described.engine != Engine::bdma, "the loadable uses BDMA, which the cores lack");
        require(config_.rubik || described.engine != Engine::rubik, "the loadable uses RUBIK, which the cores lack");
        bool has_reader = true;
        settings.clear();
        switch (described.engine) {
            case Engine::bdma:
                driver::encode(job.bdma, settings);
                break;
            case Engine::conv:
                driver::encode(config_, job.conv, settings);
                break;
            case Engine::cdp:
                driver::encode(job.cdp, settings);
                break;
            case Engine::rubik:
                driver::encode(job.rubik, settings);
                break;
            case Engine::sdp:
                driver::encode(job.sdp, joints, settings);
                has_reader = driver::needs_reader(job.sdp, joints);
                break;
            case Engine::pdp:
                driver::encode(job.pdp, joints, settings);
                has_reader = !joints.fed;
        }
        operation.units = has_reader ? units.count : units.count - 1;
        for (uint32_t i = 0; i < operation.units; ++i) known_registers.next_operation(units[i]);
        operation.writes = store_writes(described.engine != Engine::bdma);
    }

    /// Allocations of one alignment are adjacent, so the array can grow at the end of the heap.
    Array<Write> store_writes(bool only_changes) const {
        Array<Write> writes = make_array<Write>(0);
        for (const arch::RegisterValue& value : settings) {
            // Constants are written even if they happen to repeat, so that calibration moves no cycle.
            if (only_changes && !known_registers.learn(value) && !driver::holds_constants(value.reg)) continue;
            make_array<Write>(1)[0] = {base_ + register_address(config_, value.reg), value.bits};
            ++writes.count;
        }
        return writes;
    }

    /// The driver reloads a table when this pointer changes, so the latest of each engine is remembered.
    const Array<Write>* lut(const loadable::AcceleratorTask& task, const loadable::Operation& described) {
        const uint32_t which = described.engine == Engine::cdp ? 1 : 0;
        PreparedLut& latest = luts_[which];
        if (latest.number == described.lut) return latest.writes;
        task.read_lut(described.lut, job.sdp.lut);
        settings.clear();
        driver::encode(job.sdp.lut, which != 0 ? arch::Unit::cdp : arch::Unit::sdp, settings);
        Array<Write>& writes = make_array<Array<Write>>(1)[0];
        writes = store_writes(false);
        latest = {described.lut, &writes};
        return &writes;
    }

    void link(const loadable::Operation& described, driver::Operation& operation, Array<driver::Operation> task) {
        const auto engine = static_cast<uint32_t>(described.engine);
        (latest_[engine] == nullptr ? schedule_.first[engine] : latest_[engine]->next) = &operation;
        latest_[engine] = &operation;

        driver::Edge edges[loadable::wire::consumer_count];
        uint32_t count = 0;
        for (uint32_t slot = 0; slot < loadable::wire::consumer_count; ++slot) {
            const loadable::wire::Consumer consumer = described.dependencies.consumers[slot];
            if (consumer.operation == loadable::wire::none || consumer.event == Event::none) continue;
            const bool from_driver = consumer.event == Event::programmed || consumer.event == Event::enabled;
            if (slot == engine && from_driver) continue;  // an engine's queue keeps this order anyway
            if (described.engine == Engine::conv && !from_driver) schedule_.watches_convolutions = true;
            driver::Operation& waiter = task[consumer.operation];
            waiter.waits_left = ++waiter.waits;
            edges[count++] = {&waiter, consumer.event};
        }
        operation.edges = make_array<driver::Edge>(count);
        memcpy(operation.edges.items, edges, count * sizeof(driver::Edge));
    }

    const arch::Config& config_;
    uint32_t base_;
    driver::Schedule& schedule_;
    driver::Operation* latest_[loadable::engine_count] = {};
    uint32_t order_ = 0;
    PreparedLut luts_[2] = {};
};

Array<HostStep> prepare_steps(const loadable::HostTask& task, uint32_t& numbered) {
    const auto steps = make_array<HostStep>(task.steps());
    for (uint32_t index = 0; index < steps.count; ++index) {
        HostStep& prepared = steps[index];
        prepared.step = task.read(index);
        prepared.number = numbered++;
        prepared.inputs = make_array<operators::Input>(prepared.step.inputs);
        for (uint32_t i = 0; i < prepared.inputs.count; ++i) {
            const loadable::FloatTensor input = task.input(prepared.step.first_input + i);
            prepared.inputs[i] = {reinterpret_cast<const float*>(input.at.address), input.shape};
        }
    }
    return steps;
}

}  // namespace

void prepare(loadable::ByteSpan file, const dlavp_instance& instance, Network& network) {
    const arch::Config config = firmware::boot_config();
    const loadable::Source source(file, config);
    require(source.config == config && source.cores <= dlavp_boot->cores,
            "the loadable was compiled for other hardware");
    const LoadedMemories memories(source.container.memories, instance.memories);

    uint32_t stages = 0;
    source.for_each_task([&](const loadable::Submitted& task) { stages = task.stage + 1; });
    require(stages <= UINT16_MAX, "the loadable has more than 65535 stages");
    network.cores = {instance.cores, source.cores};
    network.schedules = make_array<driver::Schedule>(network.cores.count);
    network.stages = make_array<Stage>(stages);
    network.uploads = firmware::array_at<dlavp_range>(instance.uploads);
    network.downloads = firmware::array_at<dlavp_range>(instance.downloads);

    for (uint32_t core = 0; core < network.cores.count; ++core) {
        SchedulePreparer preparer(config, network.cores[core], network.schedules[core]);
        source.for_each_task([&](const loadable::Submitted& submitted) {
            if (submitted.on_host || submitted.core != core) return;
            const loadable::AcceleratorTask task(source, memories, submitted.task);
            preparer.add(task, submitted.stage);
            network.stages[submitted.stage].operations += task.operations();
        });
    }
    uint32_t steps = 0;
    source.for_each_task([&](const loadable::Submitted& submitted) {
        if (!submitted.on_host) return;
        network.stages[submitted.stage].steps = prepare_steps({source, memories, submitted.task}, steps);
    });
}

}  // namespace dlavp::runtime
