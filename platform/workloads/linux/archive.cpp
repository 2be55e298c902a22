#include "dlavp/platform/workloads/linux/archive.h"

#include <fmt/core.h>

namespace dlavp::platform {

void Archive::add(const std::string& path, std::uint32_t mode, std::span<const std::uint8_t> content) {
    // The fields are the inode, mode, owner, group, links, time, size, two devices' numbers, name's size and checksum.
    const std::size_t fields[] = {0, mode, 0, 0, 1, 0, content.size(), 0, 0, 0, 0, path.size() + 1, 0};
    std::string header = "070701";
    for (const std::size_t field : fields) header += fmt::format("{:08x}", field);
    header += path + '\0';
    bytes_.insert(bytes_.end(), header.begin(), header.end());
    align();
    bytes_.insert(bytes_.end(), content.begin(), content.end());
    align();
}

Bytes Archive::finish() {
    add("TRAILER!!!", 0, {});
    return std::move(bytes_);
}

}  // namespace dlavp::platform
