/* The library that the example tests are about. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Blurs one row. It has a bug: a row of over 1024 pixels is left as it was, and nothing says so. */
void blur(unsigned width);

#ifdef __cplusplus
}
#endif
