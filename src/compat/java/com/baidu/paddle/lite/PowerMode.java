package com.baidu.paddle.lite;

/** The cores to run on: HIGH is the big ones and LOW the little ones. */
public enum PowerMode {
  LITE_POWER_HIGH,
  LITE_POWER_LOW,
  LITE_POWER_FULL,
  LITE_POWER_NO_BIND,
  LITE_POWER_RAND_HIGH,
  LITE_POWER_RAND_LOW;

  public int value() {
    return ordinal();
  }
}
