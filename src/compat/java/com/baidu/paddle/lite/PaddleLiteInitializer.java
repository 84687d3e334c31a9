package com.baidu.paddle.lite;

/** Loads the native library. The other classes see to that themselves. */
public class PaddleLiteInitializer {
  public static final String JNI_LIB_NAME = "paddle_lite_jni";

  public static boolean init() {
    System.loadLibrary(JNI_LIB_NAME);
    return true;
  }
}
