// The session's memory management, for its other source files.
#ifndef ISB_CORE_SESSION_MEMORY_H_
#define ISB_CORE_SESSION_MEMORY_H_

#include "core/session/session.h"

// Opens a plan if needed and returns it, or returns NULL without memory.
isb_plan *isb_session_get_plan(isb_session *session, isb_variant variant);
// Before a run: grows the buffers for a plan, and points its values into them.
isobit_status isb_session_bind_plan(isb_session *session, isb_plan *plan);
// During a run: allocates and binds the newly inferred steps, preserving the arena's contents.
isobit_status isb_session_bind_new_steps(isb_session *session, isb_subplan *subplan);
// Frees all that earlier runs have allocated, except the variables, the staging buffer and the
// shape-independent part of the plan of `kept_variant`.
void isb_session_free_working_memory(isb_session *session, isb_variant kept_variant);

#endif  // ISB_CORE_SESSION_MEMORY_H_
