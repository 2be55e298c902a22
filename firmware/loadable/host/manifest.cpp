#include "dlavp/firmware/loadable/host/manifest.h"

#include <algorithm>
#include <cmath>

namespace dlavp::loadable {
namespace {

/// Lists the manifest's members once, for reading and for writing. They go core by core, so that splitting a stage
/// leaves the order as it is.
template <typename Archive, typename AnyProgram>
void exchange_manifest(Archive& archive, std::uint32_t version, AnyProgram& program) {
    const auto text = [&](auto& string) { archive.list(string, [&](auto& letter) { archive.plain(letter); }); };
    const auto tensor = [&](auto& stored) {
        text(stored.name);
        archive.list(stored.shape, [&](auto& extent) { archive.plain(extent); });
        archive.list(stored.views, [&](auto& view) {
            archive.location(view.at);
            archive.plain(view.layout);
        });
    };
    archive.list(program.inputs, tensor);
    archive.list(program.outputs, tensor);
    archive.optional(program.offload);
    if (version >= 2) {
        archive.flag(program.calibrated);
        archive.optional(program.host_macs);
    }
    const auto for_each_task = [&](auto visit) {
        for (auto& stage : program.stages) {
            for (auto& task : stage) visit(task);
        }
    };
    for (std::uint32_t core = 0; core < program.cores; ++core) {
        for_each_task([&](auto& task) {
            if (task.core != core) return;
            for (auto& layer : task.layers) {
                text(layer.name);
                archive.list(layer.nodes, text);
                tensor(layer.result);
                if (version >= 2) archive.optional(layer.macs);
            }
        });
    }
    for_each_task([&](auto& task) {
        for (auto& step : task.steps) {
            text(step.name);
            archive.list(step.nodes, text);
        }
    });
}

struct ManifestWriter {
    const std::function<arch::Location(arch::Location)>& relocate;
    Bytes bytes{};

    template <typename T>
    void plain(const T& value) {
        const auto* first = reinterpret_cast<const std::uint8_t*>(&value);
        bytes.insert(bytes.end(), first, first + sizeof value);
    }
    template <typename Items, typename Each>
    void list(const Items& items, Each each) {
        plain(static_cast<std::uint32_t>(items.size()));
        for (const auto& item : items) each(item);
    }
    void location(arch::Location at) {
        plain(at.ram);
        plain(relocate(at).address);
    }
    void flag(bool value) { plain(static_cast<std::uint8_t>(value)); }
    template <typename T>
    void optional(const std::optional<T>& value) {
        flag(value.has_value());
        if (value) plain(*value);
    }
};

struct ManifestReader {
    ByteSpan rest{};

    template <typename T>
    T next() {
        const T value = rest.get<T>();
        rest = rest.from(sizeof value);
        return value;
    }
    template <typename T>
    void plain(T& value) {
        value = next<T>();
    }
    /// Grows item by item, so that a false count runs out of bytes before it takes memory.
    template <typename Items, typename Each>
    void list(Items& items, Each each) {
        items.clear();
        for (auto count = next<std::uint32_t>(); count > 0; --count) {
            items.push_back({});
            each(items.back());
        }
    }
    void location(arch::Location& at) {
        at.ram = next<std::uint8_t>() != 0 ? arch::Ram::dram : arch::Ram::sram;
        plain(at.address);
    }
    void flag(bool& value) { value = next<std::uint8_t>() != 0; }
    template <typename T>
    void optional(std::optional<T>& value) {
        if (next<std::uint8_t>() != 0) value = next<T>();
    }
};

}  // namespace

Bytes write_manifest(const Program& program, const std::function<arch::Location(arch::Location)>& relocate) {
    ManifestWriter writer{relocate};
    exchange_manifest(writer, wire::extension_version, program);
    return std::move(writer.bytes);
}

/// Version 1 does not say whether it was calibrated. Without samples its compiler took every range to be -16 to 16.
static bool has_guessed_scales(const Program& program) {
    const auto guessed = [](const StoredTensor& tensor) {
        return std::ranges::any_of(tensor.views, [](const View& view) {
            const auto spans = [&](float steps) { return std::abs(view.layout.scale * steps - 32) < 1e-4F; };
            return view.layout.type == ElementType::int8 && (spans(254) || spans(255));
        });
    };
    std::size_t count = std::ranges::count_if(program.inputs, guessed);
    for (const Stage& stage : program.stages) {
        for (const Task& task : stage) count += std::ranges::count_if(task.layers, guessed, &HardwareLayer::result);
    }
    return count > 1;
}

void read_manifest(ByteSpan manifest, std::uint32_t version, Program& program) {
    ManifestReader reader{manifest};
    exchange_manifest(reader, version, program);
    if (version == 1) program.calibrated = !has_guessed_scales(program);
    require(reader.rest.size == 0, "its manifest does not match its tasks");
}

}  // namespace dlavp::loadable
