package com.baidu.paddle.lite;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;

/**
 * Paddle Lite's predictor, on Sampan. Where Paddle Lite would end the process, this throws a RuntimeException
 * that names the cause.
 */
public class PaddlePredictor implements AutoCloseable {
  static {
    PaddleLiteInitializer.init();
  }

  /** 0 once closed. It is used only under this object's lock. */
  long handle;

  public PaddlePredictor(ConfigBase config) {
    String path = config.getModelDir();
    byte[] model = {};
    long[] places = null;
    if (config instanceof MobileConfig) {
      MobileConfig mobile = (MobileConfig) config;
      if (mobile.getModelFromFile() != null)
        path = mobile.getModelFromFile();
      model = mobile.bytes;
    } else if (config instanceof CxxConfig) {
      Place[] valid = ((CxxConfig) config).getValidPlaces();
      places = new long[valid == null ? 0 : 2 * valid.length];
      for (int i = 0; i < places.length; i += 2) {
        places[i] = valid[i / 2].getTargetInt();
        places[i + 1] = valid[i / 2].getPrecisionInt();
      }
    }
    handle = nativeCreate(
        bytes(path == null ? "" : path), model, config.getThreads(), config.getPowerModeInt(), places);
  }

  public static PaddlePredictor createPaddlePredictor(ConfigBase config) {
    return new PaddlePredictor(config);
  }

  /** Null if there is no such input. */
  public Tensor getInput(int index) {
    return index >= 0 && index < names(false).size() ? new Tensor(this, index, false) : null;
  }

  /** Null if there is no such output. */
  public Tensor getOutput(int index) {
    return index >= 0 && index < names(true).size() ? new Tensor(this, -1 - index, true) : null;
  }

  /** Null unless the name is that of an input or an output. */
  public Tensor getTensor(String name) {
    int input = names(false).indexOf(name);
    return input >= 0 ? new Tensor(this, input, true) : getOutput(names(true).indexOf(name));
  }

  /** Returns true, or throws. */
  public synchronized boolean run() {
    nativeRun(handle);
    return true;
  }

  public synchronized String getVersion() {
    return new String(nativeVersion(handle), StandardCharsets.UTF_8);
  }

  /** For the predictor of a CxxConfig: writes PATH.nb, which Sampan reads and Paddle Lite does not. */
  public synchronized boolean saveOptimizedModel(String path) {
    nativeSave(handle, bytes(path));
    return true;
  }

  /** Frees the model now, without waiting for the garbage collector. */
  @Override
  public synchronized void close() {
    nativeFree(handle);
    handle = 0;
  }

  // Android has had no Cleaner before version 13.
  @Override
  @SuppressWarnings({"deprecation", "removal"})
  protected void finalize() {
    close();
  }

  private static byte[] bytes(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  private synchronized List<String> names(boolean ofOutputs) {
    String[] parts = new String(nativeNames(handle, ofOutputs), StandardCharsets.UTF_8).split("\0", -1);
    return Arrays.asList(parts).subList(0, parts.length - 1);
  }

  private native long nativeCreate(byte[] path, byte[] model, int threads, int powerMode, long[] places);
  private native void nativeFree(long handle);
  private native void nativeRun(long handle);
  private native byte[] nativeVersion(long handle);
  private native void nativeSave(long handle, byte[] path);
  private native byte[] nativeNames(long handle, boolean ofOutputs);
  native void nativeResize(long handle, int place, long[] shape);
  native long[] nativeShape(long handle, int place);
  native boolean nativeSetFloats(long handle, int place, float[] data);
  native boolean nativeSetBytes(long handle, int place, byte[] data);
  native boolean nativeSetInts(long handle, int place, int[] data);
  native boolean nativeSetLongs(long handle, int place, long[] data);
  native float[] nativeGetFloats(long handle, int place);
  native byte[] nativeGetBytes(long handle, int place);
  native int[] nativeGetInts(long handle, int place);
  native long[] nativeGetLongs(long handle, int place);
}
