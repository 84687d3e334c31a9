// What the library exports. Build files define this themselves when they link Paddle statically.
#ifndef PD_INFER_DECL
#if defined(__GNUC__) && !defined(_WIN32)
#define PD_INFER_DECL __attribute__((visibility("default")))
#else
#define PD_INFER_DECL
#endif
#endif
