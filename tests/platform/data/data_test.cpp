#include <stb_image_write.h>
#include <zip.h>
#include <zlib.h>

#include <catch2/catch.hpp>

#include "dlavp/platform/data/labels.h"
#include "dlavp/support/files.h"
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

    const Bytes zipped = read_file(path("a.npz"));
    packed = gzopen(path("a.npz.gz").c_str(), "wb");
    gzwrite(packed, zipped.data(), static_cast<unsigned>(zipped.size()));
    gzclose(packed);
    CHECK(ArrayFile(path("a.npz.gz:y")).sample(0).values == Values{-1, 5});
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

TEST_CASE_METHOD(DataFolder, "an array of a fixed batch's shape is one sample") {
    const Samples batch = array(npy("|u1", "3, 1, 2", "\1\3\5\2\4\6", true), {3, 1, -1});
    CHECK(batch.count() == 1);
    CHECK(batch.shape() == Shape{3, 1, 2});
    CHECK(batch.at(0).values == Values{1, 2, 3, 4, 5, 6});
    CHECK(array(npy("|u1", "2, 3, 1", "123456"), {3, 1}).count() == 2);
    CHECK_THROWS_WITH(array(npy("|u1", "3, 2", "123456"), {2, 2}), Contains("its batch is fixed"));
}

TEST_CASE("arrays in memory serve as samples and labels, under the rules for files") {
    const std::vector<Tensor> rows{{{2}, {1, 2}}, {{2}, {3, 4}}};
    const Samples samples({"inputs", rows}, Preprocess{.scale = 2}, "x", {-1, 2});
    CHECK(samples.count() == 2);
    CHECK(samples.at(1).values == Values{6, 8});
    CHECK(samples.files(std::nullopt).empty());
    CHECK(read_labels({"labels", Tensor{{2}, {7, 0}}}, samples) == Classes{7, 0});
    CHECK_THROWS_WITH(read_labels({"labels", Tensor{{1}, {7}}}, samples),
                      Contains("labels: error: there are 1 labels"));
    CHECK_THROWS_WITH(ArrayFile(DataSource("x", Tensor{{2, 2}, {1}})), Contains("needs 16 bytes"));
    CHECK_THROWS_WITH(DataSource("x", std::vector<Tensor>{{{1}, {1}}, {{2}, {1, 2}}}),
                      Contains("sample 1 has 2 values"));
}

TEST_CASE_METHOD(DataFolder, "a picture is turned as its EXIF orientation says") {
    const auto [orientation, height, shown] = GENERATE(table<char, int, Values>({{1, 2, {10, 50, 90, 130, 170, 210}},
                                                                                 {2, 2, {90, 50, 10, 210, 170, 130}},
                                                                                 {3, 2, {210, 170, 130, 90, 50, 10}},
                                                                                 {4, 2, {130, 170, 210, 10, 50, 90}},
                                                                                 {5, 3, {10, 130, 50, 170, 90, 210}},
                                                                                 {6, 3, {130, 10, 170, 50, 210, 90}},
                                                                                 {7, 3, {210, 90, 170, 50, 130, 10}},
                                                                                 {8, 3, {90, 210, 50, 170, 10, 130}},
                                                                                 {9, 2, {10, 50, 90, 130, 170, 210}}}));
    const std::vector<std::uint8_t> stored{10, 50, 90, 130, 170, 210};
    const std::string tiff = "MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0"s + orientation + "\0\0\0\0\0\0"s;
    const auto with = [&](const std::string& name, std::size_t at, const std::string& part) {
        const Bytes plain = read_file(path(name));
        return write(name, std::string(plain.begin(), plain.end()).insert(at, part));
    };
    png("a.png", 2, 3, stored);
    stbi_write_jpg(path("a.jfif").c_str(), 3, 2, 1, stored.data(), 100);
    for (const std::string& file : {with("a.png", 33, "\0\0\0\32eXIf"s + tiff + "\0\0\0\0"s),
                                    with("a.jfif", 20, "\xff\xe1\0\42Exif\0\0"s + tiff)}) {
        const Tensor sample = Samples(file, std::nullopt, "x", {1, 1, -1, -1}).at(0);
        CHECK(sample.shape == Shape{1, 1, height, 6 / height});
        CHECK_THAT(sample.values, Catch::Approx(shown).margin(3));
    }
}

TEST_CASE_METHOD(DataFolder, "labels find their images by name, or say why they cannot") {
    const auto read = [&](const char* folder, const char* table) {
        return read_labels(write("labels.txt", table), Samples(path(folder), std::nullopt, "x", {1, 1, 1, 1}));
    };
    for (const char* name :
         {"a/im 1.png", "a/im 2.png", "a/im 10.png", "b/001.png", "b/002.png", "c/x/1.png", "c/y/1.png"}) {
        png(name, 1, 1, {0});
    }
    for (const char* table :
         {"id,label\nim 1,7\nim 2,8\nim 10,9", "im 1.png 7\nim 2.png  8\nim 10.png 9",
          "7 im 1.png\n8 im 2.png\n9 im 10.png", "name class\nim 1 7\nim 2 8\nim 10 9",
          "IM 1.JPG,7\nIM 2.JPG,8\nIM 10.JPG,9", "C:\\set\\im 1.png,7\nC:\\set\\im 2.png,8\nC:\\set\\im 10.png,9",
          "z/im 1,0\na/im 1,7\na/im 2,8\na/im 10,9", ",file,kind\n0,im 1,7\n1,im 2,8\n2,im 10,9"}) {
        INFO(table);
        CHECK(read("a", table) == Classes{7, 9, 8});
    }
    CHECK(read("b", "id,label\n2,5\n1,6") == Classes{6, 5});
    CHECK(read("c", "y/1 4\nx/1 3") == Classes{3, 4});
    CHECK(read("a", "7\n8\n8") == Classes{7, 8, 8});
    const auto two_orders =
        Contains("label 2 is for 'im 10.png' in the order of characters, and for 'im 2.png' in natural");
    CHECK_THROWS_WITH(read("a", "label\n7\n8\n9"), two_orders);
    CHECK_THROWS_WITH(read_labels({"labels", Tensor{{3}, {7, 8, 9}}}, Samples(path("a"), std::nullopt, "x", {1})),
                      two_orders);
    CHECK_THROWS_WITH(read("b", "one,5\ntwo,6"), Contains("'one' names none of the images"));
    CHECK_THROWS_WITH(read("b", "id,label\n1,cat\n2,dog"), Contains("this row has no class"));
    CHECK_THROWS_WITH(read("c", "1.png,3"), Contains("fits both 'x/1.png' and 'y/1.png'"));
    CHECK_THROWS_WITH(read("c", "x/1,3\ny/1,3\nx/1,4"),
                      Contains("labels.txt:3: error: 'x/1.png' already has the class 3"));

    const Samples rows = array(npy("|u1", "2,", "12"), {1});
    CHECK_THROWS_WITH(read_labels(write("l.csv", "id,label\n1,5\n0,6"), rows), Contains("in another order"));
    CHECK_THROWS_WITH(read_labels(path("c"), rows), Contains("only the inputs' own folder"));
    write("c/w/notes.txt", "");
    CHECK_THROWS_WITH(read_labels(path("c"), Samples(path("c"), std::nullopt, "x", {1})),
                      Contains("'w' has no images"));
}

}  // namespace dlavp::platform
