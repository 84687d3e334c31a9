package com.baidu.paddle.lite;

/** What both kinds of config have. */
public class ConfigBase {
  protected String modelDir;
  private int threads = 1;
  private PowerMode powerMode = PowerMode.LITE_POWER_HIGH;

  public String getModelDir() {
    return modelDir;
  }
  public void setModelDir(String folder) {
    modelDir = folder;
  }

  public int getThreads() {
    return threads;
  }
  public void setThreads(int count) {
    threads = count;
  }

  public PowerMode getPowerMode() {
    return powerMode;
  }
  public int getPowerModeInt() {
    return powerMode.value();
  }
  public void setPowerMode(PowerMode mode) {
    powerMode = mode;
  }
}
