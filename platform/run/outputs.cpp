#include "dlavp/platform/run/outputs.h"

#include <fmt/core.h>

#include "dlavp/platform/data/array_header.h"
#include "dlavp/support/digest.h"
#include "dlavp/support/draft_file.h"

namespace dlavp::platform {

/// A header, then rows of one length.
class Outputs::File : public DraftFile {
public:
    File(const std::string& folder, const std::string& name, const std::string& header)
        : DraftFile(folder.empty() ? "" : folder + "/" + name), header_bytes_(header.size()) {
        write_at(0, header.data(), header.size());
    }

    void write_row(std::size_t row, const void* data, std::size_t bytes) const {
        write_at(header_bytes_ + row * bytes, data, bytes);
    }

    void read_row(std::size_t row, void* data, std::size_t bytes) const {
        read_at(header_bytes_ + row * bytes, data, bytes);
    }

private:
    std::size_t header_bytes_;
};

Outputs::Outputs(const std::string& folder, const loadable::Program& program, std::size_t samples, bool raw) {
    if (!folder.empty()) make_folder(folder);
    for (const loadable::StoredTensor& output : program.outputs) {
        const std::string stem = fmt::format("output_{}", arrays_.size());
        Shape shape = output.shape;
        if (shape.empty() || shape.front() != 1) shape.insert(shape.begin(), 1);
        shape.front() = static_cast<std::int64_t>(samples);
        arrays_.push_back(std::make_unique<File>(folder, stem + ".npy", npy_header(shape)));
        if (raw) raw_.push_back(std::make_unique<File>(folder, stem + ".bin", ""));
        row_elements_.push_back(element_count(output.shape));
    }
}

Outputs::~Outputs() = default;

void Outputs::write(std::size_t sample, const SampleData& data) const {
    for (std::size_t k = 0; k < arrays_.size(); ++k) {
        const std::vector<float>& values = data.tensors.at(k).values;
        arrays_[k]->write_row(sample, values.data(), values.size() * sizeof(float));
        if (!raw_.empty()) raw_[k]->write_row(sample, data.raw.at(k).data(), data.raw[k].size());
    }
}

std::vector<float> Outputs::read(std::size_t output, std::size_t sample) const {
    std::vector<float> values(row_elements_.at(output));
    arrays_[output]->read_row(sample, values.data(), values.size() * sizeof(float));
    return values;
}

std::string Outputs::digest() const {
    Digest digest;
    for (const auto& file : raw_.empty() ? arrays_ : raw_) digest.add_file(file->readable_path());
    return digest.finish();
}

void Outputs::publish(std::set<std::string>& published) const {
    for (const auto& file : arrays_) published.insert(file->publish());
    for (const auto& file : raw_) published.insert(file->publish());
}

}  // namespace dlavp::platform
