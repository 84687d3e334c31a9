// Sampan has no registries, so there is nothing for these to keep linked.
#pragma once

#define USE_LITE_OP(...) static_assert(true, "")
#define USE_LITE_KERNEL(...) static_assert(true, "")
#define USE_MIR_PASS(...) static_assert(true, "")
#define USE_SUBGRAPH_BRIDGE(...) static_assert(true, "")
