// Events: order within and between queues, user events, failure, callbacks and profiling.
#include "check.h"

static cl_int status_of(cl_event event) {
    return INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

static void release_all(cl_event *events, size_t count) {
    for (size_t i = 0; i < count; i++) OK(clReleaseEvent(events[i]));
}

static void user_events(void) {
    cl_event user = MAKE(clCreateUserEvent, context), marker = NULL;
    EQUAL(status_of(user), CL_SUBMITTED);
    EQUAL(INFO(cl_command_type, clGetEventInfo, user, CL_EVENT_COMMAND_TYPE), CL_COMMAND_USER);
    CHECK(INFO(cl_command_queue, clGetEventInfo, user, CL_EVENT_COMMAND_QUEUE) == NULL);
    EQUAL(clSetUserEventStatus(user, CL_RUNNING), CL_INVALID_VALUE);
    OK(clSetUserEventStatus(user, CL_COMPLETE));
    EQUAL(clSetUserEventStatus(user, -1), CL_INVALID_OPERATION);
    EQUAL(status_of(user), CL_COMPLETE);
    EQUAL(clGetEventProfilingInfo(user, CL_PROFILING_COMMAND_END, 0, NULL, NULL), CL_PROFILING_INFO_NOT_AVAILABLE);

    OK(clEnqueueMarker(queue, &marker));
    EQUAL(clSetUserEventStatus(marker, CL_COMPLETE), CL_INVALID_EVENT);
    OK(clWaitForEvents(1, &marker));
    EQUAL(clGetEventProfilingInfo(marker, CL_PROFILING_COMMAND_END, 0, NULL, NULL), CL_PROFILING_INFO_NOT_AVAILABLE);
    EQUAL(clEnqueueMarker(queue, NULL), CL_INVALID_VALUE);
    EQUAL(clWaitForEvents(0, &marker), CL_INVALID_VALUE);
    EQUAL(clEnqueueWaitForEvents(queue, 0, NULL), CL_INVALID_VALUE);
    EQUAL(clEnqueueBarrierWithWaitList(queue, 0, &marker, NULL), CL_INVALID_EVENT_WAIT_LIST);
    release_all((cl_event[]){user, marker}, 2);
}

// A command that waits holds up its own queue only, and reads host memory when it runs, not when it is enqueued.
static void between_queues(void) {
    cl_command_queue held = MAKE(clCreateCommandQueue, context, device, 0);
    cl_mem buffer = buffer_of("....", 4), copy = buffer_of("....", 4);
    cl_event gate = MAKE(clCreateUserEvent, context), written = NULL;
    char host[] = "old!";
    OK(clEnqueueWaitForEvents(held, 1, &gate));
    OK(clEnqueueWriteBuffer(held, buffer, CL_FALSE, 0, 4, host, 0, NULL, &written));
    OK(clFlush(held));
    CHECK(holds(buffer, "....", 4));
    CHECK(status_of(written) > CL_RUNNING);
    OK(clEnqueueCopyBuffer(queue, buffer, copy, 0, 0, 4, 1, &written, NULL));
    strcpy(host, "new!");
    OK(clReleaseCommandQueue(held));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(holds(copy, "new!", 4));
    release_all((cl_event[]){gate, written}, 2);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseMemObject(copy));
}

// After a blocking write the host may reuse its memory, every queue sees the bytes, and earlier commands have ended.
static void blocking_writes(void) {
    cl_command_queue other = MAKE(clCreateCommandQueue, context, device, 0);
    cl_mem buffer = buffer_of("....", 4);
    char host[] = "one!", earlier[] = "old!";
    OK(clEnqueueWriteBuffer(other, buffer, CL_TRUE, 0, 4, host, UNORDERED));
    strcpy(host, "two!");
    CHECK(holds(buffer, "one!", 4));
    OK(clEnqueueFillBuffer(other, buffer, "x", 1, 0, 4, UNORDERED));
    OK(clEnqueueReadBuffer(other, buffer, CL_FALSE, 0, 4, earlier, UNORDERED));
    OK(clEnqueueWriteBuffer(other, buffer, CL_TRUE, 0, 4, host, UNORDERED));
    CHECK(strcmp(earlier, "xxxx") == 0);
    OK(clReleaseCommandQueue(other));
    OK(clReleaseMemObject(buffer));
}

// A write takes what an earlier read has put in host memory, though the host waited for neither.
static void through_the_host(void) {
    cl_mem from = buffer_of("data", 4), to = buffer_of("....", 4);
    char relay[] = "old!";
    OK(clEnqueueReadBuffer(queue, from, CL_FALSE, 0, 4, relay, UNORDERED));
    OK(clEnqueueWriteBuffer(queue, to, CL_FALSE, 0, 4, relay, UNORDERED));
    void *untouched = MAKE(clEnqueueMapBuffer, queue, from, CL_FALSE, CL_MAP_WRITE, 0, 4, UNORDERED);
    OK(clEnqueueUnmapMemObject(queue, from, untouched, UNORDERED));
    CHECK(holds(to, "data", 4) && holds(from, "data", 4));
    OK(clReleaseMemObject(from));
    OK(clReleaseMemObject(to));
}

static void out_of_order(void) {
    cl_command_queue loose = MAKE(clCreateCommandQueue, context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem buffer = buffer_of("....", 4);
    cl_event gate = MAKE(clCreateUserEvent, context), overtaking = NULL, marker = NULL, last = NULL;
    OK(clEnqueueFillBuffer(loose, buffer, "a", 1, 0, 3, 1, &gate, NULL));
    OK(clEnqueueMarkerWithWaitList(loose, 0, NULL, &marker));
    OK(clEnqueueFillBuffer(loose, buffer, "b", 1, 2, 2, 0, NULL, &overtaking));
    OK(clEnqueueBarrierWithWaitList(loose, UNORDERED));
    OK(clEnqueueFillBuffer(loose, buffer, "c", 1, 0, 1, 0, NULL, &last));
    OK(clWaitForEvents(1, &overtaking));
    CHECK(status_of(marker) > CL_COMPLETE && status_of(last) > CL_COMPLETE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(loose));
    CHECK(holds(buffer, "caab", 4));
    release_all((cl_event[]){gate, overtaking, marker, last}, 4);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(loose));
}

static atomic_int calls;

static void record_status(cl_event event, cl_int status, void *seen) {
    CHECK(status_of(event) <= status);
    *(cl_int *)seen = status;
    calls++;
}

static void failure_spreads(void) {
    cl_command_queue doomed = MAKE(clCreateCommandQueue, context, device, 0);
    cl_mem buffer = buffer_of("....", 4);
    cl_event gate = MAKE(clCreateUserEvent, context), first = NULL, second = NULL;
    char host[] = "kept";
    cl_int seen = 0;
    calls = 0;
    OK(clEnqueueMarkerWithWaitList(doomed, 1, &gate, &first));
    OK(clEnqueueReadBuffer(doomed, buffer, CL_FALSE, 0, 4, host, 1, &first, &second));
    OK(clSetEventCallback(second, CL_COMPLETE, record_status, &seen));
    OK(clSetUserEventStatus(gate, -42));
    EQUAL(clWaitForEvents(1, &second), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    EQUAL(status_of(gate), -42);
    CHECK(status_of(first) < 0 && status_of(second) < 0);
    AWAIT_COUNT(calls, 1);
    CHECK(seen < 0);
    EQUAL(clEnqueueReadBuffer(doomed, buffer, CL_TRUE, 0, 4, host, 1, &gate, NULL),
          CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    CHECK(!strcmp(host, "kept") && holds(buffer, "....", 4));
    release_all((cl_event[]){gate, first, second}, 3);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(doomed));
}

static void enqueue_more(cl_event event, cl_int status, void *buffer) {
    OK(status);
    cl_command_queue own = INFO(cl_command_queue, clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
    OK(clEnqueueFillBuffer(own, buffer, "y", 1, 0, 2, UNORDERED));
    calls++;
}

// Callbacks run even after their event is released, and may enqueue.
static void callbacks(void) {
    cl_mem buffer = buffer_of("....", 4);
    cl_event gate = MAKE(clCreateUserEvent, context), filled = NULL;
    cl_int seen[] = {9, 9, 9, 9};
    calls = 0;
    OK(clEnqueueFillBuffer(queue, buffer, "x", 1, 0, 4, 1, &gate, &filled));
    for (cl_int status = CL_COMPLETE; status <= CL_SUBMITTED; status++)
        OK(clSetEventCallback(filled, status, record_status, &seen[status]));
    OK(clSetEventCallback(filled, CL_COMPLETE, enqueue_more, buffer));
    EQUAL(clSetEventCallback(filled, CL_QUEUED, record_status, NULL), CL_INVALID_VALUE);
    EQUAL(clSetEventCallback(filled, CL_COMPLETE, NULL, NULL), CL_INVALID_VALUE);
    OK(clReleaseEvent(filled));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    AWAIT_COUNT(calls, 4);
    CHECK(seen[0] == CL_COMPLETE && seen[1] == CL_RUNNING && seen[2] == CL_SUBMITTED);
    CHECK(holds(buffer, "yyxx", 4));

    // One that is registered too late runs all the same.
    OK(clSetEventCallback(gate, CL_COMPLETE, record_status, &seen[3]));
    AWAIT_COUNT(calls, 5);
    EQUAL(seen[3], CL_COMPLETE);
    OK(clReleaseEvent(gate));
    OK(clReleaseMemObject(buffer));
}

static void count_destruction(cl_mem buffer, void *unused) {
    (void)buffer, (void)unused;
    calls++;
}

// An application frees its host memory in the destructor callback, so that must wait for the last command.
static void destruction_waits_for_commands(void) {
    static char host[4] = "host";
    char read[4] = "";
    cl_mem buffer = MAKE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 4, host);
    cl_event gate = MAKE(clCreateUserEvent, context);
    calls = 0;
    OK(clSetMemObjectDestructorCallback(buffer, count_destruction, NULL));
    OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 4, read, 1, &gate, NULL));
    OK(clReleaseMemObject(buffer));
    EQUAL(calls, 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    AWAIT_COUNT(calls, 1);
    CHECK(!memcmp(read, "host", 4));
    OK(clReleaseEvent(gate));
}

static void profiling(void) {
    cl_command_queue timed = MAKE(clCreateCommandQueue, context, device, CL_QUEUE_PROFILING_ENABLE);
    cl_mem buffer = MAKE(clCreateBuffer, context, 0, 1 << 16, NULL);
    cl_event gate = MAKE(clCreateUserEvent, context), events[2] = {0};
    char host[4];
    OK(clEnqueueFillBuffer(timed, buffer, "ab", 2, 0, 1 << 16, 1, &gate, &events[0]));
    OK(clEnqueueReadBuffer(timed, buffer, CL_FALSE, 0, 4, host, 0, NULL, &events[1]));
    EQUAL(clGetEventProfilingInfo(events[0], CL_PROFILING_COMMAND_END, 0, NULL, NULL), CL_PROFILING_INFO_NOT_AVAILABLE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));

    // Polling is enough to see a flushed command end.
    OK(clFlush(timed));
    while (status_of(events[1]) > CL_COMPLETE) thrd_yield();
    for (size_t i = 0; i < COUNT(events); i++)
        for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name < CL_PROFILING_COMMAND_COMPLETE; name++)
            CHECK(INFO(cl_ulong, clGetEventProfilingInfo, events[i], name) <=
                  INFO(cl_ulong, clGetEventProfilingInfo, events[i], name + 1));
    CHECK(INFO(cl_ulong, clGetEventProfilingInfo, events[0], CL_PROFILING_COMMAND_END) <=
          INFO(cl_ulong, clGetEventProfilingInfo, events[1], CL_PROFILING_COMMAND_START));
    release_all((cl_event[]){gate, events[0], events[1]}, 3);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(timed));
}

// Each thread counts in its own byte of one buffer, through the one queue.
static int count_in_byte(void *buffer) {
    static atomic_size_t next;
    size_t own = next++;
    for (unsigned char value = 1; value <= 50; value++) {
        unsigned char read = 0;
        cl_event written = NULL;
        OK(clRetainMemObject(buffer));
        OK(clEnqueueFillBuffer(queue, buffer, &value, 1, own, 1, 0, NULL, &written));
        OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, own, 1, &read, 1, &written, NULL));
        EQUAL(read, value);
        OK(clReleaseEvent(written));
        OK(clReleaseMemObject(buffer));
    }
    return 0;
}

static void threads(void) {
    cl_mem buffer = buffer_of("....", 4);
    thrd_t workers[4];
    for (size_t i = 0; i < COUNT(workers); i++) EQUAL(thrd_create(&workers[i], count_in_byte, buffer), thrd_success);
    for (size_t i = 0; i < COUNT(workers); i++) EQUAL(thrd_join(workers[i], NULL), thrd_success);
    CHECK(holds(buffer, (char[]){50, 50, 50, 50}, 4));
    OK(clReleaseMemObject(buffer));
}

int main(void) {
    start();
    user_events();
    between_queues();
    blocking_writes();
    through_the_host();
    out_of_order();
    failure_spreads();
    callbacks();
    destruction_waits_for_commands();
    profiling();
    threads();
    return finish();
}
