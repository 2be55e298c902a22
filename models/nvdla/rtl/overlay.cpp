#include "dlavp/models/nvdla/rtl/overlay.h"

#include <algorithm>

namespace dlavp::rtl {
namespace {

/// Calls visit(location, offset in its page, offset in the range, count) for the range's part in each page.
template <typename Visit>
void for_each_page_part(arch::Location at, std::uint64_t bytes, Visit visit) {
    for (std::uint64_t done = 0; done < bytes;) {
        const std::uint64_t offset = (at.address + done) % Overlay::page_bytes;
        const std::uint64_t count = std::min(bytes - done, Overlay::page_bytes - offset);
        visit(at + done, offset, done, count);
        done += count;
    }
}

}  // namespace

void Overlay::read(arch::Location at, std::span<std::uint8_t> bytes) {
    for_each_page_part(at, bytes.size(), [&](arch::Location part, auto offset, auto done, auto count) {
        const auto page = pages_.find(key_of(part));
        const auto own = [&](std::uint64_t i) { return page != pages_.end() && page->second.written[offset + i]; };
        std::uint64_t own_bytes = 0;
        while (own_bytes < count && own(own_bytes)) ++own_bytes;
        // Bytes that exist only here, such as a scratch cube, must not be asked of the memory below.
        const std::span rest = bytes.subspan(done + own_bytes, count - own_bytes);
        std::ranges::fill(rest, 0);
        if (below_ != nullptr && !rest.empty()) below_->read(part + own_bytes, rest);
        for (std::uint64_t i = 0; page != pages_.end() && i < count; ++i) {
            if (own(i)) bytes[done + i] = page->second.bytes[offset + i];
        }
    });
}

void Overlay::write(arch::Location at, std::span<const std::uint8_t> bytes) {
    for_each_page_part(at, bytes.size(), [&](arch::Location part, auto offset, auto done, auto count) {
        Page& page = pages_[key_of(part)];
        std::copy_n(&bytes[done], count, &page.bytes[offset]);
        for (std::uint64_t i = 0; i < count; ++i) page.written[offset + i] = true;
    });
}

bool Overlay::is_written(arch::Location at) const {
    const auto page = pages_.find(key_of(at));
    return page != pages_.end() && page->second.written[at.address % page_bytes];
}

void Overlay::forget(arch::Location at, std::uint64_t bytes) {
    for_each_page_part(at, bytes, [&](arch::Location part, auto offset, auto, auto count) {
        const auto page = pages_.find(key_of(part));
        for (std::uint64_t i = 0; page != pages_.end() && i < count; ++i) page->second.written[offset + i] = false;
    });
}

}  // namespace dlavp::rtl
