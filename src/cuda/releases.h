/* What is known of CUDA's releases. A version is a number such as 1020 for 10.2. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define RELEASE(major, minor) ((unsigned)(major)*100 + (unsigned)(minor))
#define RELEASE_MAJOR(release) ((release) / 100)
#define RELEASE_MINOR(release) ((release) % 100)
#define ANY_MINOR 99

/* From `first` to `last`. Zeros where it is not known. */
struct release_span {
    unsigned first;
    unsigned last;
};

struct release {
    struct release_span span;
    const char *oldest_driver;
    unsigned oldest_gpu; /* compute capabilities, such as 75 */
    unsigned newest_gpu; /* that it can compile machine code for */
};

/* NULL for a release that this version of cudatrace does not know. */
const struct release *release_find(unsigned release);

/* The newest release that is known to exist in a span; or its first, if that is later still. */
unsigned release_newest_in(struct release_span span);

struct release_span release_span_of_major(unsigned major);
bool release_span_has(struct release_span span, unsigned release);

/* The newest major version that a driver such as "550.54.14" can run, or 0. */
unsigned release_major_of_driver(const char *driver_version);

/* The CUDA releases that ship a soname, or that cuDNN or TensorRT of that soname was built for. */
struct release_span release_span_of_soname(const char *soname);

/* "11.0" for the runtime in 11.2. NULL if it is not known. */
struct product;
const char *soname_version_in_release(const struct product *product, unsigned release);

/* The releases that compile for a compute capability, whose suffix may be 'a', 'f' or 0. Zeros if
 * no release since CUDA 9 does. */
struct release_span release_span_of_architecture(unsigned capability, char suffix);

/* The newest major version of gcc that a toolkit accepts, or 0. */
unsigned release_newest_gcc(unsigned release);

/* Narrows `span` to what it shares with `other`, unless that is unknown or they share nothing. */
void release_span_narrow(struct release_span *span, struct release_span other);

/* "10.2", "12", "10.1 to 11". The caller frees it. */
char *release_span_describe(struct release_span span);

/* Compares dotted versions by number. */
int version_compare(const char *a, const char *b);

/* The CUDA releases that all these sonames fit. */
struct release_span span_of_sonames(const GPtrArray *names);

/* Whether one only goes on from the other, as a wheel's 9.1.0.70 does from a file's 9.1.0. */
bool versions_may_agree(const char *a, const char *b);

/* Whether they are equal, or may agree and both give more than a major version. */
bool versions_agree(const char *a, const char *b);

/* "8.6.1" for 8601, and "10.3.0" for 100300. The caller frees it. */
char *tensorrt_version_text(uint64_t version);
