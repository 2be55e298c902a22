#include "dlavp/firmware/loadable/container.h"

#include "dlavp/firmware/loadable/descriptors.h"

namespace dlavp::loadable {
namespace {

uint32_t follow_offset(ByteSpan file, uint32_t pointer) {
    const uint64_t target = uint64_t{pointer} + file.get<uint32_t>(pointer);
    return static_cast<uint32_t>(file.from(target).data - file.data);
}

ByteSpan follow_to_vector(ByteSpan file, uint32_t pointer, uint32_t element_bytes) {
    const uint32_t at = follow_offset(file, pointer);
    return file.part(at + sizeof(uint32_t), uint64_t{file.get<uint32_t>(at)} * element_bytes);
}

bool same_text(ByteSpan a, ByteSpan b) { return a.size == b.size && __builtin_memcmp(a.data, b.data, a.size) == 0; }

}  // namespace

uint32_t List::slot(uint32_t index) const {
    require(index < count_, "it refers to an entry that its list does not have");
    return first_ + index * sizeof(uint32_t);
}

Table List::operator[](uint32_t index) const { return {file_, slot(index)}; }

ByteSpan List::text(uint32_t index) const { return follow_to_vector(file_, slot(index), 1); }

Table::Table(ByteSpan file, uint32_t pointer) : file_(file), at_(follow_offset(file, pointer)) {
    const auto layout = static_cast<uint64_t>(int64_t{at_} - file.get<int32_t>(at_));
    fields_ = file.part(layout, file.get<uint16_t>(layout)).from(2 * sizeof(uint16_t));
}

uint32_t Table::find(uint32_t field) const {
    const uint32_t offset = field < fields_.size / sizeof(uint16_t) ? fields_.element<uint16_t>(field) : 0;
    return offset == 0 ? 0 : at_ + offset;
}

ByteSpan Table::vector(uint32_t field, uint32_t element_bytes) const {
    const uint32_t at = find(field);
    return at == 0 ? file_.part(0, 0) : follow_to_vector(file_, at, element_bytes);
}

Container::Container(ByteSpan file) {
    const Table root(file, 0);
    const auto version = root.get<Version>(RootField::version);
    require(version.major == container_version.major && version.minor == container_version.minor,
            "its container's version is not 0.7");
    tasks = root.list(RootField::tasks);
    memories = root.list(RootField::memories);
    addresses = root.list(RootField::addresses);
    blobs = root.list(RootField::blobs);
    tensors = root.list(RootField::tensors);
    submissions = root.list(RootField::submissions);
}

ByteSpan Container::blob(const char* name) const {
    for (uint32_t i = 0; i < blobs.size(); ++i) {
        if (blobs[i].array(BlobField::name).spells(name)) return blobs[i].array(BlobField::data);
    }
    return {};
}

Table Container::blob(ByteSpan name) const {
    for (uint32_t i = 0;; ++i) {
        require(i < blobs.size(), "a memory entry is filled from a blob that does not exist");
        if (same_text(blobs[i].array(BlobField::name), name)) return blobs[i];
    }
}

// Names and interfaces of blobs vary, so go by what fills the first address of an accelerator task.
Version Container::descriptor_version() const {
    for (uint32_t t = 0; t < tasks.size(); ++t) {
        if (tasks[t].get<Interface>(TaskField::interface) != Interface::accelerator) continue;
        const Table address = addresses[tasks[t].array<uint16_t>(TaskField::addresses).get<uint16_t>()];
        const ByteSpan name = memories[address.get<uint16_t>(AddressField::memory)].list(MemoryField::contents).text(0);
        return blob(name).get<Version>(BlobField::version);
    }
    return wire::descriptor_version;
}

}  // namespace dlavp::loadable
