#include "dlavp/platform/workloads/outputs.h"

#include "dlavp/platform/data/array_header.h"
#include "dlavp/support/digest.h"
#include "dlavp/support/error.h"

namespace dlavp::platform {

Outputs::Outputs(const RunOptions& options, const std::string& prefix, Contents contents)
    : options_(options), contents_(std::move(contents)) {
    for (const Shape& shape : contents_.shapes) {
        const std::string stem = fmt::format("{}output_{}", prefix, arrays_.size());
        arrays_.push_back(open(stem + ".npy", npy_header(stacked(shape))));
        if (contents_.raw) raw_.push_back(open(stem + ".bin", ""));
    }
}

Outputs::File Outputs::open(const std::string& name, const std::string& header) {
    OutputFolder* folder = options_.folder;
    if (folder != nullptr) folder->claim(name);
    const DraftFile& draft =
        folder != nullptr ? folder->draft(name) : *temporary_.emplace_back(std::make_unique<DraftFile>(""));
    draft.write_at(0, header.data(), header.size());
    return {&draft, header.size()};
}

Shape Outputs::stacked(Shape shape) const {
    if (contents_.one_batch) return shape;
    if (shape.empty() || shape.front() != 1) shape.insert(shape.begin(), 1);
    shape.front() = static_cast<std::int64_t>(contents_.samples);
    return shape;
}

void Outputs::write(std::size_t sample, std::span<const Tensor> tensors, std::span<const Bytes> raw) const {
    const auto write_row = [&](const File& file, const auto& row) {
        const std::size_t bytes = std::span(row).size_bytes();
        file.draft->write_at(file.header_bytes + sample * bytes, row.data(), bytes);
    };
    for (std::size_t k = 0; k < arrays_.size(); ++k) write_row(arrays_[k], tensors[k].values);
    for (std::size_t k = 0; k < raw_.size(); ++k) write_row(raw_[k], raw[k]);
}

std::vector<float> Outputs::read(std::size_t output, std::size_t sample) const {
    std::vector<float> values(element_count(contents_.shapes.at(output)));
    const std::size_t bytes = values.size() * sizeof(float);
    arrays_[output].draft->read_at(arrays_[output].header_bytes + sample * bytes, values.data(), bytes);
    return values;
}

void Outputs::collect(WorkloadResult& result) const {
    Digest digest;
    for (const File& file : raw_.empty() ? arrays_ : raw_) digest.add_file(file.draft->readable_path());
    result.hashes.outputs = digest.finish();
    for (std::size_t k = 0; k < arrays_.size() && options_.keep_outputs; ++k) {
        Tensor& tensor = result.outputs.emplace_back(Tensor{stacked(contents_.shapes[k])});
        for (std::size_t sample = 0; sample < contents_.samples; ++sample) {
            const std::vector<float> row = read(k, sample);
            tensor.values.insert(tensor.values.end(), row.begin(), row.end());
        }
    }
}

}  // namespace dlavp::platform
