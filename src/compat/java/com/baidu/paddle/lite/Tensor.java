package com.baidu.paddle.lite;

import java.util.Objects;

/** One of a predictor's inputs or outputs. An output is read-only: what would change it returns false. */
public class Tensor {
  private final PaddlePredictor owner;
  /** Inputs count up from 0, and outputs down from -1. */
  private final int place;
  private final boolean readOnly;

  Tensor(PaddlePredictor owner, int place, boolean readOnly) {
    this.owner = owner;
    this.place = place;
    this.readOnly = readOnly;
  }

  public boolean isReadOnly() {
    return readOnly;
  }

  public long[] shape() {
    synchronized (owner) {
      return owner.nativeShape(owner.handle, place);
    }
  }

  public boolean resize(long[] shape) {
    if (readOnly)
      return false;
    synchronized (owner) {
      owner.nativeResize(owner.handle, place, Objects.requireNonNull(shape));
    }
    return true;
  }

  /** Like its siblings, returns false unless the data has as many elements as the shape. */
  public boolean setData(float[] data) {
    Objects.requireNonNull(data);
    synchronized (owner) {
      return !readOnly && owner.nativeSetFloats(owner.handle, place, data);
    }
  }

  public boolean setData(byte[] data) {
    Objects.requireNonNull(data);
    synchronized (owner) {
      return !readOnly && owner.nativeSetBytes(owner.handle, place, data);
    }
  }

  public boolean setData(int[] data) {
    Objects.requireNonNull(data);
    synchronized (owner) {
      return !readOnly && owner.nativeSetInts(owner.handle, place, data);
    }
  }

  public boolean setData(long[] data) {
    Objects.requireNonNull(data);
    synchronized (owner) {
      return !readOnly && owner.nativeSetLongs(owner.handle, place, data);
    }
  }

  public float[] getFloatData() {
    synchronized (owner) {
      return owner.nativeGetFloats(owner.handle, place);
    }
  }

  public byte[] getByteData() {
    synchronized (owner) {
      return owner.nativeGetBytes(owner.handle, place);
    }
  }

  public int[] getIntData() {
    synchronized (owner) {
      return owner.nativeGetInts(owner.handle, place);
    }
  }

  public long[] getLongData() {
    synchronized (owner) {
      return owner.nativeGetLongs(owner.handle, place);
    }
  }
}
