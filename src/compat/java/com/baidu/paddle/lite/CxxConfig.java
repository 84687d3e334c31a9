package com.baidu.paddle.lite;

/** For the model in a folder. */
public class CxxConfig extends ConfigBase {
  protected Place[] validPlaces;

  public Place[] getValidPlaces() {
    return validPlaces;
  }

  /** In order of preference. Of the targets, the CPU's and OpenCL are available. */
  public void setValidPlaces(Place[] places) {
    validPlaces = places;
  }
}
