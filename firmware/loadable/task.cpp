#include "dlavp/firmware/loadable/task.h"

#include "dlavp/firmware/abi/stored_config.h"

namespace dlavp::loadable {

Source::Source(ByteSpan file, const arch::Config& assumed) : container(file), config(assumed) {
    const Version descriptors = container.descriptor_version();
    require(descriptors.major == wire::descriptor_version.major && descriptors.minor >= wire::oldest_minor_version &&
                descriptors.minor <= wire::descriptor_version.minor,
            "its descriptors' version is not between 0.10 and 0.12");
    old_layout = descriptors.minor < wire::first_minor_version_with_offsets;

    const ByteSpan blob = container.blob(wire::target_blob);
    ours = blob.size != 0;
    if (!ours) return;
    const auto target = blob.get<wire::Target>();
    require(target.oldest_reader <= wire::extension_version && target.operators_version <= operators::format_version,
            "a later release of dlavp wrote it");
    cores = target.cores;
    inputs = target.inputs;
    const ByteSpan rest = blob.from(sizeof target);
    version = rest.size == 0 ? 1 : rest.get<uint32_t>();
    config = version == 1 ? abi::from_version_1(target.config) : arch::nv_small;
    for (uint32_t at = sizeof version; at < rest.size; at += sizeof(dlavp_tagged_value)) {
        require(abi::apply(rest.get<dlavp_tagged_value>(at), config),
                "it is for hardware with a parameter that only a later release of dlavp has");
    }
}

Submitted Source::submitted(uint32_t task, uint32_t stage) const {
    const Table entry = container.tasks[task];
    const auto interface = entry.get<Interface>(TaskField::interface);
    if (interface == Interface::cpu || interface == Interface::host_steps) return {task, stage, true};
    require(interface == Interface::accelerator, "a task is of an unknown kind");
    const int16_t instance = entry.get<int16_t>(TaskField::instance);
    const uint32_t core = ours && instance > 0 ? instance : 0;
    require(core < cores, "a task is for a core that the loadable does not have");
    return {task, stage, false, core};
}

Slots::Slots(const Source& source, const Placement& placement, uint32_t task)
    : addresses_(source.container.addresses),
      placement_(placement),
      slots_(source.container.tasks[task].array<uint16_t>(TaskField::addresses)) {}

Table Slots::entry(int32_t slot) const {
    require(static_cast<uint32_t>(slot) < slots_.size / sizeof(uint16_t),
            "a descriptor refers to an address that its task does not have");
    return addresses_[slots_.element<uint16_t>(slot)];
}

Slots::Resolved Slots::resolve(int32_t slot) const {
    const Table address = entry(slot);
    const auto start = address.get<uint64_t>(AddressField::offset);
    require(start <= UINT32_MAX, "an offset is beyond 4 GiB");
    return {slot, static_cast<uint32_t>(start),
            placement_.location(address.get<uint16_t>(AddressField::memory)) + start};
}

arch::Location Slots::location(int32_t slot, uint32_t offset) const {
    Resolved& resolved = recent_[static_cast<uint32_t>(slot) % recent_slots];
    if (resolved.slot != slot || slot == wire::none) resolved = resolve(slot);
    require(resolved.start <= UINT32_MAX - offset, "an offset is beyond 4 GiB");
    return resolved.at + offset;
}

ByteSpan Slots::content(int32_t slot) const {
    const Table address = entry(slot);
    return placement_.content(address.get<uint16_t>(AddressField::memory), address.get<uint64_t>(AddressField::offset));
}

HostTask::HostTask(const Source& source, const Placement& placement, uint32_t task)
    : slots_(source, placement, task),
      nvidias_(source.container.tasks[task].get<Interface>(TaskField::interface) == Interface::cpu) {
    const ByteSpan head = slots_.content(0);
    if (!nvidias_) {
        steps_ = head.get<uint32_t>();
        records_ = head.part(sizeof steps_, uint64_t{steps_} * sizeof(wire::Step));
        operands_ = head.from(sizeof steps_ + records_.size);
        return;
    }
    const auto network = head.get<wire::CpuNetwork>();
    steps_ = network.operations;
    if (steps_ == 0) return;
    records_ = slots_.content(network.operations_slot);
    operands_ = slots_.content(network.buffers_slot);
    // Both layouts have the same version, so only their size tells them apart.
    old_layout_ = records_.size < steps_ * sizeof(wire::CpuOperation);
}

FloatTensor HostTask::resolve(const wire::FloatTensor& tensor) const {
    return {slots_.location(static_cast<int32_t>(tensor.at.slot), tensor.at.offset), tensor.shape};
}

FloatTensor HostTask::input(uint32_t index) const { return resolve(operands_.element<wire::FloatTensor>(index)); }

Step HostTask::read(uint32_t index) const {
    if (nvidias_) return read_cpu_operation(index);
    const auto record = records_.element<wire::Step>(index);
    require(!is_nvidias(record.kind), "a host step is of an unknown kind");
    Step step{record.kind, record.opcode, record.attributes, record.first_input, record.inputs};
    if (!writes_view(step.kind)) step.output = resolve(record.output);
    if (step.kind != StepKind::call) {
        step.view = {slots_.location(static_cast<int32_t>(record.view.slot), record.view.offset), record.layout};
    }
    return step;
}

Step HostTask::read_cpu_operation(uint32_t index) const {
    wire::CpuOperation operation;
    if (old_layout_) {
        const ByteSpan record = records_.from(index * wire::old_cpu_operation_bytes);
        const ByteSpan numbers = record.from(sizeof operation.opcode);
        operation = {.opcode = record.get<wire::CpuOpcode>(),
                     .power = numbers.element<float>(0),
                     .scale = numbers.element<float>(1),
                     .shift = numbers.element<float>(2)};
    } else {
        operation = records_.element<wire::CpuOperation>(index);
    }
    require(operation.opcode <= wire::CpuOpcode::softmax, "a CPU operation is neither power nor softmax");

    Step step{.view = read_cpu_buffer(2 * index, operation.input_scale),
              .result = read_cpu_buffer(2 * index + 1, operation.output_scale)};
    Layout& from = step.view.layout;
    Layout& to = step.result.layout;
    require(from.type == to.type && from.lanes == to.lanes, "a CPU operation changes the format of its data");
    if (operation.opcode == wire::CpuOpcode::power) {
        step.kind = StepKind::power;
        step.attributes = {.alpha = operation.scale, .beta = operation.shift, .gamma = operation.power};
        to.size = from.size;
        return step;
    }
    // NVIDIA's softmax takes as many consecutive elements as there are channels, whatever the strides say.
    step.kind = StepKind::softmax;
    from = {.type = from.type, .scale = from.scale, .size = {from.size.channels, 1, 1}};
    from.position_stride = bytes_of(from.type);
    const float output_scale = to.scale;
    to = from;
    to.scale = output_scale;
    return step;
}

View HostTask::read_cpu_buffer(uint32_t index, float scale) const {
    const ByteSpan record = operands_.from(uint64_t{index} * wire::cpu_buffer_bytes);
    const uint32_t offset = old_layout_ ? 0 : record.get<uint32_t>(sizeof(int16_t));
    const auto buffer = record.get<wire::CpuBuffer>(sizeof(int16_t) + (old_layout_ ? 0 : sizeof offset));
    const bool halves = buffer.format == (old_layout_ ? wire::CpuFormat::old_fp16 : wire::CpuFormat::fp16);
    require(halves || (!old_layout_ && buffer.format <= wire::CpuFormat::int8_in_small_atoms),
            "a CPU operation's data is neither int8 nor fp16");

    const arch::Cube cube{slots_.location(record.get<int16_t>(), offset),
                          {buffer.width, buffer.height, buffer.channels},
                          buffer.line_stride,
                          buffer.surface_stride};
    View view = feature_view(buffer.format == wire::CpuFormat::int8_in_small_atoms ? arch::nv_small : arch::nv_large,
                             halves ? arch::Precision::fp16 : arch::Precision::int8, cube);
    if (!halves) view.layout.scale = scale;
    return view;
}

}  // namespace dlavp::loadable
