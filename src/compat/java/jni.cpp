// The native methods of PaddlePredictor.java, which holds its lock around each. Text crosses as UTF-8 bytes,
// since JNI's own strings are in another encoding.
#include <jni.h>

#include "compat/lite/include/paddle_api.h"
#include "core/error.h"

namespace {

using namespace paddle::lite_api;

/// Thrown where Java already has an exception pending.
struct Pending {};

template <class T>
T checked(T made) {
  if (made == nullptr) throw Pending{};
  return made;
}

jbyteArray to_bytes(JNIEnv* env, const std::string& text) {
  const auto size = static_cast<jsize>(text.size());
  jbyteArray bytes = checked(env->NewByteArray(size));
  env->SetByteArrayRegion(bytes, 0, size, reinterpret_cast<const jbyte*>(text.data()));
  return bytes;
}

std::string from_bytes(JNIEnv* env, jbyteArray bytes) {
  std::string text(env->GetArrayLength(bytes), '\0');
  env->GetByteArrayRegion(bytes, 0, static_cast<jsize>(text.size()), reinterpret_cast<jbyte*>(text.data()));
  return text;
}

std::vector<jlong> from_longs(JNIEnv* env, jlongArray array) {
  std::vector<jlong> values(env->GetArrayLength(array));
  env->GetLongArrayRegion(array, 0, static_cast<jsize>(values.size()), values.data());
  return values;
}

/// Calls `work`, and leaves what it throws pending as a RuntimeException.
template <class Work>
auto guarded(JNIEnv* env, const Work& work) -> decltype(work()) {
  try {
    try {
      return work();
    } catch (const std::exception& error) {
      jclass kind = checked(env->FindClass("java/lang/RuntimeException"));
      jclass string = checked(env->FindClass("java/lang/String"));
      jmethodID decode = checked(env->GetMethodID(string, "<init>", "([BLjava/lang/String;)V"));
      jobject message = checked(
          env->NewObject(string, decode, to_bytes(env, error.what()), checked(env->NewStringUTF("UTF-8"))));
      jmethodID make = checked(env->GetMethodID(kind, "<init>", "(Ljava/lang/String;)V"));
      env->Throw(static_cast<jthrowable>(checked(env->NewObject(kind, make, message))));
    }
  } catch (const Pending&) {
  }
  return decltype(work())();
}

using Handle = std::shared_ptr<PaddlePredictor>;

PaddlePredictor& predictor_of(jlong handle) {
  sampan::require(handle != 0, "the predictor is closed");
  return **reinterpret_cast<Handle*>(handle);
}

/// Inputs count up from 0, and outputs down from -1.
Tensor tensor_of(jlong handle, jint place) {
  return place >= 0 ? *predictor_of(handle).GetInput(place) : *predictor_of(handle).GetOutput(-1 - place);
}

bool is_wide_integer(PrecisionType type) { return type == PRECISION(kInt32) || type == PRECISION(kInt64); }

int64_t count_of(const Tensor& tensor) { return sampan::Shape(tensor.shape()).count(); }

template <class Array, class Element>
jboolean set_data(JNIEnv* env, jlong handle, jint place, Array array,
                  void (JNIEnv::*read)(Array, jsize, jsize, Element*)) {
  return guarded(env, [&]() -> jboolean {
    const Tensor tensor = tensor_of(handle, place);
    const jsize count = env->GetArrayLength(array);
    if (count != count_of(tensor)) return JNI_FALSE;
    // Java's one type of byte serves both of a model's.
    const bool is_unsigned = sizeof(Element) == 1 && tensor.precision() == PRECISION(kUInt8);
    void* const data =
        is_unsigned ? static_cast<void*>(tensor.mutable_data<uint8_t>()) : tensor.mutable_data<Element>();
    (env->*read)(array, 0, count, static_cast<Element*>(data));
    return JNI_TRUE;
  });
}

template <class Array, class Element>
Array get_data(JNIEnv* env, jlong handle, jint place, Array (JNIEnv::*make)(jsize),
               void (JNIEnv::*write)(Array, jsize, jsize, const Element*)) {
  return guarded(env, [&] {
    const Tensor tensor = tensor_of(handle, place);
    sampan::require(tensor.IsInitialized(), "the tensor has no data yet");
    const bool is_byte = sizeof(Element) == 1 && PrecisionTypeLength(tensor.precision()) == 1;
    const PrecisionType held = tensor.precision(), wanted = PrecisionTypeTrait<Element>::Type();
    const bool is_converted = held != wanted && is_wide_integer(held) && is_wide_integer(wanted);
    sampan::require(is_byte || is_converted || held == wanted, "the tensor holds another type: {}",
                    PrecisionToStr(held));
    const auto count = static_cast<jsize>(count_of(tensor));
    sampan::require(count == count_of(tensor), "the tensor is too large for an array");
    std::vector<Element> converted(is_converted ? count : 0);
    if (is_converted) tensor.CopyToCpu(converted.data());
    Array array = checked((env->*make)(count));
    (env->*write)(array, 0, count, is_converted ? converted.data() : tensor.data<Element>());
    return array;
  });
}

}  // namespace

#define NATIVE(Result, name, ...)                                                              \
  extern "C" JNIEXPORT Result JNICALL Java_com_baidu_paddle_lite_PaddlePredictor_native##name( \
      [[maybe_unused]] JNIEnv* env, jobject /*predictor*/, __VA_ARGS__)

/// `places` has a target and a precision for each.
NATIVE(jlong, Create, jbyteArray path, jbyteArray model, jint threads, jint power_mode, jlongArray places) {
  return guarded(env, [&] {
    const auto create = [&](auto& config) {
      config.set_model_dir(from_bytes(env, path));
      config.set_threads(threads);
      config.set_power_mode(static_cast<PowerMode>(power_mode));
      return reinterpret_cast<jlong>(new Handle(CreatePaddlePredictor(config)));
    };
    if (places == nullptr) {
      MobileConfig config;
      config.set_model_from_buffer(from_bytes(env, model));
      return create(config);
    }
    const std::vector<jlong> pairs = from_longs(env, places);
    std::vector<Place> valid;
    for (size_t i = 0; i + 1 < pairs.size(); i += 2) {
      valid.emplace_back(static_cast<TargetType>(pairs[i]), static_cast<PrecisionType>(pairs[i + 1]));
    }
    CxxConfig config;
    config.set_valid_places(valid);
    return create(config);
  });
}

NATIVE(void, Free, jlong handle) { delete reinterpret_cast<Handle*>(handle); }

NATIVE(void, Run, jlong handle) {
  guarded(env, [&] { predictor_of(handle).Run(); });
}

NATIVE(jbyteArray, Version, jlong handle) {
  return guarded(env, [&] { return to_bytes(env, predictor_of(handle).GetVersion()); });
}

NATIVE(void, Save, jlong handle, jbyteArray path) {
  guarded(env, [&] {
    predictor_of(handle).SaveOptimizedModel(from_bytes(env, path), LiteModelType::kNaiveBuffer);
  });
}

/// Each name ends with a NUL.
NATIVE(jbyteArray, Names, jlong handle, jboolean of_outputs) {
  return guarded(env, [&] {
    const PaddlePredictor& predictor = predictor_of(handle);
    std::string joined;
    for (const std::string& name : of_outputs ? predictor.GetOutputNames() : predictor.GetInputNames())
      joined += name + '\0';
    return to_bytes(env, joined);
  });
}

NATIVE(void, Resize, jlong handle, jint place, jlongArray shape) {
  guarded(env, [&] {
    const std::vector<jlong> sizes = from_longs(env, shape);
    tensor_of(handle, place).Resize({sizes.begin(), sizes.end()});
  });
}

NATIVE(jlongArray, Shape, jlong handle, jint place) {
  return guarded(env, [&] {
    const shape_t shape = tensor_of(handle, place).shape();
    const std::vector<jlong> sizes(shape.begin(), shape.end());
    jlongArray array = checked(env->NewLongArray(static_cast<jsize>(sizes.size())));
    env->SetLongArrayRegion(array, 0, static_cast<jsize>(sizes.size()), sizes.data());
    return array;
  });
}

#define ACCESSORS(Name, Type)                                                                        \
  NATIVE(jboolean, Set##Name##s, jlong handle, jint place, Type data) {                              \
    return set_data(env, handle, place, data, &JNIEnv::Get##Name##ArrayRegion);                      \
  }                                                                                                  \
  NATIVE(Type, Get##Name##s, jlong handle, jint place) {                                             \
    return get_data(env, handle, place, &JNIEnv::New##Name##Array, &JNIEnv::Set##Name##ArrayRegion); \
  }
ACCESSORS(Float, jfloatArray)
ACCESSORS(Byte, jbyteArray)
ACCESSORS(Int, jintArray)
ACCESSORS(Long, jlongArray)
