#pragma once

#define FRAME_WIDTH 64
#define FRAME_HEIGHT 32

#ifdef __cplusplus
extern "C" {
#endif

/* libfilter.so: someone's image library. */
float *frame_create(void);
void filter_frame(float *frame);

/* libengine.so: plays the part of TensorRT. */
int engine_execute(float *frame);

#ifdef __cplusplus
}
#endif
