#include "dlavp/firmware/runtime/runtime.h"

#include "dlavp/firmware/runtime/scheduler.h"

using namespace dlavp;
using loadable::MemoryField;
using loadable::require;

struct dlavp_network {
    loadable::ByteSpan file{};
    firmware::Array<uint32_t> memories{};
    dlavp_instance instance{};
    runtime::Network network{};
};

namespace {

constexpr uint32_t entry_alignment = 256;

struct Waiter final : runtime::Client {
} waiter;
runtime::Scheduler scheduler;
bool scheduler_started = false;

void* allocate_entry(const loadable::Table& memory) {
    static uint32_t sram_used = 0;
    const auto bytes = memory.get<uint64_t>(MemoryField::size);
    if (memory.get<uint8_t>(MemoryField::domain) != loadable::sram_domain) {
        require(bytes < dlavp_boot->heap.bytes, "the loadable is too large for the memory");
        return dlavp_allocate(bytes + entry_alignment, entry_alignment);
    }
    const uint32_t start = arch::align_up(sram_used, entry_alignment);
    require(start + bytes <= dlavp_boot->sram_bytes, "the loadable needs more SRAM than is left");
    sram_used = start + bytes;
    return reinterpret_cast<void*>(DLAVP_SRAM_BASE + start);
}

uint32_t load_entry(const loadable::Container& container, const loadable::Table& memory) {
    const loadable::ByteSpan entry{static_cast<uint8_t*>(allocate_entry(memory)),
                                   memory.get<uint32_t>(MemoryField::size)};
    memset(const_cast<uint8_t*>(entry.data), 0, entry.size);
    const bool filled = (memory.get<uint16_t>(MemoryField::flags) & loadable::memory_flag::fill) != 0;
    const loadable::List names = memory.list(MemoryField::contents);
    for (uint32_t i = 0; filled && i < names.size(); ++i) {
        const loadable::ByteSpan content = container.blob(names.text(i)).array(loadable::BlobField::data);
        const auto offset = memory.array<uint64_t>(MemoryField::offsets).element<uint64_t>(i);
        memcpy(const_cast<uint8_t*>(entry.part(offset, content.size).data), content.data, content.size);
    }
    return reinterpret_cast<uintptr_t>(entry.data);
}

dlavp_range find_buffer(const dlavp_network& network, bool input, uint32_t index) {
    using loadable::TensorField;
    const loadable::Source source(network.file, firmware::boot_config());
    const loadable::Container& container = source.container;
    if (source.ours) {
        require(!input || index < source.inputs, "the loadable has no such input");
        const loadable::Table tensor = container.tensors[input ? index : source.inputs + index];
        return {network.memories[tensor.get<uint16_t>(TensorField::memory)] + tensor.get<uint32_t>(TensorField::offset),
                tensor.get<uint32_t>(TensorField::size)};
    }
    const uint16_t flag = input ? loadable::memory_flag::input : loadable::memory_flag::output;
    for (uint32_t i = 0; i < container.memories.size(); ++i) {
        const loadable::Table memory = container.memories[i];
        if ((memory.get<uint16_t>(MemoryField::flags) & flag) != 0 &&
            memory.get<uint16_t>(MemoryField::bind_id) == index) {
            return {network.memories[i], memory.get<uint32_t>(MemoryField::size)};
        }
    }
    dlavp_fault("the loadable has no such input or output");
}

}  // namespace

dlavp_network* dlavp_load(const void* file, size_t bytes) {
    dlavp_check_boot();
    require(dlavp_boot->has_link == 0, "dlavp_load does not copy over a link; remove platform.link");
    if (!scheduler_started) scheduler.start(waiter);
    scheduler_started = true;

    dlavp_network& loaded = firmware::make_array<dlavp_network>(1)[0];
    loaded.file = {static_cast<const uint8_t*>(file), static_cast<uint32_t>(bytes)};
    const loadable::Container container(loaded.file);
    loaded.memories = firmware::make_array<uint32_t>(container.memories.size());
    for (uint32_t i = 0; i < loaded.memories.count; ++i)
        loaded.memories[i] = load_entry(container, container.memories[i]);
    loaded.instance.memories = {static_cast<uint32_t>(reinterpret_cast<uintptr_t>(loaded.memories.items)),
                                loaded.memories.count};
    for (uint8_t core = 0; core < DLAVP_MAX_CORES; ++core) loaded.instance.cores[core] = core;
    runtime::prepare(loaded.file, loaded.instance, loaded.network);
    scheduler.add(loaded.network);
    return &loaded;
}

dlavp_range dlavp_input(const dlavp_network* network, uint32_t index) { return find_buffer(*network, true, index); }

dlavp_range dlavp_output(const dlavp_network* network, uint32_t index) { return find_buffer(*network, false, index); }

void dlavp_run(dlavp_network* network) {
    scheduler.submit(network->network);
    if (network->network.state != runtime::Network::State::idle) scheduler.run();
}
