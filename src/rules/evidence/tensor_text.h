/* The words for a TensorRT tensor, from its TENSOR record. The caller frees every text. */
#pragma once

#include "finding/finding.h"
#include "model/method_calls.h"
#include "model/shapes.h"

/* `the input "image"` */
char *tensor_noun(const struct field_list *tensor);

/* "float32 [4,3,224,224]" */
char *tensor_form(const struct field_list *tensor);

bool tensor_is_input(const struct field_list *tensor);

/* Starts a finding about a tensor, with the user's line. Repeats are merged whatever their numbers.
 * `tensor` may be NULL. */
struct finding *tensor_finding_create(const struct rule *rule, const struct process *process,
                                      const struct method_call *call,
                                      const struct field_list *tensor, const char *title);

/* The one of two spellings that the call's language has. Not allocated. */
const char *method_call_spelling(const struct method_call *call, const char *cxx,
                                 const char *python);
