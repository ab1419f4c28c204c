#include "inject/callbacks.h"

#include <errno.h>

#include "common/clock.h"
#include "inject/activity.h"
#include "inject/api.h"
#include "inject/audit.h"
#include "inject/contexts.h"
#include "inject/graph_memory.h"
#include "inject/hazards.h"
#include "inject/hot.h"
#include "inject/origin.h"
#include "inject/recording.h"
#include "inject/selection.h"
#include "inject/settings.h"
#include "inject/spool.h"
#include "inject/untraced.h"
#include "inject/window.h"

static CUpti_SubscriberHandle subscriber;

static bool source_wants(const struct thread *thread) {
    return thread->recording && selection_has_range(thread->launch.in_chosen_range) &&
           (!thread->launching || selection_has_kernel(thread->launch.name));
}

static void enter(struct thread *thread, struct api *api, const CUpti_CallbackData *data) {
    const struct api_rule *rule = api->rule;
    bool is_memory = rule->api_class == API_ALLOC || rule->api_class == API_FREE ||
                     (rule->api_class == API_GRAPH_LAUNCH && graph_memory_is_used());
    thread->recording = LIKELY(rule->api_class != API_UNRECORDED) && window_is_open();
    thread->traced = activity_is_tracing();
    thread->launching = LIKELY(rule->form) &&
                        launch_read(&thread->launch, data, rule->form, api->per_thread_default);
    if (LIKELY(thread->launching))
        thread->first_of_shape =
            !recent_find(&thread->recent, &thread->launch, &thread->counters.kernel);
    if (LIKELY(thread->recording || is_memory)) {
        uint32_t name = atomic_load_explicit(&api->name_id, memory_order_relaxed);
        if (UNLIKELY(!name)) {
            name = spool_string(api->name);
            api->name_id = name;
        }
        thread->origin =
            origin_here(thread, name, rule->api_class, rule->form ? data->symbolName : NULL);
    }
    /* A thread that only waits gives the GPU nothing new to do. */
    if (LIKELY(rule->api_class != API_SYNC))
        counters_call_enter(thread);
    if (UNLIKELY(rule->enter))
        rule->enter(&(struct call){data->functionParams, data->context,
                                   .per_thread_default = api->per_thread_default,
                                   .thread = thread});
    if (UNLIKELY(api->per_thread_default ||
                 (LIKELY(thread->launching) && thread->launch.stream == CU_STREAM_PER_THREAD)))
        hazards_thread_stream_used();
    if (LIKELY(thread->launching && thread->recording && !thread->launch.captured))
        counters_launch_enter(thread);
    if (UNLIKELY(rule->api_class == API_GRAPH_LAUNCH || (thread->launching && !thread->recording)))
        counters_uncountable_enter(thread);
    if (UNLIKELY(settings.source) && (thread->launching || rule->api_class == API_GRAPH_LAUNCH))
        source_launch(thread, data->context, thread->launching ? thread->launch.name : NULL,
                      source_wants(thread));
    thread->call_start_ns = clock_now_ns();
}

/* At the edge of a window, a launch may or may not give a record. */
static bool was_traced(const struct thread *thread) {
    return thread->traced && activity_is_tracing();
}

static void launch_succeeded(struct thread *thread) {
    const struct launch *launch = &thread->launch;
    if (thread->first_of_shape)
        launch_learn(launch);
    if (UNLIKELY(launch->captured))
        audit_graph_has_kernel();
    if (UNLIKELY(!thread->recording || launch->captured))
        return;
    if (!activity_is_started())
        untraced_write(launch, untraced_shape(launch), 0, 0, 0);
    else if (LIKELY(was_traced(thread) && !thread->counters.blocking))
        audit_kernel_launched(thread);
}

/* After one of these, the context is dead, and the work in flight will never finish. */
static bool is_fault(CUresult result) {
    return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
           result == CUDA_ERROR_ASSERT ||
           (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

static void leave(struct thread *thread, const struct api *api, const CUpti_CallbackData *data) {
    const struct api_rule *rule = api->rule;
    struct call call = {
        data->functionParams,    data->context, *(const CUresult *)data->functionReturnValue,
        api->per_thread_default, thread,        clock_now_ns()};
    if (LIKELY(thread->recording)) {
        /* Replay and patching happen inside the call, whose own time cannot be told from theirs. */
        int64_t end_ns = thread->counters.blocking ? thread->call_start_ns : call.end_ns;
        thread_queue(thread,
                     &(union queued_record){.call = {RECORD_HEADER(RECORD_CALL, record_call),
                                                     data->correlationId, thread->origin,
                                                     call.result, thread->call_start_ns, end_ns}});
    }
    if (UNLIKELY(rule->exit))
        rule->exit(&call);
    if (LIKELY(thread->launching && call.result == CUDA_SUCCESS))
        launch_succeeded(thread);
    if (UNLIKELY(rule->api_class == API_GRAPH_LAUNCH && call.result == CUDA_SUCCESS &&
                 was_traced(thread)))
        audit_graph_launched();
    counters_call_exit(thread, call.result);
    if (is_fault(call.result))
        recording_kernel_faulted(call.result);
    recording_call_done(rule->api_class, call.result == CUDA_SUCCESS);
}

/* Calls that the driver or our own hooks make inside a call are not the program's. */
static void on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData *data) {
    struct api *api = api_find(id);
    struct thread *thread = api ? thread_self() : NULL;
    if (!thread)
        return;
    if (data->callbackSite == CUPTI_API_ENTER) {
        if (LIKELY(thread->depth++ == 0))
            enter(thread, api, data);
    } else if (thread->depth > 0) {
        if (LIKELY(thread->depth == 1))
            leave(thread, api, data);
        thread->depth--;
    }
}

static COLD void on_resource(CUpti_CallbackId id, const CUpti_ResourceData *data) {
    const CUpti_ModuleResourceData *module = data->resourceDescriptor;
    switch (id) {
    case CUPTI_CBID_RESOURCE_CONTEXT_CREATED:
        contexts_add(data->context);
        activity_context_created();
        if (settings.source)
            source_context_created(data->context);
        break;
    case CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING:
        if (settings.source)
            source_context_destroying(data->context);
        contexts_remove(data->context);
        blocks_context_destroyed(data->context);
        recent_forget_all();
        break;
    case CUPTI_CBID_RESOURCE_MODULE_LOADED:
        if (settings.counters == COUNTERS_AUTO)
            hazards_module_loaded(module->pCubin, module->cubinSize);
        if (settings.source)
            source_module_loaded(module);
        break;
    case CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING:
        recent_forget_all();
        break;
    default:
        break;
    }
}

static void CUPTIAPI on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *data) {
    (void)unused;
    if (!recording_is_ours())
        return;
    int errnum = errno;
    if (LIKELY(domain == CUPTI_CB_DOMAIN_DRIVER_API))
        on_driver_call(id, data);
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE)
        on_resource(id, data);
    else if (domain == CUPTI_CB_DOMAIN_STATE && id == CUPTI_CBID_STATE_FATAL_ERROR)
        spool_notice(true, "CUPTI stopped recording after a fatal error: %s",
                     ((const CUpti_StateData *)data)->notification.message
                         ?: "no reason was given");
    errno = errnum;
}

static struct error *enable(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    return CUPTI_CALL(EnableCallback, 1, subscriber, domain, id);
}

struct error *callbacks_start(void) {
    CUptiResult result = cupti.Subscribe(&subscriber, on_callback, NULL);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return error_create(ERROR_OTHER,
                            "CUPTI serves one profiler, and another, such as torch.profiler "
                            "or Proton, came first and got the data; turn that one off");
    TRY(cupti_error("cuptiSubscribe", result));
    TRY(enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED));
    TRY(enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING));
    TRY(enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED));
    TRY(enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING));
    TRY(enable(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR));
    return api_enable(subscriber);
}

void callbacks_stop(void) {
    if (subscriber)
        cupti.Unsubscribe(TAKE(subscriber));
}

bool callbacks_are_alive(void) {
    uint32_t enabled = 0;
    return !cupti.GetCallbackState ||
           (cupti.GetCallbackState(&enabled, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                                   CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel) == CUPTI_SUCCESS &&
            enabled);
}
