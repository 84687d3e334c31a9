"""Paddle Lite's enumerations, with its numbers."""

from dataclasses import dataclass
from enum import IntEnum


class TargetType(IntEnum):
    Unk = 0
    Host = 1
    X86 = 2
    ARM = 4
    OpenCL = 5
    Any = 6
    FPGA = 7
    XPU = 9
    BM = 10
    MLU = 11
    RKNPU = 12
    APU = 13
    HUAWEI_ASCEND_NPU = 14
    IMAGINATION_NNA = 15
    INTEL_FPGA = 16
    Metal = 17
    NNAdapter = 18


PrecisionType = IntEnum("PrecisionType", "Unk FP32 INT8 INT32 Any FP16 BOOL INT64 INT16 UINT8 FP64", start=0)
DataLayoutType = IntEnum(
    "DataLayoutType",
    "Unk NCHW Any NHWC ImageDefault ImageFolder ImageNW MetalTexture2DArray MetalTexture2D",
    start=0,
)
PowerMode = IntEnum(
    "PowerMode",
    "LITE_POWER_HIGH LITE_POWER_LOW LITE_POWER_FULL LITE_POWER_NO_BIND "
    "LITE_POWER_RAND_HIGH LITE_POWER_RAND_LOW",
    start=0,
)
CLTuneMode = IntEnum("CLTuneMode", "CL_TUNE_NONE CL_TUNE_RAPID CL_TUNE_NORMAL CL_TUNE_EXHAUSTIVE", start=0)
CLPrecisionType = IntEnum("CLPrecisionType", "CL_PRECISION_AUTO CL_PRECISION_FP32 CL_PRECISION_FP16", start=0)


@dataclass
class Place:
    target: TargetType
    percision: PrecisionType = PrecisionType.FP32  # As Paddle Lite spells it.
    layout: DataLayoutType = DataLayoutType.NCHW
    device: int = 0

    def is_valid(self) -> bool:
        return all((self.target, self.percision, self.layout))
