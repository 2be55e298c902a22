#include <stb_image_write.h>
#include <zip.h>
#include <zlib.h>

#include <catch2/catch.hpp>

#include "dlavp/platform/data/labels.h"
#include "dlavp/tests/harness/reference_data.h"
#include "dlavp/tests/harness/temporary_folder.h"

namespace dlavp::platform {
namespace {

using namespace std::string_literals;
using Catch::Contains;
using Values = std::vector<float>;
using Classes = std::vector<std::int64_t>;

std::string npy(const std::string& type, const std::string& shape, const std::string& data, bool fortran = false) {
    const std::string dictionary = "{'descr': '" + type + "', 'fortran_order': " + (fortran ? "True" : "False") +
                                   ", 'shape': (" + shape + "), }\n";
    return "\x93NUMPY\x01\x00"s + static_cast<char>(dictionary.size()) + '\0' + dictionary + data;
}

struct DataFolder : testing::TemporaryFolder {
    std::string png(const std::string& name, int height, int width, std::vector<std::uint8_t> pixels) const {
        const int channels = static_cast<int>(pixels.size()) / (height * width);
        stbi_write_png(write(name, "").c_str(), width, height, channels, pixels.data(), 0);
        return path(name);
    }

    Samples array(const std::string& content, const Shape& model, const std::optional<Preprocess>& steps = {}) const {
        return {write("array.npy", content), steps, "x", model};
    }
};

}  // namespace

TEST_CASE_METHOD(DataFolder, "an array gives the same samples in any type and order") {
    const std::string content = GENERATE(
        npy("|u1", "2, 2", "\1\2\3\4"), npy("|i1", "2, 2", "\1\3\2\4", true), npy(">i2", "2, 2", "\0\1\0\2\0\3\0\4"s),
        npy("<f2", "2L, 2L", "\x00\x3c\x00\x40\x00\x42\x00\x44"s), "\0\0\x08\2\0\0\0\2\0\0\0\2\1\2\3\4"s,
        npy_header({2, 2}) + "\0\0\x80\x3f\0\0\0\x40\0\0\x40\x40\0\0\x80\x40"s);
    const Samples samples = array(content, {-1, 2});
    CHECK(samples.count() == 2);
    CHECK(samples.shape() == Shape{1, 2});
    CHECK(samples.at(1).values == Values{3, 4});
}

TEST_CASE_METHOD(DataFolder, "long doubles are numbers too") {
    const long double value = 1.5;
    const std::string bytes(reinterpret_cast<const char*>(&value), sizeof value);
    CHECK(array(npy("<f" + std::to_string(sizeof value), "1,", bytes), {1}).at(0).values == Values{1.5});
}

TEST_CASE_METHOD(DataFolder, "gzipped and zipped arrays are unpacked") {
    const std::string content = npy("|i1", "1, 2", "\xff\5");
    gzFile packed = gzopen(path("a.gz").c_str(), "wb");
    gzwrite(packed, content.data(), static_cast<unsigned>(content.size()));
    gzclose(packed);
    CHECK(ArrayFile(path("a.gz")).sample(0).values == Values{-1, 5});

    zip_t* archive = zip_open(path("a.npz").c_str(), ZIP_CREATE, nullptr);
    for (const char* name : {"x.npy", "y.npy"}) {
        zip_file_add(archive, name, zip_source_buffer(archive, content.data(), content.size(), 0), 0);
    }
    zip_close(archive);
    CHECK(ArrayFile(path("a.npz:y")).sample(0).values == Values{-1, 5});
    CHECK_THROWS_WITH(ArrayFile(path("a.npz")), Contains("choose an array by writing a.npz:NAME"));
}

TEST_CASE_METHOD(DataFolder, "a bad array says what is wrong with it") {
    CHECK_THROWS_WITH(array(npy("|u1", "2, 2", "\1\2\3"), {2}), Contains("needs 4 bytes of data, but the file has 3"));
    CHECK_THROWS_WITH(array(npy("<U5", "1,", "a"), {1}), Contains("not plain numbers"));
    CHECK_THROWS_WITH(array(npy("|u1", "0, 2", ""), {2}), Contains("is empty"));
    CHECK_THROWS_WITH(array(npy("<f4", "1,", "\0\0\xc0\x7f"s), {1}), Contains("element 0 of sample 0 is nan"));
    CHECK_THROWS_WITH(array("hello", {1}), Contains("no .npy, .npz or IDX file"));
    CHECK_THROWS_WITH(array(npy("|u1", "1, 2, 2, 3", "123456789abc"), {1, 3, 2, 2}),
                      Contains("a sample has the shape 2x2x3, but the model's input 'x' takes 1x3x2x2"));
}

TEST_CASE_METHOD(DataFolder, "preprocessing follows the model's order of axes") {
    const std::string pixels = npy("|u1", "1, 2, 2, 3", "\1\2\3\4\5\6\7\10\11\12\13\14");
    CHECK(array(pixels, {1, 3, 2, 2}, Preprocess{.scale = 2}).at(0).values ==
          Values{2, 8, 14, 20, 4, 10, 16, 22, 6, 12, 18, 24});
    CHECK(array(pixels, {1, 2, 2, 3}, Preprocess{.colour = Colour::bgr, .mean = {3, 2, 1}, .deviation = {3}})
              .at(0)
              .values == Values{0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3});
}

TEST_CASE_METHOD(DataFolder, "pictures are resized and cropped or letterboxed") {
    const std::string wide = png("wide.png", 2, 4, {10, 20, 30, 40, 10, 20, 30, 40});
    const auto sample = [&](const Preprocess& steps) { return Samples(wide, steps, "x", {1, 1, -1, -1}).at(0); };
    CHECK(sample({.crop = {2}}).values == Values{20, 30, 20, 30});
    CHECK(sample({.crop = {1}}).values == Values{20});
    CHECK(sample({.resize = {4}}).shape == Shape{1, 1, 4, 8});
    CHECK(sample({.letterbox = {4}, .fill = 7}).values ==
          Values{7, 7, 7, 7, 10, 20, 30, 40, 10, 20, 30, 40, 7, 7, 7, 7});
    CHECK_THROWS_WITH(sample({.crop = {3}}), Contains("fewer than the crop"));
}

TEST_CASE("a JPEG file gives the pixels that Pillow gives") {
    const Preprocess steps{
        .crop = {224}, .scale = 1.0F / 255, .mean = {0.485F, 0.456F, 0.406F}, .deviation = {0.229F, 0.224F, 0.225F}};
    const Samples ours(testing::reference_data("datasets/imagenet_sample/test/n01440764.jpg"), steps, "x",
                       {1, 3, 224, 224});
    const Values pillows = ArrayFile(testing::reference_data("models/shufflenet_v2_int8/input.npy")).sample(0).values;
    CHECK(std::ranges::equal(ours.at(0).values, pillows, [](float a, float b) { return std::abs(a - b) < 1e-4F; }));
}

TEST_CASE_METHOD(DataFolder, "a picture gives the same values at any depth, with a palette or with alpha") {
    const std::string deep =
        "\211PNG\15\12\32\12\0\0\0\15IHDR\0\0\0\2\0\0\0\1\20\0\0\0\0\201\331\374"
        "\25\0\0\0\15IDAT\170\332\143\60\66\376\377\37\0\4\147\2\145\257\46\266\146\0\0\0\0IE"
        "ND\256B\140\202"s;
    const std::string indexed =
        "\211PNG\15\12\32\12\0\0\0\15IHDR\0\0\0\2\0\0\0\1\1\3\0\0\0\316\354\355"
        "\311\0\0\0\6PLTE\377\377\377\63\63\63\70T\214\221\0\0\0\12IDAT\170\332\143\150\0"
        "\0\0\202\0\201\332E\10\73\0\0\0\0IEND\256B\140\202"s;
    for (const std::string& path :
         {png("grey.png", 1, 2, {51, 255}), png("grey-alpha.png", 1, 2, {51, 9, 255, 0}),
          png("rgb.png", 1, 2, {51, 51, 51, 255, 255, 255}), write("16-bit.png", deep), write("palette.png", indexed),
          write("8-bit.pgm", "P5 2 1 255 \x33\xff"), write("4-bit.PGM", "P5\n# 9 9\n2 1\n15\n\x03\x0f"),
          write("10-bit.pgm", "P5 2 1 1000 \0\xc8\3\xe8"s), write("4-bit.ppm", "P6 2 1 5 \1\1\1\5\5\5")}) {
        INFO(path);
        CHECK(Samples(path, std::nullopt, "x", {1, 1, 1, 2}).at(0).values == Values{51, 255});
    }
    CHECK_THROWS_WITH(read_picture(write("short.pgm", "P5 2 1 255 a")), Contains("cut short"));
}

TEST_CASE_METHOD(DataFolder, "a folder's images are found among strays and labelled by name") {
    png("set/dog/ü b.PNG", 1, 1, {9, 9, 9, 128});
    png("set/cat/a.png", 1, 1, {7});
    write("set/cat/._a.png", "not an image");
    write("set/notes.txt", "nor this");
    const Samples samples(path("set"), std::nullopt, "x", {1, 3, 1, 1});
    REQUIRE(samples.count() == 2);
    CHECK(samples.at(0).values == Values{7, 7, 7});
    CHECK(samples.at(1).values == Values{9, 9, 9});

    CHECK(read_labels(path("set"), samples) == Classes{0, 1});
    for (const char* table : {"5\n3\n", "label\n5.0\n3.0", "file,class\nü b.PNG,3\na.png,5\n", "id,label\n0,5\n1,3\n",
                              "My labels\n\nclass;file\n3;dog\\ü b.PNG\n5;./cat/a.png\n"}) {
        CHECK(read_labels(write("labels.csv", table), samples) == Classes{5, 3});
    }
    CHECK(read_labels(write("hot.npy", npy("|b1", "2, 2", "\0\1\1\0"s)), samples) == Classes{1, 0});
    const auto read = [&](const char* table) { return read_labels(write("labels.csv", table), samples); };
    CHECK_THROWS_WITH(read("5\n"), Contains("1 labels for the 2 samples"));
    CHECK_THROWS_WITH(read("5\ncat\n"), Contains("labels.csv:2: error: 'cat' is no class"));
    CHECK_THROWS_WITH(read("file,class\na.png,n/a\nü b.PNG,3\n"),
                      Contains("labels.csv:2: error: this row has no class"));
    CHECK_THROWS_WITH(read("0,5\n1,3\n"), Contains("several columns hold numbers"));
    CHECK_THROWS_WITH(read("a.png,5\n"), Contains("no row names the image 'dog/ü b.PNG'"));
}

}  // namespace dlavp::platform
