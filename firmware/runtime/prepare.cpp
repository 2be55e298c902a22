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
              3 * sizeof(Segment) <= scale * abi::heap_per_shared_layer &&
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
    static constexpr uint32_t nobody = UINT32_MAX;

    struct Entry {
        uint32_t bits;
        /// This is the latest operation that needed the bits, or `nobody` if they have to be written.
        uint32_t writer;
    };

    void forget() {
        memset(entries_, 0xff, sizeof entries_);
        for (uint32_t unit = 0; unit < arch::unit_count; ++unit) present_[unit] = entries_[unit][0];
    }

    void next_operation(arch::Unit unit) {
        auto& groups = entries_[index_of(unit)];
        Entry*& present = present_[index_of(unit)];
        present = present == groups[0] ? groups[1] : groups[0];
    }

    Entry& operator[](arch::Register reg) { return present_[index_of(reg.unit)][reg.offset / sizeof(uint32_t)]; }

private:
    static constexpr uint32_t words = 64;

    Entry* present_[arch::unit_count];
    Entry entries_[arch::unit_count][2][words];
};

// Too large for the stack.
KnownRegisters known_registers;
driver::Settings settings;
arch::Job job;
Write needed_writes[driver::Settings::capacity];
Write omitted_writes[driver::Settings::capacity];

/// Allocations of one alignment are adjacent on the heap.
template <typename T>
Array<T> keep(const T* first, const T* end) {
    const auto count = static_cast<uint32_t>(end - first);
    const Array<T> kept{static_cast<T*>(dlavp_allocate(count * sizeof(T), alignof(T))), count};
    for (T& item : kept) new (&item) T(*first++);
    return kept;
}

class SchedulePreparer {
public:
    SchedulePreparer(const arch::Config& config, uint32_t core, driver::Schedule& schedule, bool suspendable = false)
        : config_(config), base_(driver::core_base(core)), schedule_(schedule), suspendable_(suspendable) {
        known_registers.forget();
    }

    Array<driver::Operation> add(const loadable::AcceleratorTask& task, uint32_t stage) {
        const auto operations = make_array<driver::Operation>(task.operations());
        for (PreparedLut& lut : luts_) lut = {};
        uint32_t unfed = 0;  // So many convolutions have yet to meet their SDP operations.
        for (uint32_t index = 0; index < operations.count; ++index) {
            const loadable::Operation described = task.read(index, job);
            driver::Operation& operation = operations[index];
            operation.order = order_++;
            operation.stage = stage;
            if (described.engine == Engine::conv && job.conv.batches > 1) read_fed_sdp(task, index, unfed);
            unfed += described.engine == Engine::conv;
            unfed -= described.engine == Engine::sdp && described.fed;
            encode(described, operation);
            if (described.lut != loadable::wire::none) operation.lut = lut(task, described);
            link(described, operation, operations);
        }
        return operations;
    }

    /// Has SDP copy whole pages, which every configuration can do.
    void add_copy(arch::Location from, arch::Location to, uint32_t bytes) {
        constexpr uint32_t page = DLAVP_SWAP_PAGE;
        if (bytes == 0) return;
        const arch::Size size{page / config_.memory_atom, bytes / page, config_.memory_atom};
        new (&job.sdp) arch::Sdp();
        job.sdp.input = {from, size, page, bytes};
        job.sdp.output = {to, size, page, bytes};
        loadable::Operation described{};
        described.engine = Engine::sdp;
        driver::Operation& operation = make_array<driver::Operation>(1)[0];
        encode(described, operation);
        schedule_.first[static_cast<uint32_t>(Engine::sdp)] = &operation;
    }

private:
    struct PreparedLut {
        int32_t number = loadable::wire::none;  ///< This is its number in the present task.
        const Array<Write>* writes = nullptr;
    };

    /// Reads ahead to the SDP operation that a convolution feeds. Both engines keep their order, so `earlier` others
    /// come before it.
    static void read_fed_sdp(const loadable::AcceleratorTask& task, uint32_t convolution, uint32_t earlier) {
        for (uint32_t index = convolution + 1;; ++index) {
            require(index < task.operations(), "a convolution with batches is not followed by its SDP operation");
            const loadable::Operation next = task.read(index, job);
            if (next.engine != Engine::sdp || !next.fed || earlier-- > 0) continue;
            // Another convolution on the way has replaced this one's descriptor.
            if (index > convolution + 1) task.read(convolution, job);
            return;
        }
    }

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
                driver::encode(config_, job.conv, settings, job.conv.batches > 1 ? &job.sdp.output : nullptr);
                operation.reuses_cbuf = job.conv.buffer.reuse_data || job.conv.buffer.reuse_weights;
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
        if (described.engine == Engine::bdma) {
            operation.writes = store_all_writes();
        } else {
            suspendable_ ? store_changes<true>(operation) : store_changes<false>(operation);
        }
    }

    Write write_of(const arch::RegisterValue& value) const {
        return {base_ + register_address(config_, value.reg), value.bits};
    }

    Array<Write> store_all_writes() const {
        Write* needed = needed_writes;
        for (const arch::RegisterValue& value : settings) *needed++ = write_of(value);
        return keep(needed_writes, needed);
    }

    template <bool suspendable>
    void store_changes(driver::Operation& operation) const {
        const uint32_t order = operation.order;
        Write* needed = needed_writes;
        Write* omitted = omitted_writes;
        for (const arch::RegisterValue& value : settings) {
            KnownRegisters::Entry& known = known_registers[value.reg];
            if (known.bits != value.bits || known.writer == KnownRegisters::nobody) [[unlikely]] {
                *needed++ = write_of(value);
                // Constants are written even if they happen to repeat, so that calibration moves no cycle.
                known = {value.bits, driver::holds_constants(value.reg) ? KnownRegisters::nobody : order};
            } else if (suspendable) {
                *omitted++ = write_of(value);
                if (known.writer < operation.relies_on) operation.relies_on = known.writer;
                known.writer = order;
            }
        }
        operation.writes = keep(needed_writes, needed);
        if (suspendable) operation.omitted = keep(omitted_writes, omitted).count;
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
        writes = store_all_writes();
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
        operation.edges = keep(edges, edges + count);
    }

    const arch::Config& config_;
    uint32_t base_;
    driver::Schedule& schedule_;
    bool suspendable_;
    driver::Operation* latest_[loadable::engine_count] = {};
    uint32_t order_ = 0;
    PreparedLut luts_[2] = {};
};

/// `segments` has room for one for each operation.
void add_segments(Array<driver::Operation> task, dlavp_sharing sharing, Array<Segment>& segments) {
    for (const driver::Operation& operation : task) {
        if (sharing == DLAVP_SHARING_BETWEEN_LAYERS || &operation == task.begin())
            segments[segments.count++] = {&operation};
        for (const driver::Edge& edge : operation.edges) {
            if (edge.waiter->order >= operation.order) continue;
            while (segments[segments.count - 1].head->order > edge.waiter->order) --segments.count;
            if (segments[segments.count - 1].head == edge.waiter) ++segments[segments.count - 1].own_waits;
        }
        segments[segments.count - 1].end = operation.order + 1;
    }
}

void prepare_swaps(const arch::Config& config, const dlavp_instance& instance, Sharing& sharing) {
    const dlavp_swapped_sram& swapped = instance.sram;
    const arch::Location sram{arch::Ram::sram, swapped.range.address};
    const arch::Location dram{arch::Ram::dram, swapped.dram_address};
    const uint32_t constants = arch::align_up(swapped.constant_bytes, DLAVP_SWAP_PAGE);
    const uint32_t unsaved = swapped.constant_bytes / DLAVP_SWAP_PAGE * DLAVP_SWAP_PAGE;
    const uint32_t core = instance.cores[0];
    sharing.swaps = swapped.range.bytes != 0;
    SchedulePreparer(config, core, sharing.restore_constants).add_copy(dram, sram, constants);
    SchedulePreparer(config, core, sharing.restore_all).add_copy(dram, sram, swapped.range.bytes);
    SchedulePreparer(config, core, sharing.save_activations)
        .add_copy(sram + unsaved, dram + unsaved, swapped.range.bytes - unsaved);
}

Sharing* prepare_sharing(const arch::Config& config, const loadable::Source& source, const LoadedMemories& memories,
                         const dlavp_instance& instance) {
    Sharing& sharing = make_array<Sharing>(1)[0];
    sharing.progress = make_array<Progress>(source.cores);
    for (uint32_t core = 0; core < source.cores; ++core) {
        uint32_t operations = 0;
        source.for_each_task([&](const loadable::Submitted& submitted) {
            if (!submitted.on_host && submitted.core == core)
                operations += loadable::AcceleratorTask(source, memories, submitted.task).operations();
        });
        sharing.progress[core].segments.items = make_array<Segment>(operations).items;
        sharing.core_mask |= 1U << instance.cores[core];
    }
    prepare_swaps(config, instance, sharing);
    return &sharing;
}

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
    const auto sharing = static_cast<dlavp_sharing>(instance.sharing);
    const bool shares = sharing != DLAVP_SHARING_NONE;
    if (shares) network.sharing = prepare_sharing(config, source, memories, instance);

    for (uint32_t core = 0; core < network.cores.count; ++core) {
        SchedulePreparer preparer(config, network.cores[core], network.schedules[core], shares);
        source.for_each_task([&](const loadable::Submitted& submitted) {
            if (submitted.on_host || submitted.core != core) return;
            const loadable::AcceleratorTask task(source, memories, submitted.task);
            const Array<driver::Operation> operations = preparer.add(task, submitted.stage);
            if (shares) add_segments(operations, sharing, network.sharing->progress[core].segments);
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
