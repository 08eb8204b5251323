/* Ways of calling CUDA that a tracer could disturb or miss. */
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "fakes/echo/echo.h"
#include "programs/echo/one_kernel.h"
#include "programs/echo/scenario.h"

static void launch_and_print(void)
{
    cuLaunchKernel(kernel, 2, 3, 4, 5, 6, 7, 8, (void *)9, (void **)10, (void **)11);
}

static int arguments(void)
{
    struct ipc_handle handle = {"sixty-four bytes that are passed by value, on the stack"};
    uint64_t address = 0;
    start();
    launch_and_print();
    cuParamSetf((void *)1, -2, 3.5F);
    cuIpcOpenMemHandle_v2(&address, handle, 7);
    printf("%lx\n", (unsigned long)address);
    printf("%g\n", cuNotYetInvented(9, 1L, .5, 2L, .5, 3L, .5, 4L, .5, 5L, .5, 6L, .5, 7L, .5, 8L,
                                    .5, 9L, .5));
    printf("%d\n", cuMemAlloc_v2(NULL, 1));
    printf("%d\n", cuLaunchKernelEx((const void *)0x10000, NULL, NULL, NULL));
    printf("%d\n", cuModuleGetFunction(&kernel, NULL, (const char *)0x10000));
    errno = EDOM;
    cuMemAlloc_v2(&address, 2 * STANDIN_MEMORY);
    printf("errno %d\n", errno);
    return 0;
}

static int repeats_launches(void)
{
    static const char host_function;
    const struct launch_config config = {{2, 3, 4}, {5, 6, 7}, 8, 9, NULL, 0};
    start();
    register_kernel(&host_function, "_Z4fillPf");
    for (int i = 0; i < 4; i++) {
        errno = EDOM;
        cuLaunchKernelEx(&config, kernel, (void **)10, (void **)11);
        launch_and_print();
        cudaLaunchKernel(&host_function, (struct dim3){2, 3, 4}, (struct dim3){5, 6, 7},
                         (void **)10, 8, (void *)9);
        printf("errno %d\n", errno);
    }
    return 0;
}

static int lookups(void)
{
    __typeof__(cuGetProcAddress_v2) *lookup = NULL;
    __typeof__(cuMemAlloc_v2) *allocate = NULL;
    __typeof__(cuLaunchKernel) *launch_kernel = NULL;
    int (*later)(long, long, long, long, long, long, long, long) = NULL;
    int (*earlier)(void *stream, unsigned *flags) = NULL;
    void *missing = &missing;
    int status = -1;
    uint64_t address = 0;
    cuGetProcAddress("cuGetProcAddress", (void **)&lookup, 12000, 0);
    lookup("cuMemAlloc", (void **)&allocate, 12000, 0, NULL);
    lookup("cuLaunchKernel", (void **)&launch_kernel, 12000, LOOKUP_PER_THREAD_STREAM, &status);
    lookup("cuStreamGetFlags", (void **)&later, 14000, 0, NULL);
    printf("status %d\n", status);
    lookup("cuMissing", &missing, 12000, 0, &status);
    printf("status %d %d\n", status, missing == NULL);
    start();
    allocate(&address, 256);
    launch_kernel(kernel, 2, 3, 4, 5, 6, 7, 8, (void *)9, (void **)10, (void **)11);
    later(1, 2, 3, 4, 5, 6, 7, 8);
    lookup("cuStreamGetFlags", (void **)&earlier, 12000, 0, NULL);
    earlier(NULL, NULL);
    return 0;
}

static int quiet_calls(void)
{
    int device = 0;
    for (int i = 0; i < 1000; i++)
        cudaGetDevice(&device);
    for (int i = 0; i < 1000; i++)
        cuStreamQuery(i < 900 ? &device : NULL);
    for (uint64_t i = 1; i <= 1000; i++)
        cuPointerGetAttribute(&device, 1, i);
    return 0;
}

/* Nothing is mapped above this stack, so reading one word too many would crash. */
static int coroutine(void)
{
    enum {
        SIZE = 65536,
        GUARD = 4096
    };
    char *stack =
        mmap(NULL, SIZE + GUARD, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack + SIZE, GUARD, PROT_NONE);
    ucontext_t caller;
    ucontext_t callee;
    start();
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = SIZE};
    callee.uc_link = &caller;
    makecontext(&callee, (void (*)(void))cuCtxSynchronize, 0);
    swapcontext(&caller, &callee);
    makecontext(&callee, launch_and_print, 0);
    return swapcontext(&caller, &callee);
}

static void copy_badly_and_exit(void)
{
    printf("%d\n", cuMemcpyHtoD_v2(0, NULL, 0));
    exit(0);
}

#ifdef __x86_64__
#define JUMP_ON_NEW_STACK "mov %0, %%rsp; push %1; jmp *%2"
#else
#define JUMP_ON_NEW_STACK "mov sp, %0; mov x30, %1; br %2"
#endif

/* Some coroutine libraries put a poison value where the outermost return address would be. */
static int poisoned_stack(void)
{
    static _Alignas(16) char stack[65536];
    __asm__ volatile(JUMP_ON_NEW_STACK
                     :
                     : "r"(stack + sizeof stack), "r"(0xdeaddeaddeaddead), "r"(copy_badly_and_exit)
                     : "memory");
    return 1;
}

extern unsigned char __GNU_EH_FRAME_HDR[] __attribute__((visibility("hidden")));

static void overwrite(unsigned char *place, int byte, size_t size)
{
    uintptr_t page = (uintptr_t)place & -(uintptr_t)getpagesize();
    mprotect((void *)page, (uintptr_t)place + size - page, PROT_READ | PROT_WRITE | PROT_EXEC);
    memset(place, byte, size);
}

/* It takes away the index of its own unwind tables, as if it had been linked without one. After a
 * first walk it ends the tables at their first record, so that only an index can find any. */
static int without_unwind_index(void)
{
    unsigned char *header = __GNU_EH_FRAME_HDR;
    unsigned char *tables = header + 4 + *(const int32_t *)(header + 4);
    overwrite(header + 2, 0xff, 2);
    cuInit(0);
    overwrite(tables + 4 + *(const uint32_t *)tables, 0, 4);
    copy_badly_and_exit();
    return 1;
}

static int stay_in_callback(struct dl_phdr_info *info, size_t size, void *barrier)
{
    (void)info, (void)size;
    pthread_barrier_wait(barrier);
    return pause();
}

static void *hold_loader_lock(void *barrier)
{
    dl_iterate_phdr(stay_in_callback, barrier);
    return NULL;
}

/* The child inherits a lock of the loader's that nobody will release, and does not need it. */
static int child_of_locked_loader(void)
{
    pthread_t thread;
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, hold_loader_lock, &barrier);
    pthread_barrier_wait(&barrier);
    int value = 0;
    if (fork() == 0) {
        alarm(20);
        _exit(cuDriverGetVersion(&value) || !dlopen("libc.so.6", RTLD_NOW));
    }
    wait(&value);
    printf("%d\n", value);
    _exit(0);
}

static int short_of_descriptors(void)
{
    start();
    int last = 0;
    for (int next = 0; (next = dup(STDIN_FILENO)) >= 0;)
        last = next;
    for (int i = 0; i < 2000; i++)
        launch(1);
    close(last);
    for (int i = 0; i < 20000; i++)
        launch(2);
    return 0;
}

static jmp_buf escape;

static void jump_out(void *unused)
{
    (void)unused;
    longjmp(escape, 1);
}

static int long_jump(void)
{
    start();
    if (!setjmp(escape))
        cuLaunchHostFunc(NULL, jump_out, NULL);
    printf("%d\n", cuMemcpyHtoD_v2(0, NULL, 0));
    return 0;
}

static void *launch_some(void *unused)
{
    for (int i = 0; i < 500; i++)
        launch(1);
    return unused;
}

static int threads(void)
{
    pthread_t all[8];
    start();
    for (int round = 0; round < 10; round++) {
        for (size_t i = 0; i < LENGTH(all); i++)
            pthread_create(&all[i], NULL, launch_some, NULL);
        for (size_t i = 0; i < LENGTH(all); i++)
            pthread_join(all[i], NULL);
    }
    return 0;
}

/* The operand says how the child is made. It launches 7 threads, and its parent 5. */
static int child(void)
{
    start();
    launch(5);
    pid_t pid =
        strcmp(operand, "clone") == 0 ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
    if (pid == 0 && strcmp(operand, "exec") == 0)
        execl("/proc/self/exe", "calling", "one_launch", "7", NULL);
    if (pid == 0)
        _exit(strcmp(operand, "idle") == 0 ? 3 : launch(7) + 3);
    wait(NULL);
    return launch(5);
}

static int one_launch(void)
{
    start();
    launch((unsigned)strtoul(operand, NULL, 10));
    return 0;
}

static void launch_as_often_as_asked(void)
{
    for (long left = operand ? strtol(operand, NULL, 10) : 0; left > 0; left--)
        launch(1);
}

static int asks_as_a_runtime(void)
{
    const void *table = NULL;
    start();
    int result = cuGetExportTable(&table, NULL);
    launch_as_often_as_asked();
    return result;
}

static int replaces_itself(void)
{
    uint64_t address = 0;
    start();
    cuMemAlloc_v2(&address, 1);
    cuPointerGetAttribute(&address, 1, 1);
    return execl("/proc/self/exe", "calling", "one_launch", "7", NULL);
}

/* An early bad launch, then as many good ones as the operand says. */
static int healthy_run(void)
{
    start();
    launch_as_often_as_asked();
    return 0;
}

static int long_run(void)
{
    start();
    launch(2048);
    launch_as_often_as_asked();
    puts("done");
    return 0;
}

static int hangs(void)
{
    start();
    launch(2048);
    setenv("STANDIN_HANGS", "1", 1);
    return cuCtxSynchronize();
}

/* Closes everything, as a daemon does, and reuses the numbers for a file of its own. */
static int reuses_descriptors(void)
{
    start();
    for (int descriptor = STDERR_FILENO; descriptor < 64; descriptor++)
        close(descriptor);
    for (int i = 0; i < 8; i++)
        open("own-file", O_RDWR | O_CREAT, 0600);
    for (int i = 0; chdir("/") == 0 && i < 20000; i++)
        launch(1);
    struct stat status;
    fstat(STDERR_FILENO, &status);
    printf("%ld bytes\n", (long)status.st_size);
    return 0;
}

static sigjmp_buf back_to_loop;

static void jump_back(int signal_number)
{
    (void)signal_number;
    siglongjmp(back_to_loop, 1); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
}

/* Most of the loop's time is the hook's, so some of the signals arrive there. */
static int jumps_out_of_hooks(void)
{
    static volatile int jumps;
    int device = 0;
    start();
    cuDeviceGet(&device, 0);
    cuCtxGetDevice(&device);
    signal(SIGALRM, jump_back);
    if (sigsetjmp(back_to_loop, 1))
        jumps++;
    if (jumps < 200)
        ualarm(200, 0);
    do {
        cuDeviceGet(&device, 0);
        cuCtxGetDevice(&device);
    } while (jumps < 200);
    return one_launch();
}

int main(int count, char **words)
{
    static const struct scenario scenarios[] = {
        SCENARIO(arguments),
        SCENARIO(repeats_launches),
        SCENARIO(lookups),
        SCENARIO(quiet_calls),
        SCENARIO(coroutine),
        SCENARIO(long_jump),
        SCENARIO(jumps_out_of_hooks),
        SCENARIO(threads),
        SCENARIO(child),
        SCENARIO(one_launch),
        SCENARIO(asks_as_a_runtime),
        SCENARIO(replaces_itself),
        SCENARIO(healthy_run),
        SCENARIO(long_run),
        SCENARIO(hangs),
        SCENARIO(poisoned_stack),
        SCENARIO(without_unwind_index),
        SCENARIO(child_of_locked_loader),
        SCENARIO(short_of_descriptors),
        SCENARIO(reuses_descriptors),
    };
    return count > 1 ? run_scenario(scenarios, LENGTH(scenarios), words) : 99;
}
