// What OpenCL C 3.0 adds. An atomic type is its plain type, which every atomic function takes.

typedef int atomic_int, atomic_flag;
typedef uint atomic_uint;
typedef long atomic_long, atomic_intptr_t, atomic_ptrdiff_t;
typedef ulong atomic_ulong, atomic_uintptr_t, atomic_size_t;
typedef float atomic_float;
typedef double atomic_double;

#define ATOMIC_VAR_INIT(value) (value)
#define ATOMIC_FLAG_INIT 0

typedef enum { memory_order_relaxed } memory_order;
typedef enum { memory_scope_work_item, memory_scope_work_group, memory_scope_device, memory_scope_sub_group = 4 } memory_scope;
