// Running a model on inputs of any shape that it allows, and on several threads at once.
//
//   const size_t shape[] = {1, height, width, 3};
//   const isobit_value input = {ISOBIT_FLOAT32, pixels, 4, shape};
//   isobit_session *session = isobit_model_session(model);
//   isobit_session_run(session, &input, 1, &error);
//   const isobit_value *mask = isobit_session_output(session, 0);
//
// A session holds working memory and state, and only reads its model. So each session may be run
// by another thread, and all share one copy of the weights.
#ifndef ISOBIT_SESSION_H_
#define ISOBIT_SESSION_H_

#include "isobit/model.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct isobit_session isobit_session;

// The session that belongs to the model, which isobit_model_run uses too. Returns NULL for NULL.
ISOBIT_API isobit_session *isobit_model_session(isobit_model *model);

// Creates another session, with the model's context and a state of its own. The model's weights and
// the new session's memory together stay within the model's memory limit. Any thread may call this
// at any time, if the context's allocator allows that.
//
// Errors: UNSUPPORTED (see `allow_unsupported`), LIMIT, MEMORY, NULL.
ISOBIT_API isobit_status isobit_session_create(const isobit_model *model, isobit_session **session,
                                               isobit_error *error);

// Frees a session from isobit_session_create. Accepts NULL.
ISOBIT_API void isobit_session_destroy(isobit_session *session);

// An array with its shape, in row-major order. A scalar has rank 0.
typedef struct isobit_value {
  isobit_dtype dtype;
  const void *data;  // An input's may have any alignment.
  size_t rank;
  const size_t *shape;
} isobit_value;

// Runs the model once on a value for each of its inputs, in their order. An input may be an output
// of the previous run. Dynamic dimensions may have any size. A run allocates only when shapes or a
// branch's condition change, or an output is first fed back. Working memory grows to what the
// largest shapes need. After an error the state is unchanged.
//
// Errors: TYPE, SHAPE (the message names the input, or the operator that the shapes do not fit),
// DATA, LIMIT, MEMORY, UNSUPPORTED, NULL.
ISOBIT_API isobit_status isobit_session_run(isobit_session *session, const isobit_value *inputs,
                                            size_t input_count, isobit_error *error);

// As isobit_session_run, but with nothing fused, and reporting each output of each node in the
// file's order. docs/models.md says which few are left out. State advances as in a run. It may
// allocate within the model's limit, and beyond it a temporary copy of one node's weights.
ISOBIT_API isobit_status isobit_session_trace(isobit_session *session, const isobit_value *inputs,
                                              size_t input_count, isobit_trace_callback callback,
                                              void *user, isobit_error *error);

// As isobit_session_run, with a callback before and after each step, for timing. A step is reported
// as the convolution or GEMM in it, or else as the last of the nodes fused into it. Nodes that cost
// nothing are not reported.
ISOBIT_API isobit_status isobit_session_profile(isobit_session *session, const isobit_value *inputs,
                                                size_t input_count, isobit_step_callback callback,
                                                void *user, isobit_error *error);

// An output of the latest run, valid until the session is next run, traced or profiled. NULL if
// there is no such output, or that run failed.
ISOBIT_API const isobit_value *isobit_session_output(const isobit_session *session, size_t index);

// Undoes the latest successful run's change to the state, for a caller that cannot use its outputs.
// Does nothing after a commit, a reset, a rollback or a failed run. Both accept NULL.
ISOBIT_API void isobit_session_rollback(isobit_session *session);
ISOBIT_API void isobit_session_commit(isobit_session *session);

// Frees the working memory and the outputs, and keeps the state. The next run allocates them again.
// Accepts NULL.
ISOBIT_API void isobit_session_trim(isobit_session *session);

// Restores the state that the model had after loading. Accepts NULL.
ISOBIT_API void isobit_session_reset(isobit_session *session);

#ifdef __cplusplus
}
#endif

#endif  // ISOBIT_SESSION_H_
