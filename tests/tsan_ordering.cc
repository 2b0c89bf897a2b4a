// Linked into every program under ThreadSanitizer. Debian's gRPC and Abseil are not instrumented,
// so this tells the sanitizer that starting an operation happens before its tag leaves the
// completion queue, and that unlocking an absl::Mutex happens before locking it.
#include <dlfcn.h>
#include <grpc/grpc.h>
#include <sanitizer/tsan_interface.h>

#define HG_NEXT(function) reinterpret_cast<decltype(&function)>(dlsym(RTLD_NEXT, #function))

namespace {

grpc_event Received(grpc_event event) {
  if (event.type == GRPC_OP_COMPLETE) __tsan_acquire(event.tag);
  return event;
}

}  // namespace

grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops, size_t nops, void* tag,
                                      void* reserved) {
  static const auto next = HG_NEXT(grpc_call_start_batch);
  __tsan_release(tag);
  return next(call, ops, nops, tag, reserved);
}

grpc_call_error grpc_server_request_registered_call(grpc_server* server, void* registered_method,
                                                    grpc_call** call, gpr_timespec* deadline,
                                                    grpc_metadata_array* request_metadata,
                                                    grpc_byte_buffer** optional_payload,
                                                    grpc_completion_queue* cq_bound_to_call,
                                                    grpc_completion_queue* cq_for_notification,
                                                    void* tag_new) {
  static const auto next = HG_NEXT(grpc_server_request_registered_call);
  __tsan_release(tag_new);
  return next(server, registered_method, call, deadline, request_metadata, optional_payload,
              cq_bound_to_call, cq_for_notification, tag_new);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* cq, gpr_timespec deadline,
                                      void* reserved) {
  static const auto next = HG_NEXT(grpc_completion_queue_next);
  return Received(next(cq, deadline, reserved));
}

// Hidden, so that it takes the program's own calls and not those of the libraries.
#define HG_MUTEX_MEMBER(symbol, before, after)                        \
  extern "C" [[gnu::visibility("hidden")]] void symbol(void* mutex) { \
    static const auto next = HG_NEXT(symbol);                         \
    before;                                                           \
    next(mutex);                                                      \
    after;                                                            \
  }

HG_MUTEX_MEMBER(_ZN4absl7debian35Mutex4LockEv, , __tsan_acquire(mutex))
HG_MUTEX_MEMBER(_ZN4absl7debian35Mutex10ReaderLockEv, , __tsan_acquire(mutex))
HG_MUTEX_MEMBER(_ZN4absl7debian35Mutex6UnlockEv, __tsan_release(mutex), )
HG_MUTEX_MEMBER(_ZN4absl7debian35Mutex12ReaderUnlockEv, __tsan_release(mutex), )
