#include "dlavp/platform/data/mapped_file.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zip.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

constexpr std::uint64_t largest_unpacked = std::uint64_t{16} << 30;

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// Drains `read`, which returns a count, 0 at the end or less on damage, into a nameless temporary file.
Stream unpack(const std::string& path, const std::function<std::int64_t(void*, unsigned)>& read) {
    Stream copy(std::tmpfile(), std::fclose);
    std::vector<char> block(std::size_t{1} << 18);
    for (std::uint64_t total = 0; total <= largest_unpacked;) {
        const std::int64_t count = read(block.data(), static_cast<unsigned>(block.size()));
        if (count < 0) refuse(path, "the compressed data is damaged or cut short; copy the file again");
        const auto size = static_cast<std::size_t>(count);
        if (!copy || std::fwrite(block.data(), 1, size, copy.get()) != size || std::fflush(copy.get()) != 0) {
            refuse(path, "cannot unpack into the temporary folder: {}", std::strerror(errno));
        }
        if (size == 0) return copy;
        total += size;
    }
    refuse(path, "unpacks to more than {}; store it as a plain .npy", size_text(largest_unpacked));
}

Stream unpack_gzip(const std::string& path) {
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
    return unpack(path, [&](void* block, unsigned size) {
        const int count = gzread(file.get(), block, size);
        int status = Z_OK;
        gzerror(file.get(), &status);
        return status == Z_OK ? count : -1;
    });
}

Stream unpack_npz(const std::string& path, std::FILE* packed, std::string wanted) {
    const int descriptor = dup(fileno(packed));  // The archive closes it, if it opens.
    const std::unique_ptr<zip_t, void (*)(zip_t*)> archive(zip_fdopen(descriptor, 0, nullptr), zip_discard);
    if (!archive) {
        close(descriptor);
        refuse(path, "the archive is damaged or cut short; copy the file again");
    }
    std::vector<std::string> names;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
        const char* name = zip_get_name(archive.get(), static_cast<zip_uint64_t>(i), 0);
        names.push_back(std::filesystem::path(name ? name : "").replace_extension());
    }
    if (wanted.empty() && names.size() == 1) wanted = names.front();
    const auto found = std::ranges::find(names, wanted);
    if (found == names.end()) {
        refuse(path, "choose an array by writing {}:NAME; {}", std::filesystem::path(path).filename().string(),
               suggest(wanted, names));
    }
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(
        zip_fopen_index(archive.get(), static_cast<zip_uint64_t>(found - names.begin()), 0), zip_fclose);
    return unpack(path, [&](void* block, unsigned size) { return member ? zip_fread(member.get(), block, size) : -1; });
}

bool starts_with_magic(const Stream& stream, std::string_view magic) {
    std::string start(magic.size(), '\0');
    return pread(fileno(stream.get()), start.data(), start.size(), 0) == std::ssize(magic) && start == magic;
}

}  // namespace

std::string containing_file(const std::string& path) {
    for (const std::string_view extension : {".npz:", ".npz.gz:"}) {
        const std::size_t at = lower_case(path).rfind(extension);
        if (at != std::string::npos) return path.substr(0, at + extension.size() - 1);
    }
    return path;
}

MappedFile::MappedFile(const std::string& path) {
    const std::string file = containing_file(path);
    std::error_code error;
    static_cast<void>(std::filesystem::file_size(file, error));  // Opening a pipe would hang.
    if (error) refuse(file, "cannot read the file: {}", error.message());
    Stream stream(std::fopen(file.c_str(), "rb"), std::fclose);
    if (!stream) refuse(file, "cannot read the file: {}", std::strerror(errno));
    if (starts_with_magic(stream, "\x1f\x8b")) stream = unpack_gzip(file);
    if (starts_with_magic(stream, "PK")) {
        stream = unpack_npz(file, stream.get(), path.substr(std::min(path.size(), file.size() + 1)));
    }
    map(path, fileno(stream.get()));
}

void MappedFile::map(const std::string& path, int descriptor) {
    struct stat status {};
    if (fstat(descriptor, &status) != 0 || status.st_size == 0) refuse(path, "the file is empty");
    size_ = static_cast<std::size_t>(status.st_size);
    address_ = mmap(nullptr, size_, PROT_READ, MAP_SHARED, descriptor, 0);
    if (address_ == MAP_FAILED) refuse(path, "cannot map the file: {}", std::strerror(errno));
}

MappedFile::~MappedFile() { munmap(address_, size_); }

void MappedFile::release() const { madvise(address_, size_, MADV_DONTNEED); }

}  // namespace dlavp::platform
