package com.baidu.paddle.lite;

/** Where a model may run, and in what numbers. */
public class Place {
  public enum TargetType {
    UNKNOWN,
    HOST,
    X86,
    CUDA,
    ARM,
    OPEN_CL,
    ANY,
    FPGA,
    NPU;

    public final int value = ordinal();
  }

  public enum PrecisionType {
    UNKNOWN,
    FLOAT,
    INT8,
    INT32,
    ANY,
    FP16,
    BOOL;

    public final int value = ordinal();
  }

  public enum DataLayoutType {
    UNKNOWN,
    NCHW,
    ANY,
    NHWC;

    public final int value = ordinal();
  }

  private TargetType target;
  private PrecisionType precision;
  private DataLayoutType layout;
  private int device;

  public Place() {
    this(TargetType.UNKNOWN, PrecisionType.UNKNOWN, DataLayoutType.UNKNOWN);
  }
  public Place(TargetType where) {
    this(where, PrecisionType.FLOAT);
  }
  public Place(TargetType where, PrecisionType numbers) {
    this(where, numbers, DataLayoutType.NCHW);
  }
  public Place(TargetType where, PrecisionType numbers, DataLayoutType order) {
    this(where, numbers, order, 0);
  }

  public Place(TargetType where, PrecisionType numbers, DataLayoutType order, int index) {
    target = where;
    precision = numbers;
    layout = order;
    device = index;
  }

  public boolean isValid() {
    return target.value != 0 && precision.value != 0 && layout.value != 0;
  }

  public TargetType getTarget() {
    return target;
  }
  public int getTargetInt() {
    return target.value;
  }
  public void setTarget(TargetType where) {
    target = where;
  }

  public PrecisionType getPrecision() {
    return precision;
  }
  public int getPrecisionInt() {
    return precision.value;
  }
  public void setPrecision(PrecisionType numbers) {
    precision = numbers;
  }

  public DataLayoutType getLayout() {
    return layout;
  }
  public int getDataLayoutInt() {
    return layout.value;
  }
  public void setLayout(DataLayoutType order) {
    layout = order;
  }

  public int getDevice() {
    return device;
  }
  public void setDevice(int index) {
    device = index;
  }
}
