// Cores that make, read or move the bytes of quantized maps, and have no weights.
#include <algorithm>
#include <cstring>

#include "ops/fused/cores.h"
#include "ops/fused/stages.h"

namespace sampan::fused {
namespace {

/// What `core` would make of floats in place of these bytes.
Shape shape_as_floats(const Core& core, Inputs in) {
  Types types(in.size());
  std::vector<const Type*> pointers;
  for (int i = 0; i < in.size(); ++i) {
    types[i] = !in.has(i) ? Type{.present = false} : i < core.maps() ? Type{DType::f32, in[i].shape} : in[i];
    pointers.push_back(&types[i]);
  }
  return core.shape(Inputs(pointers));
}

class Decoding final : public Core {
 public:
  explicit Decoding(CodePointer code) : op_{std::move(code)} {}

  Shape shape(Inputs in) const override { return op_.infer(in)[0].shape; }
  std::unique_ptr<Stage> stage(Inputs, const Extent&, const Extent& to) const override {
    return std::make_unique<Ready>(*op_.code, to);
  }
  Growth growth() const override { return Growth::grows; }
  std::string describe() const override { return "dequantize"; }

 private:
  class Ready final : public Stage {
   public:
    Ready(const Code& code, const Extent& to) : code_(code), to_(to) { is_local = true; }

    void compute(const Job& job) const override {
      for (int64_t y = job.rows.begin, count = 0; y < job.rows.end; y += count) {
        count = std::min(job.rows.end - y, job.in[0].run(y));
        job.kernels.decode(job.in[0].bytes(y), count * to_.width, to_.channels, code_.coding(),
                           job.out + (y - job.rows.begin) * to_.row());
      }
    }

   private:
    const Code& code_;
    Extent to_;
  };

  Decode op_;
};

class RowMeans final : public Core {
 public:
  explicit RowMeans(CodePointer code) : op_{std::move(code)} {}

  Shape shape(Inputs in) const override {
    Shape shape = op_.infer(in)[0].shape;
    shape[2] = 1;
    return shape;
  }
  std::unique_ptr<Stage> stage(Inputs, const Extent& from, const Extent&) const override {
    return std::make_unique<Ready>(*op_.code, from);
  }
  Growth growth() const override { return Growth::shrinks; }
  std::string describe() const override { return "row means of bytes"; }

 private:
  class Ready final : public Stage {
   public:
    Ready(const Code& code, const Extent& from) : code_(code), from_(from) {
      is_row_local = true;
      row_work = 4.0 * static_cast<double>(from.row());
    }

    int64_t scratch(int64_t) const override { return from_.row(); }

    void compute(const Job& job) const override {
      for (int64_t y = job.rows.begin; y < job.rows.end; ++y) {
        job.kernels.decode(job.in[0].bytes(y), from_.width, from_.channels, code_.coding(), job.scratch);
        job.kernels.sum_pixels(job.scratch, from_.width, from_.channels, 1 / static_cast<float>(from_.width),
                               job.out + (y - job.rows.begin) * from_.channels);
      }
    }

   private:
    const Code& code_;
    Extent from_;
  };

  Decode op_;
};

class EncodedPlanes final : public Core {
 public:
  EncodedPlanes(CodePointer code, int planes) : code_(std::move(code)), planes_(planes) {}

  DType dtype() const override { return DType::u8; }
  Shape shape(Inputs in) const override {
    const Shape& x = in[0].shape;
    check_channels({DType::f32, {x[0], x[2], x[3], x[1]}}, planes_);
    return {x[0], x[2], x[3], 4};
  }
  std::unique_ptr<Stage> stage(Inputs, const Extent&, const Extent& to) const override {
    return std::make_unique<Ready>(*this, to);
  }
  std::string describe() const override { return "quantize planes"; }

 private:
  class Ready final : public Stage {
   public:
    Ready(const EncodedPlanes& core, const Extent& to) : core_(core), to_(to) { reads_whole = true; }

    void compute(const Job& job) const override {
      const int64_t plane = to_.height * to_.width, pixels = job.rows.count() * to_.width;
      const float* const in = job.in[0].row(0) + job.rows.begin * to_.width;
      job.kernels.encode_planes(in, plane, core_.planes_, pixels, core_.code_->coding(), job.bytes());
      const int64_t next = std::min(pixels, plane - job.rows.end * to_.width);
      for (int c = 0; job.upcoming && next > 0 && c < core_.planes_; ++c)
        job.upcoming->add(in + c * plane + pixels, 4 * next);
    }

   private:
    const EncodedPlanes& core_;
    Extent to_;
  };

  CodePointer code_;
  int planes_;
};

/// A core that only moves elements takes four bytes for a float.
class OnWords final : public Core {
 public:
  explicit OnWords(CorePointer core) : core_(std::move(core)) {}

  DType dtype() const override { return DType::u8; }
  int inputs() const override { return core_->inputs(); }
  int maps() const override { return core_->maps(); }
  Growth growth() const override { return core_->growth(); }
  Shape shape(Inputs in) const override { return shape_as_floats(*core_, in); }
  std::unique_ptr<Stage> stage(Inputs in, const Extent& from, const Extent& to) const override {
    const auto words = [](Extent extent) { return extent.channels /= 4, extent; };
    return core_->stage(in, words(from), words(to));
  }
  std::string describe() const override { return core_->describe() + " int8"; }

 private:
  CorePointer core_;
};

class BytePooling final : public Core {
 public:
  explicit BytePooling(const Pool& pool) : pool_(pool), floats_(pooling(pool)) {}

  DType dtype() const override { return DType::u8; }
  Shape shape(Inputs in) const override { return shape_as_floats(*floats_, in); }
  std::unique_ptr<Stage> stage(Inputs, const Extent& from, const Extent& to) const override {
    require(from.image() > 0, "an empty map has no largest integer");
    return std::make_unique<Ready>(pool_, from, to);
  }
  std::string describe() const override { return floats_->describe() + " int8"; }

 private:
  /// Down the rows first and then across, so that each loop is long enough for the compiler's vectors.
  class Ready final : public SlidingStage {
   public:
    Ready(const Pool& pool, const Extent& from, const Extent& to)
        : SlidingStage(pool.window, pool.taps[0], pool.taps[1], from, to) {
      row_work /= 4;
    }

    int64_t scratch(int64_t) const override { return ceil_div(from_.row(), 4); }

    void compute(const Job& job) const override {
      auto* const columns = reinterpret_cast<uint8_t*>(job.scratch);
      const int64_t channels = from_.channels;
      uint8_t* out = job.bytes();
      for (int64_t y = job.rows.begin; y < job.rows.end; ++y) {
        std::fill_n(columns, from_.row(), 0);
        const Rows under = needs({y, y + 1});
        for (int64_t r = under.begin; r < under.end; ++r) raise(columns, job.in[0].bytes(r), from_.row());
        std::fill_n(out, to_.row(), 0);
        for (int64_t x = 0; x < to_.width; ++x, out += channels) {
          const Rows window = rows_under({x, x + 1}, across_, taps_x_, from_.width);
          for (int64_t i = window.begin; i < window.end; ++i) raise(out, columns + i * channels, channels);
        }
      }
    }

   private:
    static void raise(uint8_t* largest, const uint8_t* other, int64_t count) {
      using Bytes = uint8_t __attribute__((vector_size(16)));
      int64_t i = 0;
      for (Bytes a, b; i + 16 <= count; i += 16) {
        std::memcpy(&a, largest + i, 16);
        std::memcpy(&b, other + i, 16);
        a = a > b ? a : b;
        std::memcpy(largest + i, &a, 16);
      }
      for (; i < count; ++i) largest[i] = std::max(largest[i], other[i]);
    }
  };

  Pool pool_;
  CorePointer floats_;
};

}  // namespace

CorePointer decoding(CodePointer code) { return std::make_shared<Decoding>(std::move(code)); }
CorePointer row_means(CodePointer code) { return std::make_shared<RowMeans>(std::move(code)); }
CorePointer encoded_planes(CodePointer code, int planes) {
  return std::make_shared<EncodedPlanes>(std::move(code), planes);
}
CorePointer on_words(CorePointer core) { return std::make_shared<OnWords>(std::move(core)); }
CorePointer byte_pooling(const Pool& pool) { return std::make_shared<BytePooling>(pool); }

}  // namespace sampan::fused
