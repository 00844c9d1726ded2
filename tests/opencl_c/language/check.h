// A test is a kernel that runs on one work-item. Each CHECK stands on a line of its own, and records under that line's
// number whether it held (1) or not (2).

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define TEST(name) kernel void name(global uint *verdicts, int zero)
#define CHECK(...) (verdicts[__LINE__] |= (__VA_ARGS__) ? 1 : 2)

// R(x) is x with its type, but unknown until run time. With FOLDED the compiler can work everything out itself.
#ifdef FOLDED
#define R(x) (x)
#else
#define R(x) ((__typeof__(x))((x) + (__typeof__(x))zero))
#endif

#define HAS_TYPE(x, type) _Generic((x), type: 1, default: 0)
