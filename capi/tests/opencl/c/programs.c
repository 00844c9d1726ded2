// Programs: building, compiling and linking, logs, binaries, and WGSL.
#include "check.h"

#define BUILD(type, program, name) INFO(type, clGetProgramBuildInfo, program, device, name)
#define LOG(program) TEXT(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG)

// Runs the kernel `answer` of a program, which stores one number.
static cl_int answer_of(cl_program program) {
    cl_int answer = 0;
    cl_kernel kernel = MAKE(clCreateKernel, program, "answer");
    cl_mem out = buffer_of(&answer, sizeof answer);
    OK(clSetKernelArg(kernel, 0, sizeof out, &out));
    OK(clEnqueueTask(queue, kernel, UNORDERED));
    OK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof answer, &answer, UNORDERED));
    OK(clReleaseMemObject(out));
    OK(clReleaseKernel(kernel));
    return answer;
}

// Replaces a program with one made from its binary.
static cl_program reloaded(cl_program program) {
    cl_program_binary_type type = BUILD(cl_program_binary_type, program, CL_PROGRAM_BINARY_TYPE);
    size_t size = INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), half = size / 2;
    unsigned char *binary = malloc(size);
    const unsigned char **binaries = (const unsigned char **)&binary;
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    OK(clReleaseProgram(program));
    cl_int status = 1;
    REFUSED(CL_INVALID_BINARY, clCreateProgramWithBinary, context, 1, &device, &half, binaries, &status);
    EQUAL(status, CL_INVALID_BINARY);
    REFUSED(CL_INVALID_VALUE, clCreateProgramWithBinary, context, 1, &device, SIZES(0), binaries, &status);
    EQUAL(status, CL_INVALID_VALUE);
    program = MAKE(clCreateProgramWithBinary, context, 1, &device, &size, binaries, &status);
    OK(status);
    free(binary);
    EQUAL(BUILD(cl_program_binary_type, program, CL_PROGRAM_BINARY_TYPE), type);
    return program;
}

static void note_status(cl_program program, void *status) {
    *(cl_build_status *)status = BUILD(cl_build_status, program, CL_PROGRAM_BUILD_STATUS);
}

static void building(void) {
    // A length of 0 means that the string ends in a zero, and a length may count that zero.
    const char *pieces[] = {"kernel void answer(global int *out) IGNORED", "{ *out = ", "VALUE; }"};
    cl_program program = MAKE(clCreateProgramWithSource, context, 3, pieces, SIZES(36, 0, 9));
    EQUAL(BUILD(cl_build_status, program, CL_PROGRAM_BUILD_STATUS), CL_BUILD_NONE);
    EQUAL(INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), 0);
    EQUAL(clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, 0, NULL, NULL), CL_INVALID_PROGRAM_EXECUTABLE);
    REFUSED(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, program, "answer");
    EQUAL(clBuildProgram(program, 0, NULL, "-no-such-option", NULL, NULL), CL_INVALID_BUILD_OPTIONS);

    cl_build_status told = CL_BUILD_NONE;
    EQUAL(clBuildProgram(program, 0, NULL, NULL, note_status, &told), CL_BUILD_PROGRAM_FAILURE);
    EQUAL(told, CL_BUILD_ERROR);
    CHECK(strstr(LOG(program), "VALUE"));

    OK(clBuildProgram(program, 1, &device, "-D VALUE=41", note_status, &told));
    EQUAL(told, CL_BUILD_SUCCESS);
    EQUAL(answer_of(program), 41);
    REFUSED(CL_INVALID_KERNEL_NAME, clCreateKernel, program, "question");
    cl_kernel attached = MAKE(clCreateKernel, program, "answer");
    EQUAL(clBuildProgram(program, 0, NULL, "-DVALUE=42", NULL, NULL), CL_INVALID_OPERATION);
    OK(clReleaseKernel(attached));
    OK(clBuildProgram(program, 0, NULL, "-DVALUE=42", NULL, NULL));

    program = reloaded(program);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    EQUAL(answer_of(program), 42);
    EQUAL(clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION);
    OK(clReleaseProgram(program));
}

static cl_program linked(const char *options, cl_uint count, const cl_program *inputs, cl_int *status) {
    return clLinkProgram(context, 0, NULL, options, count, inputs, NULL, NULL, status);
}

static void linking(void) {
    cl_program header = program_of("int twice(int);\n#define HALF 21\n");
    cl_program caller = program_of("#include \"my/twice.h\"\nkernel void answer(global int *p) { *p = twice(HALF); }");
    cl_program callee = program_of("int twice(int x) { return 2 * x; }");
    const char *name = "my/twice.h";
    REFUSED(CL_INVALID_OPERATION, linked, NULL, 1, &caller);
    EQUAL(clCompileProgram(caller, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL), CL_COMPILE_PROGRAM_FAILURE);
    EQUAL(clCompileProgram(callee, 0, NULL, "-bad", 0, NULL, NULL, NULL, NULL), CL_INVALID_COMPILER_OPTIONS);
    OK(clCompileProgram(caller, 0, NULL, NULL, 1, &header, &name, NULL, NULL));
    OK(clCompileProgram(callee, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    OK(clReleaseProgram(header));
    EQUAL(BUILD(cl_program_binary_type, caller, CL_PROGRAM_BINARY_TYPE), CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    REFUSED(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, caller, "answer");
    REFUSED(CL_INVALID_LINKER_OPTIONS, linked, "-bad", 1, &caller);

    // A link that fails still gives a program, which has the log.
    cl_int status = 1;
    cl_program broken = linked(NULL, 1, &caller, &status);
    EQUAL(status, CL_LINK_PROGRAM_FAILURE);
    CHECK(strstr(LOG(broken), "twice"));
    OK(clReleaseProgram(broken));

    cl_program library = MAKE(linked, "-create-library", 1, &callee);
    EQUAL(BUILD(cl_program_binary_type, library, CL_PROGRAM_BINARY_TYPE), CL_PROGRAM_BINARY_TYPE_LIBRARY);
    cl_program inputs[] = {reloaded(caller), reloaded(library)};
    cl_program whole = MAKE(linked, NULL, 2, inputs);
    EQUAL(answer_of(whole), 42);
    EQUAL(clBuildProgram(whole, 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION);
    whole = reloaded(whole);
    OK(clBuildProgram(whole, 0, NULL, NULL, NULL, NULL));
    EQUAL(answer_of(whole), 42);
    cl_program made[] = {callee, inputs[0], inputs[1], whole};
    for (size_t i = 0; i < COUNT(made); i++) OK(clReleaseProgram(made[i]));
}

static void wgsl(void) {
    cl_program program = program_of("override value: i32 = 1;\n"
                                    "@group(0) @binding(0) var<storage, read_write> out: array<i32>;\n"
                                    "@compute @workgroup_size(1) fn answer() { out[0] = value; }");
    EQUAL(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    OK(clBuildProgram(program, 0, NULL, "-cl-std=WGSL -D value=42", NULL, NULL));
    EQUAL(answer_of(program), 42);
    program = reloaded(program);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    EQUAL(answer_of(program), 42);
    OK(clReleaseProgram(program));
}

// Source may have a byte-order mark, CRLF, Latin-1 in a comment, and no last newline.
static void source_as_editors_save_it(void) {
    const char *source = "\xEF\xBB\xBF// caf\xE9\r\n#define V \\\r\n 42\r\nkernel void answer(global int *p) { *p = V; }";
    cl_program program = program_of(source);
    CHECK(!strcmp(TEXT(clGetProgramInfo, program, CL_PROGRAM_SOURCE), source));
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    EQUAL(answer_of(program), 42);
    OK(clReleaseProgram(program));
}

int main(void) {
    start();
    building();
    linking();
    wgsl();
    source_as_editors_save_it();
    return finish();
}
