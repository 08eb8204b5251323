/* Lets a test tell cudatrace what it is doing. docs/tests.md has examples.
 *
 * There is nothing to link with. Without the preload, every function does nothing and returns 0. */
#ifndef CUDATRACE_H
#define CUDATRACE_H

#ifdef __cplusplus
extern "C" {
#endif

/* In a program that is not position-independent, gcc would otherwise take them for absent. */
#if defined(__clang__) || defined(__CUDACC__)
#define CUDATRACE_IN_PRELOAD __attribute__((weak, visibility("default")))
#else
#define CUDATRACE_IN_PRELOAD __attribute__((weak, visibility("default"), noplt))
#endif

CUDATRACE_IN_PRELOAD unsigned cudatrace_v1_begin(const char *name, int is_shared);
CUDATRACE_IN_PRELOAD void cudatrace_v1_end(void);
CUDATRACE_IN_PRELOAD void cudatrace_v1_note(const char *text);
CUDATRACE_IN_PRELOAD void cudatrace_v1_expect(const char *rule);
CUDATRACE_IN_PRELOAD void cudatrace_v1_settle(void);
CUDATRACE_IN_PRELOAD unsigned long cudatrace_v1_failed_calls(void);

static inline int cudatrace_is_loaded(void)
{
    return cudatrace_v1_begin ? 1 : 0;
}

/* Begins a scope, which covers every thread of the process until cudatrace_end. Scopes nest. */
static inline void cudatrace_begin(const char *name)
{
    if (cudatrace_v1_begin)
        cudatrace_v1_begin(name, 0);
}

/* The same for work that tests share, such as a fixture. It is no part of the scope around it. */
static inline void cudatrace_begin_shared(const char *name)
{
    if (cudatrace_v1_begin)
        cudatrace_v1_begin(name, 1);
}

static inline void cudatrace_end(void)
{
    if (cudatrace_v1_end)
        cudatrace_v1_end();
}

/* A finding shows the notes that came just before it in its scope. */
static inline void cudatrace_note(const char *text)
{
    if (cudatrace_v1_note)
        cudatrace_v1_note(text);
}

/* Findings of this rule are meant to happen in the current scope. "*" stands for every rule. */
static inline void cudatrace_expect(const char *rule)
{
    if (cudatrace_v1_expect)
        cudatrace_v1_expect(rule);
}

/* Keeps a test's errors from showing up in the next: waits for the GPU, and clears this thread's
 * last error in each shared runtime. */
static inline void cudatrace_settle(void)
{
    if (cudatrace_v1_settle)
        cudatrace_v1_settle();
}

/* How many of the program's own calls have failed in the current scope, or else in the process.
 * Getters are left out, since an error is often their way to say no. */
static inline unsigned long cudatrace_failed_calls(void)
{
    return cudatrace_v1_failed_calls ? cudatrace_v1_failed_calls() : 0;
}

#ifdef __cplusplus
}

namespace cudatrace
{

/* A scope that lasts as long as this object. */
class scope
{
  public:
    explicit scope(const char *name)
    {
        cudatrace_begin(name);
    }
    ~scope()
    {
        cudatrace_end();
    }
    scope(const scope &) = delete;
    scope &operator=(const scope &) = delete;
};

} // namespace cudatrace
#endif

#endif
