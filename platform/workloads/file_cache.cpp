#include "dlavp/platform/workloads/file_cache.h"

#include "dlavp/support/digest.h"

namespace dlavp::platform {

const std::string& FileCache::digest(const std::string& path) {
    std::string& known = digests[path];
    return known.empty() ? known = Digest().add_file(path).finish() : known;
}

std::string FileCache::digests_of(const DataSource& source, const Samples& samples, std::optional<std::size_t> limit) {
    if (source.array) {
        const std::vector<float>& values = source.array->values;
        const std::string_view bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
        return Digest().add(to_string(source.array->shape)).add(bytes).finish();
    }
    std::string all;
    for (const std::string& file : samples.files(limit)) all += digest(file);
    return all;
}

}  // namespace dlavp::platform
