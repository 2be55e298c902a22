#include "dlavp/platform/data/image_index.h"

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "dlavp/platform/data/picture.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

std::string bare_stem(const std::filesystem::path& path) { return is_image_name(path) ? path.stem() : path.filename(); }

std::string stem_key(const std::string& name) {
    const std::string stem = lower_case(bare_stem(name));
    const bool number = !stem.empty() && stem.find_first_not_of("0123456789") == std::string::npos;
    return number ? stem.substr(std::min(stem.find_first_not_of('0'), stem.size() - 1)) : stem;
}

/// Returns a path's folders, the innermost first.
std::vector<std::string> folders_outwards(const std::string& path) {
    std::vector<std::string> folders = split(lower_case(path), '/');
    folders.pop_back();
    std::ranges::reverse(folders);
    return folders;
}

}  // namespace

ImageIndex::ImageIndex(const std::vector<std::string>& names) {
    for (std::string name : names) {
        std::ranges::replace(name, '\\', '/');
        if (!name.empty()) by_stem_.emplace(stem_key(name), names_.size());
        names_.push_back(std::filesystem::path(name).lexically_normal());
    }
}

std::vector<std::size_t> ImageIndex::find(const std::string& folder, const std::string& image) const {
    const std::filesystem::path file = (std::filesystem::path(folder) / image).lexically_normal();
    const std::vector<std::string> folders = folders_outwards(file);
    const auto depth = std::ranges::count(image, '/');
    std::vector<std::size_t> best;
    std::tuple<std::ptrdiff_t, bool, bool> best_fit{-1, false, false};
    const auto [begin, end] = by_stem_.equal_range(stem_key(image));
    for (auto entry = begin; entry != end; ++entry) {
        const std::filesystem::path name = names_[entry->second];
        const std::vector<std::string> named = folders_outwards(name);
        const auto shared = std::ranges::mismatch(named, folders).in1 - named.begin();
        if (shared < std::min(depth, std::ssize(named))) continue;
        // A name that goes on into other folders may be another set's, so it fits less well than one that ends here.
        const std::tuple fit{2 * shared + (shared == std::ssize(named) ? 1 : 0), bare_stem(name) == bare_stem(file),
                             name.filename() == file.filename()};
        if (fit > best_fit) best.clear();
        if (fit >= best_fit) best.push_back(entry->second);
        best_fit = std::max(best_fit, fit);
    }
    return best;
}

}  // namespace dlavp::platform
