#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <set>
#include <thread>

#include "core/thread_pool.h"
#include "vision/ocr/detector.h"
#include "vision/ocr/recognizer.h"
#include "vision/shared_scratch.h"
#include "vision/unicode.h"
#include "vision/warp.h"
#include "vision/yaml.h"

namespace sampan::vision {
namespace {

Image pattern(Size size, PixelFormat format = PixelFormat::rgb) {
  Image image(size, format);
  const uint64_t count = uint64_t{channels} * size.width * size.height;
  for (uint64_t i = 0; i < count; ++i) image.writable_at(0, 0)[i] = (i * i * 7 + i * 13) % 251;
  return image;
}

constexpr Normalization as_bytes{PixelFormat::rgb, 1, {0, 0, 0}, {1, 1, 1}};

TEST(Image, RefusesWhatIsNoPicture) {
  const uint8_t pixels[12] = {};
  EXPECT_THROW(Image(Picture{nullptr, 2, 2}), InputError);
  EXPECT_THROW(Image(Picture{pixels, 0, 2}), InputError);
  EXPECT_THROW(Image(Picture{pixels, 2, -2}), InputError);
  EXPECT_THROW(Image(Picture{pixels, 1 << 20, 1 << 20}), InputError);
  EXPECT_THROW(Image(Picture{pixels, 2, 2, PixelFormat::rgb, 5}), InputError);
  EXPECT_EQ(Image(Picture{pixels, 1, 2, PixelFormat::rgb, 8}).at(0, 1), pixels + 8);
}

TEST(Image, TurnsAndShifts) {
  const Image image = pattern({5, 3});
  const Image quarter = quarter_turned(image), shifted = placed(half_turned(image), {1, 1}, image.size());
  EXPECT_EQ(quarter.size(), (Size{3, 5}));
  EXPECT_EQ(*quarter.at(0, 0), *image.at(4, 0));
  EXPECT_EQ(*quarter.at(2, 4), *image.at(0, 2));
  EXPECT_EQ(*shifted.at(0, 2), 0);
  EXPECT_EQ(*shifted.at(2, 1), *image.at(5 - 2, 3 - 1));
}

// The digests are those of cv2.resize in OpenCV 4.10.
TEST(ToPlanes, GivesTheBytesOfOpenCv) {
  const std::tuple<Size, Size, uint32_t> cases[] = {
      {{37, 11}, {161, 48}, 4004225482U}, {{200, 90}, {64, 32}, 1539927296U},
      {{64, 64}, {32, 32}, 1008034005U},  {{1, 1}, {5, 7}, 1028896610U},
      {{33, 17}, {33, 17}, 1110783645U},  {{400, 300}, {416, 288}, 3626307361U}};
  ThreadPool pool(2);
  for (const auto& [from, to, expected] : cases) {
    const Tensor planes = to_planes(pattern(from), to, to.width, as_bytes, &pool);
    uint32_t digest = 0;
    for (const float value : std::span(planes.data<float>(), planes.count())) {
      digest = digest * 31 + static_cast<uint32_t>(value);
    }
    EXPECT_EQ(digest, expected) << from.width << "x" << from.height;
  }
}

TEST(ToPlanes, SwapsColoursThenNormalizesThenPads) {
  const uint8_t pixel[] = {10, 20, 30};
  const Tensor planes =
      to_planes(Image(Picture{pixel, 1, 1}), {1, 1}, 2, {PixelFormat::bgr, 0.5, {1, 2, 3}, {2, 4, 8}});
  EXPECT_EQ(std::vector(planes.data<float>(), planes.data<float>() + 6),
            (std::vector<float>{7, 0, 2, 0, 0.25, 0}));
}

double cubic(double t) {
  t = std::abs(t);
  return t <= 1 ? (1.25 * t - 2.25) * t * t + 1 : ((-0.75 * t + 3.75) * t - 6) * t + 3;
}

double bicubic(const Image& image, Vector place, int c) {
  const double x = std::round(place.x * 32) / 32, y = std::round(place.y * 32) / 32;
  double sum = 0;
  for (int i = 0; i < 16; ++i) {
    const int column = static_cast<int>(std::floor(x)) - 1 + i % 4,
              row = static_cast<int>(std::floor(y)) - 1 + i / 4;
    sum += cubic(x - column) * cubic(y - row) *
           image.at(std::clamp(column, 0, image.width() - 1), std::clamp(row, 0, image.height() - 1))[c];
  }
  return std::clamp(sum, 0., 255.);
}

TEST(Crop, InterpolatesWithinAndBeyondTheImage) {
  const Image image = pattern({40, 20});
  const Rectangle area = enclosing_rectangle({{-3, 4}, {44, -2}, {45, 17}, {0, 23}});
  const Image level = crop(image, area);
  const auto& [first, second, third, fourth] = area.corners;
  for (int i = 0; i < level.width() * level.height() * channels; ++i) {
    const int c = i % channels, x = i / channels % level.width(), y = i / channels / level.width();
    const Vector place =
        first + (second - first) * (1. * x / level.width()) + (fourth - first) * (1. * y / level.height());
    ASSERT_NEAR(level.at(x, y)[c], bicubic(image, place, c), 0.501) << x << "," << y;
  }
}

TEST(Crop, OfALevelBoxIsAView) {
  const Image image = pattern({40, 20});
  const Image level = crop(image, enclosing_rectangle({{3, 4}, {40, 4}, {40, 20}, {3, 20}}));
  EXPECT_EQ(level.size(), (Size{37, 16}));
  EXPECT_EQ(level.at(1, 2), image.at(4, 6));
}

TEST(EnclosingRectangle, StartsAtTheUpperOfTheLeftCorners) {
  const Quad tilted{{{0, 3}, {4, 0}, {10, 8}, {6, 11}}};
  const Rectangle rectangle = enclosing_rectangle({tilted[2], {5, 5}, tilted[0], tilted[3], tilted[1]});
  EXPECT_EQ(rectangle.truncated(), (Quad{tilted[1], tilted[2], tilted[3], tilted[0]}));
  EXPECT_EQ(rectangle.width, 10);
  EXPECT_EQ(rectangle.height, 5);
  EXPECT_EQ(enclosing_rectangle({{2, 2}}).width, 0);
  EXPECT_EQ(enclosing_rectangle({{0, 0}, {4, 3}, {8, 6}}).width, 10);
}

TEST(EnclosingRectangle, IsNoLargerThanAtAnyOtherAngle) {
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    std::vector<Point> points(3 + round);
    for (Point& p : points) p = {static_cast<int>(random() % 90), static_cast<int>(random() % 30)};
    double least = INFINITY;
    for (int step = 0; step < 1571; ++step) {
      const double sine = std::sin(step / 1000.), cosine = std::cos(step / 1000.);
      const auto reach = [&](double x, double y) {
        double most = -INFINITY;
        for (const Point p : points) most = std::max(most, p.x * x + p.y * y);
        return most;
      };
      least = std::min(least, (reach(cosine, sine) + reach(-cosine, -sine)) *
                                  (reach(-sine, cosine) + reach(sine, -cosine)));
    }
    const Rectangle rectangle = enclosing_rectangle(points);
    EXPECT_LE(rectangle.width * rectangle.height, least + 1e-6);
    EXPECT_GE(rectangle.width * rectangle.height, least - 10);
  }
}

/// Takes one region out of `marked` by flood fill, and returns the ends of its rows.
std::vector<Point> take_region(std::set<std::pair<int, int>>& marked) {
  std::vector region{marked.extract(marked.begin()).value()};
  for (size_t i = 0; i < region.size(); ++i) {
    for (int n = 0; n < 9; ++n) {
      const std::pair next{region[i].first + n / 3 - 1, region[i].second + n % 3 - 1};
      if (marked.erase(next) > 0) region.push_back(next);
    }
  }
  std::sort(region.begin(), region.end());
  std::vector<Point> ends;
  for (const auto& [y, x] : region) {
    if (ends.empty() || ends.back().y != y) ends.insert(ends.end(), 2, {x, y});
    ends.back().x = x;
  }
  return ends;
}

TEST(FindRegions, AgreesWithFloodFill) {
  std::mt19937 random(2);
  for (int round = 0; round < 60; ++round) {
    const Size size{1 + static_cast<int>(random() % 50), 1 + static_cast<int>(random() % 20)};
    const RegionRule rule{0.5f + 0.007f * round, round % 2 == 1, round % 3 == 0 ? 4U : 1000U};
    std::vector<float> values(size.width * size.height);
    std::set<std::pair<int, int>> marked;
    for (int i = 0; i < size.width * size.height; ++i) {
      values[i] = static_cast<float>(random() % 1000) / 1000;
      for (int n = 0; n < (rule.dilate ? 4 : 1) && values[i] > rule.threshold; ++n) {
        marked.emplace(std::min(i / size.width + n / 2, size.height - 1),
                       std::min(i % size.width + n % 2, size.width - 1));
      }
    }
    std::vector<std::vector<Point>> expected;
    while (!marked.empty()) expected.insert(expected.begin(), take_region(marked));
    expected.resize(std::min(expected.size(), rule.max_regions));
    ASSERT_EQ(find_regions({values.data(), size}, rule), expected) << round;
  }
}

TEST(MeanWithin, CountsTheOutlineAndNothingOffTheMap) {
  const float values[] = {9, 1, 9, 1, 6, 1, 9, 1, 9};
  const Map map{values, {3, 3}};
  EXPECT_EQ(mean_within(map, {{{1, 0}, {2, 1}, {1, 2}, {0, 1}}}), 2);
  EXPECT_EQ(mean_within(map, {{{-4, -4}, {1, -4}, {1, 0}, {-4, 0}}}), 5);
  EXPECT_EQ(mean_within(map, {{{5, 5}, {8, 5}, {8, 8}, {5, 8}}}), 0);
}

TEST(FindBoxes, GrowsStrongRegionsAndDropsFaintAndThinOnes) {
  std::vector<float> values(128 * 64);
  const auto fill = [&](int top, int rows, float value) {
    for (int y = top; y < top + rows; ++y) std::fill_n(&values[y * 128 + 20], 61, value);
  };
  fill(10, 7, 0.9f);  // 60x6 between the pixels' centres, so it grows by 60 * 6 * 1.5 / 132 = 4.09
  fill(30, 7, 0.5f);
  fill(50, 3, 0.9f);
  EXPECT_EQ(find_boxes({values.data(), {128, 64}}, {0.3f, false, 1000}, {256, 64}),
            (std::vector<Quad>{{{{32, 6}, {168, 6}, {168, 20}, {32, 20}}}}));
}

TEST(DetectionSize, StaysWithinItsLimits) {
  EXPECT_EQ(detection_size({500, 500}), (Size{512, 512}));
  EXPECT_EQ(detection_size({80, 112}), (Size{64, 128}));  // halves go to the even multiple
  EXPECT_EQ(detection_size({100, 32}), (Size{192, 64}));
  EXPECT_EQ(detection_size({9000, 6000}), (Size{4000, 2656}));
  EXPECT_EQ(detection_size({1, 1 << 27}), (Size{32, 4000}));
}

TEST(SortForReading, TakesBoxesUnderTenPixelsApartAsOneRow) {
  const auto at = [](int x, int y) { return Quad{Point{x, y}}; };
  std::vector<Quad> boxes{at(0, 29), at(90, 10), at(5, 19), at(50, 12)};
  sort_for_reading(boxes);
  EXPECT_EQ(boxes, (std::vector<Quad>{at(5, 19), at(50, 12), at(90, 10), at(0, 29)}));
}

TEST(PaddedWidths, AreThoseOfTheWidestInEachSix) {
  std::vector<Size> lines{{100, 1}, {10, 1}, {1, 1}, {2, 1}, {11, 1}, {3, 1}, {4, 1}, {5, 1}};
  EXPECT_EQ(padded_widths(lines, {320, 48}), (std::vector{3200, 480, 480, 480, 3200, 480, 480, 480}));
  EXPECT_EQ(padded_widths({{1, 1}}, {320, 48}), std::vector{320});
}

TEST(Decode, MergesRepeatsAndScoresTheFirstOfEach) {
  const int64_t classes[] = {0, 1, 1, 0, 1, 2};
  const float probabilities[] = {1, 0.5f, 1, 1, 0.25f, 0.75f};
  const TextLine line = decode(classes, probabilities, {"a", "é"});
  EXPECT_EQ(line.text, "aaé");
  EXPECT_EQ(line.score, 0.5f);
  EXPECT_EQ(decode({}, {}, {"a"}).score, 0);
  EXPECT_THROW(decode(classes, probabilities, {"a"}), ModelError);
}

TEST(TakeTurns, AsksOnlyOnTheCallingThreadAndStopsTheOthers) {
  ThreadPool pool(4);
  const auto caller = std::this_thread::get_id();
  const RunOptions options{[&, asked = 0]() mutable {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    return ++asked > 100;
  }};
  const auto endless = [](size_t, const Turn& turn) {
    while (!turn.options.should_stop()) std::this_thread::yield();
    throw Interrupted("stopped");
  };
  EXPECT_THROW(take_turns(pool, 9, options, endless), Interrupted);
  const auto one_fails = [&](size_t index, const Turn& turn) {
    if (index == 0) throw ModelError("the cause");
    endless(index, turn);
  };
  EXPECT_THROW(take_turns(pool, 9, {}, one_fails), ModelError);
}

TEST(SharedScratch, CutsWhatOneModelReleasedForTheNext) {
  constexpr size_t mega = 1 << 20;
  SharedScratch scratch;
  const auto take = [&](size_t bytes) { return static_cast<std::byte*>(scratch.allocate(bytes, 64)); };
  std::byte* weights = take(9 * mega);
  scratch.end_loading();
  scratch.deallocate(take(8 * mega), 8 * mega);
  std::byte *first = take(3 * mega), *second = take(4 * mega), *too_many = take(2 * mega);
  EXPECT_EQ(second, first + 3 * mega);
  EXPECT_NE(too_many, second + 4 * mega);
  scratch.deallocate(first, 3 * mega);
  EXPECT_EQ(take(2 * mega), first);
  EXPECT_EQ(scratch.allocate(sizeof(size_t) == 4 ? 0xF0000000 : SIZE_MAX >> 14, 64), nullptr);
  scratch.release();
  for (std::byte* block : {weights, first, second, too_many}) {
    std::fill_n(block, 2 * mega, std::byte{1});
    scratch.deallocate(block, 0);
  }
}

TEST(Unicode, KnowsWhatIsNotUtf8) {
  EXPECT_TRUE(is_utf8("a é 中 😀"));
  for (const char* bytes :
       {"\x80", "\xC0\x80", "\xE4\xB8", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xD6\xD0", "\xFF"}) {
    EXPECT_FALSE(is_utf8(bytes));
  }
}

// The answers are python-bidi's. In these patterns A to F stand for Arabic letters.
TEST(Unicode, ReversesArabicButNotWhatIsWithinIt) {
  const auto arabic = [](std::string_view pattern) {
    std::string text;
    for (const char c : pattern)
      text += c >= 'A' && c <= 'F' ? std::string{'\xD8', char(c + 0x66)} : std::string{c};
    return text;
  };
  EXPECT_EQ(in_writing_order(arabic("ABC 12.5 DEF")), arabic("FED 12.5 CBA"));
  EXPECT_EQ(in_writing_order(arabic("abc ABC DEF xyz")), arabic("abc FED CBA xyz"));
  EXPECT_EQ(in_writing_order(arabic("ABC abc 12 DEF!")), arabic("!FED abc 12 CBA"));
  EXPECT_EQ(in_writing_order(arabic("12 ABC")), arabic("CBA 12"));
}

TEST(Yaml, ReadsWhatPaddleWrites) {
  const Yaml root = Yaml::parse(
      "a: &id001\n- - 1\n  - 3\nb: *id001\nsteps:\n- First: null\n- Second: {scale: 1./255.}\n"
      "list:\n- \xE3\x80\x80\n- ''''\n- ' '\n- '~'\n");
  EXPECT_EQ(root["b"].items()[0].numbers({0, 0}), (std::vector<double>{1, 3}));
  EXPECT_EQ(root["steps"].find("Second")["scale"].number(0), 1. / 255);
  EXPECT_EQ(root["steps"].find("First")["absent"]["too"].number(7), 7);
  std::string entries;
  for (const Yaml& entry : root["list"].items()) entries += entry.literal();
  EXPECT_EQ(entries, "\xE3\x80\x80' ~");
  EXPECT_THROW(root["a"].number(0), ModelError);
  EXPECT_THROW(root["b"].numbers({0, 0, 0}), ModelError);
}

TEST(Yaml, RefusesDamageAndDepth) {
  std::string chain = "- &a0 x\n";
  for (int i = 1; i < 100; ++i) chain += "- &a" + std::to_string(i) + " [*a" + std::to_string(i - 1) + "]\n";
  for (const std::string& text : {std::string(1 << 20, '['), chain, {"&a [*a]"}, {"a: 'b"}, {"a: \xFF"}}) {
    EXPECT_THROW(Yaml::parse(text), ModelError) << text.substr(0, 20);
  }
  for (const char* number : {"1/0", "nan", "1e999", "1x", "/"}) {
    EXPECT_THROW(Yaml::parse(number).number(0), ModelError) << number;
  }
}

}  // namespace
}  // namespace sampan::vision
