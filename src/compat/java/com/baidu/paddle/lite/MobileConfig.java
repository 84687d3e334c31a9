package com.baidu.paddle.lite;

import java.nio.charset.StandardCharsets;

/** For a .nb file, or any other model that Sampan loads. */
public class MobileConfig extends ConfigBase {
  private String file;
  byte[] bytes = {};

  public String getModelFromFile() {
    return file;
  }

  public void setModelFromFile(String path) {
    file = path;
    bytes = new byte[0];
  }

  public String getModelFromBuffer() {
    return bytes.length == 0 ? null : new String(bytes, StandardCharsets.ISO_8859_1);
  }

  /** Each character stands for one byte, as ISO-8859-1 decodes them. */
  public void setModelFromBuffer(String model) {
    if (!StandardCharsets.ISO_8859_1.newEncoder().canEncode(model)) {
      throw new IllegalArgumentException("a model's bytes must be decoded as ISO-8859-1, or given as byte[]");
    }
    bytes = model.getBytes(StandardCharsets.ISO_8859_1);
  }

  public void setModelFromBuffer(byte[] model) {
    bytes = model.clone();
  }
}
