#include "dlavp/support/draft_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "dlavp/support/error.h"

namespace dlavp {
namespace {

/// With its closing slash.
std::string draft_folder(const std::string& path) {
    if (!path.empty()) return (path.starts_with('/') ? "" : "./") + path.substr(0, path.rfind('/') + 1);
    const char* chosen = std::getenv("TMPDIR");
    return fmt::format("{}/", chosen != nullptr && *chosen != '\0' ? chosen : "/tmp");
}

/// Puts off Ctrl-C and its like until the end of the scope.
class SignalsHeld {
public:
    SignalsHeld() {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &before_);
    }
    ~SignalsHeld() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

}  // namespace

DraftFile::DraftFile(std::string path) : path_(std::move(path)) {
    static std::atomic<unsigned> drafts = 0;
    const std::string folder = draft_folder(path_);
    // Other machines may share the folder, and have processes of the same number.
    std::string machine(64, '\0');
    gethostname(machine.data(), machine.size() - 1);
    hidden_path_ = fmt::format("{}.dlavp-{}-{}-{}.partial", folder, machine.c_str(), getpid(), drafts++);

    if (access("/proc/self/fd", F_OK) == 0) descriptor_ = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    nameless_ = descriptor_ >= 0;
    unlink(hidden_path_.c_str());
    if (!nameless_) descriptor_ = open(hidden_path_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    if (descriptor_ < 0) fail();
}

DraftFile::~DraftFile() {
    close(descriptor_);
    unlink(hidden_path_.c_str());
}

void DraftFile::fail() const {
    const std::string cause = std::strerror(errno);
    refuse_write(path_.empty() ? draft_folder(path_) : path_, "cannot write the file: " + cause);
}

void DraftFile::write_at(std::size_t offset, const void* data, std::size_t bytes) const {
    for (std::size_t done = 0; done < bytes;) {
        const ssize_t count = pwrite(descriptor_, static_cast<const char*>(data) + done, bytes - done, offset + done);
        if (count <= 0) fail();
        done += count;
    }
}

void DraftFile::read_at(std::size_t offset, void* data, std::size_t bytes) const {
    if (pread(descriptor_, data, bytes, offset) != static_cast<ssize_t>(bytes)) fail();
}

std::string DraftFile::readable_path() const {
    return nameless_ ? fmt::format("/proc/self/fd/{}", descriptor_) : hidden_path_;
}

const std::string& DraftFile::publish() const {
    if (path_.empty()) return path_;
    // A link cannot replace a file, so the draft has its hidden name for a moment.
    const SignalsHeld held;
    if (nameless_ && linkat(AT_FDCWD, readable_path().c_str(), AT_FDCWD, hidden_path_.c_str(), AT_SYMLINK_FOLLOW) != 0)
        fail();
    if (std::rename(hidden_path_.c_str(), path_.c_str()) != 0) fail();
    return path_;
}

}  // namespace dlavp
