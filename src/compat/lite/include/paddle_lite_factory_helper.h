// Sampan has no registries, so there is nothing for these to keep linked. Programs use them with and without
// a semicolon.
#pragma once

#define USE_LITE_OP(...)
#define USE_LITE_KERNEL(...)
#define USE_MIR_PASS(...)
#define USE_SUBGRAPH_BRIDGE(...)
