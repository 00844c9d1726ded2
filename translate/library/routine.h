// What every member of the library starts from. A member is compiled once for each type that a program needs:
//
//   T      the scalar type, such as float      WIDTH  its bits
//   V      T, or a vector of LANES of them     S, U   the signed and the unsigned integer of that width
//
// REAL and SIGNED are 0 or 1. A conversion has the same names for its operand's type: FROM_T, FROM_WIDTH and so on.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define PASTE_EXPANDED(a, b) a##b
#define PASTE(a, b) PASTE_EXPANDED(a, b)

// A function that the compiler or another member calls, such as __exp_float. Its definition starts a line.
#define ROUTINE(name) PASTE(__##name, SUFFIX)

#if REAL
#define LARGEST ((T)INFINITY)
#define SMALLEST (-LARGEST)
#else
#define LARGEST ((T)((U)-1 >> SIGNED))
#define SMALLEST ((T)~LARGEST)
#endif
