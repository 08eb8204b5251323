/* What tells one suspect of a fault from the others, on the stateful driver. */
#include "cuda/operations.h"
#include "harness/harness.h"
#include "support/lists.h"

SUITE_STATEFUL(assertions);
SUITE_STATEFUL(arguments);

#define FAULT "error[device-fault]"
#define LOOK_UP "FAULTING=_Z7look_upv "
#define SCALE "scale(float4*, float const*, unsigned long, Pair)"

static const char *fault_of(const char *command)
{
    return expect_run("", command, FAULT);
}

static const char *assertion_fault(const char *assertion, const char *operand)
{
    return fault_of(text(LOOK_UP "ASSERTION='%s' suspects among_others %s", assertion, operand));
}

Test(assertions, the_text_reaches_standard_error_unchanged)
{
    const char *command = LOOK_UP "ASSERTION='a.cu:1: f|100%s' suspects among_others";
    struct result result = traced(command);
    EXPECT_EQUAL(result.err, shell("%s", command).err);
    EXPECT_COUNT(result.err, "Assertion `100%s` failed.\n", == 3);
}

Test(assertions, one_that_no_call_reports_is_kept_at_the_exit)
{
    const char *finding = assertion_fault("a.cu:12: void look_up()|i < n", "unchecked");
    EXPECT_CONTAINS(finding, "look_up() failed an assert: i < n (error 710)\nfrom: among_others");
    EXPECT_LACKS(finding, "noticed:");
}

Test(assertions, the_function_and_the_block_pick_the_launch)
{
    const char *finding = assertion_fault("C:/my code/a.cu:12: void look_up()|i < `n`", "");
    EXPECT_CONTAINS(
        finding,
        "look_up() failed an assert: i < `n` (error 710)\nfrom: among_others at suspects.c:");
    EXPECT_CONTAINS(finding, "launch: look_up(), grid (4,1,1), ");
    EXPECT_CONTAINS(finding, "assert: i < `n`, in look_up at a.cu:12; 3 threads failed it, the "
                             "first in block (3,0,0), thread (5,0,0)\n");
    EXPECT_CONTAINS(finding, ", 1 launch later.");
    EXPECT_LACKS(finding, "suspect:");
}

Test(assertions, two_lines_that_fit_are_both_named)
{
    const char *finding = assertion_fault("a.cu:12: void look_up()|i < n", "twice");
    EXPECT_CONTAINS(finding,
                    "a kernel failed an assert: i < n (error 710); there are 2 suspects\n");
    EXPECT_COUNT(finding, "suspect: look_up(), from among_others at suspects.c:", == 2);
}

/* Each step is a launch of a forward pass, or a backward pass. */
static const char *fault_in_passes(const char *steps)
{
    write_file("autograd.c",
               "#include <pthread.h>\n"
               "int cuDevicePrimaryCtxRetain(), cuCtxSetCurrent(), cuLaunchKernel();\n"
               "static void *work(void *kernel) {\n"
               "    void *context;\n"
               "    pthread_setname_np(pthread_self(), \"pt_autograd_0\");\n"
               "    cuDevicePrimaryCtxRetain(&context, 0);\n"
               "    cuCtxSetCurrent(context);\n"
               "    cuLaunchKernel(kernel, 4, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL);\n"
               "    return NULL;\n"
               "}\n"
               "void run_backward(void *kernel) {\n"
               "    pthread_t thread;\n"
               "    pthread_create(&thread, NULL, work, kernel);\n"
               "    pthread_join(thread, NULL);\n"
               "}\n");
    make_files("cc -std=c11 -D_GNU_SOURCE -shared -fPIC -pthread autograd.c -o autograd.so "
               "$TESTS/fakes/stateful/libcuda.so.1");
    write_file("passes.py",
               "import ctypes, os, sys\n"
               "cuda = ctypes.CDLL(os.environ['TESTS'] + '/fakes/stateful/libcuda.so.1')\n"
               "autograd = ctypes.CDLL('./autograd.so')\n"
               "context = ctypes.c_void_p()\n"
               "cuda.cuInit(0)\n"
               "cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)\n"
               "cuda.cuCtxSetCurrent(context)\n"
               "def kernel(name):\n"
               "    handle = ctypes.c_void_p()\n"
               "    cuda.cuModuleGetFunction(ctypes.byref(handle), context, name)\n"
               "    return handle\n"
               "def forward(name=b'gather'):\n"
               "    cuda.cuLaunchKernel(kernel(name), 4, 1, 1, 32, 1, 1, 0, None, None, None)\n"
               "def other():\n"
               "    forward(b'scatter')\n"
               "def _engine_run_backward():\n"
               "    autograd.run_backward(kernel(b'gather'))\n"
               "backward = _engine_run_backward\n"
               "for step in sys.argv[1:]:\n"
               "    globals()[step]()\n"
               "sys.exit(cuda.cuCtxSynchronize() != 0)\n");
    return fault_of(text(
        "FAULTING=gather ASSERTION='ScatterGatherKernel.cu:163: operator()|idx_dim >= 0 && idx_dim "
        "< index_size && \"scatter gather kernel index out of bounds\"' python3 passes.py %s",
        steps));
}

Test(assertions, a_forward_pass_comes_before_its_backward_pass)
{
    const char *finding = fault_in_passes("forward backward");
    EXPECT_CONTAINS(finding, "start with the first suspect: it was launched first");
    EXPECT_CONTAINS(finding, "run again with cudatrace run --pinpoint");
    static const char *const unclear[] = {"forward other backward", "backward forward"};
    for (size_t i = 0; i < G_N_ELEMENTS(unclear); i++) {
        finding = fault_in_passes(unclear[i]);
        EXPECT_COUNT(finding, "\nsuspect: ", >= 2);
        EXPECT_LACKS(finding, "start with the first suspect");
    }
}

Test(assertions, a_helpers_assertion_clears_no_kernel_by_name)
{
    static const char *const helpers[] = {"void helper()", "void util::look_up()",
                                          "void look_up(int)", "int look_up()"};
    for (size_t i = 0; i < G_N_ELEMENTS(helpers); i++)
        EXPECT_CONTAINS(assertion_fault(text("a.cu:12: %s|i < n", helpers[i]), ""),
                        "; there are 33 suspects\nsuspect: look_up(), from ");
}

Test(assertions, an_operation_is_named_by_its_own_assertion_only)
{
    const char *finding = assertion_fault(
        "/pytorch/IndexKernel.cu:111: operator()|-sizes[i] <= index && \"index out of bounds\"",
        "");
    EXPECT_CONTAINS(finding, "indexing, as in tensor[indices] or gather, was given an index "
                             "outside the tensor (error 710)\n");
    EXPECT_CONTAINS(finding, "launch: at::native::index_elementwise_kernel(), ");
    EXPECT_EQUAL(json_string_value(finding_fact(report_of(""), 0, "operation")), "indexing");
    EXPECT_CONTAINS(assertion_fault("mine.cu:111: void look_up()|\"index out of bounds\"", ""),
                    "look_up() failed an assert");
}

Test(assertions, each_operation_has_an_assertion_that_leads_to_it)
{
    static const char *const samples[][2] = {
        {"indexing, compiled", "c.py:4: unknown|index out of bounds: 0 <= tmp4 < 10"},
        {"embedding bag", "EmbeddingBag.cu:1: f|input[emb] < numRows"},
        {"cross-entropy", "Loss.cu:2: f|t >= 0 && t < n_classes"},
        {"binary cross-entropy", "Loss.cu:3: operator()|input_val >= zero && input_val <= one"},
        {"binary cross-entropy, target",
         "Loss.cu:4: operator()|target_val >= zero && target_val <= one"},
        {"sampling", "TensorCompare.cu:5: f|probability tensor contains either `inf`"},
        {"Bernoulli sampling", "DistributionTemplates.h:6: operator()|0 <= p4 && p4 <= 1"},
        {"index_select", "Indexing.cu:7: f|srcIndex < srcSelectDimSize"},
        {"index_add", "Indexing.cu:8: f|dstIndex < dstAddDimSize"},
        {"gather and scatter", "ScatterGatherKernel.cu:9: operator()|idx_dim >= 0"},
        {"masked_scatter", "IndexKernel.cu:10: f|totalElements <= srcSize"},
        {"repeat_interleave", "Repeat.cu:11: f|repeat >= 0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        assertion_fault(samples[i][1], "");
        EXPECT_EQUAL(json_string_value(finding_fact(report_of(""), 0, "operation")), samples[i][0]);
    }
    FOR_EACH(const struct operation *, operation, operations()) {
        cr_expect(operation->title && operation->fix && operation->assertion, "%s",
                  operation->name);
        const char *const patterns[] = {operation->assertion, operation->launched_as,
                                        operation->kernel, operation->frame};
        for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
            g_autoptr(GRegex) regex = g_regex_new(patterns[i] ?: "", 0, 0, NULL);
            cr_expect(regex, "%s has a bad pattern", operation->name);
        }
    }
}

Test(assertions, own_kernels_come_first_and_then_those_that_index)
{
    g_auto(GStrv) lines = g_strsplit(fault_of(LOOK_UP "suspects among_others"), "\n", -1);
    static const char *const starts[] = {
        "a kernel read or wrote an address that it does not own (error 700); there are 34 suspects",
        "suspect: look_up(), from",
        "suspect: look_up(), from",
        "suspect: at::native::index_elementwise_kernel(), from",
        "suspect: at::native::relu() and at::native::add(), 30 in all, from",
        "suspect: at::native::add(), from",
        "noticed:"};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        cr_assert(lines[i] && g_str_has_prefix(lines[i], starts[i]), "line %zu is %s", i, lines[i]);
}

Test(assertions, a_short_name_keeps_what_tells_the_kernel_apart)
{
    static const char *const names[][2] = {
        {"void at::native::vectorized_elementwise_kernel<4, at::native::BinaryFunctor<float, "
         "float, float, at::native::binary_internal::MulFunctor<float> > >(int)",
         "at::native::vectorized_elementwise_kernel<...MulFunctor...>"},
        {"void at::native::(anonymous namespace)::vectorized_layer_norm_kernel<float, float, "
         "false>(int, float)",
         "at::native::vectorized_layer_norm_kernel<...>"},
        {"std::enable_if<!(false), void>::type gemvx::kernel<int, 4>(int)",
         "gemvx::kernel<int, 4>(int)"},
        {"void step<1>(float*)", "step<1>(float*)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *name = kernel_short_name(names[i][0]);
        EXPECT_EQUAL(name, names[i][1]);
    }
}

Test(arguments, host_memory)
{
    static const char *const commands[] = {
        "suspects with_pointer host", "ONE_BUFFER=1 suspects with_pointer host",
        "suspects with_pointer unregistered", "CUDA_LAUNCH_BLOCKING=1 suspects with_pointer host"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        EXPECT_CONTAINS(fault_of(commands[i]),
                        SCALE " was given host memory as argument 2 (error 700)\n");
    EXPECT_CONTAINS(fault_of("FAULTING=extern_c suspects with_pointer host"),
                    "extern_c was given host memory as argument 2");
}

Test(arguments, the_others_stay_suspects_unless_the_address_confirms_it)
{
    EXPECT_CONTAINS(fault_of("suspects with_pointer host"), "suspect: innocent, from");
    EXPECT_EQUAL(json_string_value(first_finding_member("confidence")), "likely");
    const char *finding = fault_of("ACCESS=2048 suspects with_pointer host");
    EXPECT_CONTAINS(finding, "access: a write in host memory");
    EXPECT_LACKS(finding, "innocent");
    EXPECT_EQUAL(json_string_value(first_finding_member("confidence")), "certain");
}

Test(arguments, freed_memory)
{
    const char *finding = fault_of("suspects with_pointer freed");
    EXPECT_CONTAINS(finding, SCALE " was given freed memory as argument 2");
    EXPECT_CONTAINS(finding, "pointer: argument 2 points into 16.0 MiB that was freed by "
                             "cuMemFree_v2 in make_pointer at suspects.c:");
}

Test(arguments, of_a_kernel_that_was_launched_before)
{
    EXPECT_CONTAINS(fault_of("REPEATS=1 suspects with_pointer freed"), " was given freed memory");
    EXPECT_CONTAINS(fault_of("REPEATS=1 ONE_BUFFER=1 suspects with_pointer host"),
                    " was given host memory");
}

Test(arguments, freed_memory_whose_place_the_host_has_taken)
{
    EXPECT_CONTAINS(fault_of("suspects with_pointer freed-and-mapped"), " was given freed memory");
    EXPECT_CONTAINS(fault_of("suspects with_pointer mapped-over-freed"), " was given host memory");
}

Test(arguments, null_only_where_it_was_used)
{
    EXPECT_CONTAINS(fault_of("ACCESS=64 suspects with_pointer null"),
                    "pointer: argument 2 is NULL\n");
    EXPECT_EQUAL(json_string_value(first_finding_member("confidence")), "likely");
    EXPECT_COUNT(fault_of("FAULTING=_Z5scalePfS_md suspects with_nothing"), " is NULL\n", == 2);
    /* Its structure may hold the pointers that it uses. */
    EXPECT_LACKS(fault_of("suspects with_nothing"), "NULL");
    const char *finding = fault_of("suspects with_matrix null");
    EXPECT_CONTAINS(finding, "argument C is NULL");
    EXPECT_LACKS(finding, "argument B");
}

Test(arguments, misaligned_for_its_type)
{
    EXPECT_CONTAINS(fault_of("FAULT_STATUS=716 WORD=0 suspects with_pointer odd"),
                    "pointer: argument 1 is not aligned: a float4* must be a multiple of 16");
}

Test(arguments, a_matrix_of_cublas)
{
    const char *finding = fault_of("suspects with_matrix host");
    EXPECT_CONTAINS(finding, "cublasSgemm_v2 was given host memory as argument A (error "
                             "700)\nfrom: with_matrix at suspects.c:");
    EXPECT_LACKS(fault_of("suspects with_matrix device"), "pointer:");
}

Test(arguments, nothing_is_said_of_what_may_be_legal)
{
    static const char *const commands[] = {
        "suspects with_pointer device",
        "suspects with_pointer pinned",
        "suspects with_pointer registered",
        "suspects with_pointer reused",
        "suspects with_pointer of-graph",
        "PAGEABLE=1 suspects with_pointer host",
        "FREE_AFTERWARDS=1 suspects with_pointer device",
        /* It may be unused, or the access was elsewhere. */
        "suspects with_pointer null",
        "ACCESS=0x7000000000 suspects with_pointer null",
        "ACCESS=0x7000000000 suspects with_pointer freed",
        "WORD=3 suspects with_pointer host",
        /* It is a number, or aligned for its type, or the error is of another kind. */
        "WORD=2 suspects with_pointer host",
        "FAULT_STATUS=716 suspects with_pointer odd",
        "FAULT_STATUS=715 suspects with_pointer host",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const char *finding = text("%s: %s", commands[i], fault_of(commands[i]));
        EXPECT_CONTAINS(finding, "; there are 2 suspects\n");
        EXPECT_LACKS(finding, "pointer:");
    }
}

Test(arguments, a_word_that_is_no_address_stays_out_of_the_trace)
{
    fault_of("suspects with_pointer freed");
    cr_expect(
        shell("grep -qa 'argument=1 0x200000000 allocation' cudatrace-traces/*.trace").status == 0);
    cr_expect(
        shell("LC_ALL=C grep -qaP '123456789abc|20015998343868|\\xbc\\x9a\\x78\\x56\\x34\\x12' "
              "cudatrace-traces/*.trace")
            .status == 1);
}

Test(arguments, so_does_one_that_may_be_an_everyday_number)
{
    EXPECT_CONTAINS(fault_of("suspects with_pointer low"), "was given host memory as argument 2");
    EXPECT_LACKS(fault_of("WORD=2 suspects with_pointer low"), "pointer:");
    cr_expect(shell("grep -qa 5551234 cudatrace-traces/*.trace").status == 1);
}

Test(arguments, the_driver_is_not_asked_in_vain_while_its_log_is_read)
{
    EXPECT_EQUAL(unchanged("CUDA_LOG_FILE=log suspects with_pointer host"), "");
}

Test(arguments, the_address_that_faulted_is_placed)
{
    const char *finding = fault_of("ACCESS=0x1003000 suspects with_pointer device");
    EXPECT_CONTAINS(finding, "a kernel wrote past the end of a buffer (error 700)");
    EXPECT_CONTAINS(finding, "access: a write 12.0 KiB past the 16.0 MiB made by cuMemAlloc_v2 in "
                             "allocate at suspects.c:");
    EXPECT_CONTAINS(fault_of("ACCESS=0x7000000000 suspects with_pointer device"),
                    "access: a write far from every allocation");
    EXPECT_CONTAINS(fault_of("ACCESS=-4096 suspects with_pointer device"),
                    "access: a write 4.00 KiB before the 16.0 MiB");
    EXPECT_CONTAINS(fault_of("ACCESS=4096 WORD=3 suspects with_pointer freed"),
                    "a kernel wrote memory that had been freed");
}

Test(arguments, the_address_of_another_fault_is_not)
{
    EXPECT_LACKS(fault_of("LOGGED_FOR_ANOTHER=1 ACCESS=0x1003000 suspects with_pointer device"),
                 "access:");
    EXPECT_LACKS(fault_of("LOGGED_LONG_AGO=1 ACCESS=0x1003000 suspects with_pointer device"),
                 "access:");
}

Test(arguments, another_stream_was_writing)
{
    const char *finding = fault_of("suspects after_copy");
    EXPECT_CONTAINS(finding, "race: another stream may still have been writing argument 2 of " SCALE
                             ": a copy on stream ");
    EXPECT_CONTAINS(finding, "fix: make the stream that reads wait");
    finding = fault_of("suspects after_copy kernel");
    EXPECT_CONTAINS(finding,
                    "overlap: another stream could have written to argument 2 of " SCALE ": fill(");
    EXPECT_LACKS(finding, "fix: make the stream");
    static const char *const misses[] = {"wait", "elsewhere", "reader"};
    for (size_t i = 0; i < G_N_ELEMENTS(misses); i++)
        EXPECT_LACKS(fault_of(text("suspects after_copy %s", misses[i])), "another stream");
}
